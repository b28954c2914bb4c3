"""A geometry is known and makes sense, or it is absent and a message says why."""

import numpy as np
import pytest
from cbf_files import HEADER, TABLES, cbf, two_spots
from expt_files import expt, panel
from header_files import ADSC, DTREK, rayonix, smv

PLAIN = HEADER.format(start=0, width=0)
SHORTS = two_spots("<u2")


def with_line(old, new):
    assert old in PLAIN
    return cbf(two_spots(), header=PLAIN.replace(old, new))


def swung(angle):
    return cbf(two_spots(), header=PLAIN + f"# Detector_2theta {angle} deg.\n")


def listed(images=None, panels=None):
    return expt([{"images": ["flat.cbf"]} | (images or {})], (), panels)


BEYOND_THE_HEADER = {
    "two-theta of 30": ("x.cbf", swung(30)),
    "two-theta of -5": ("x.img", smv(SHORTS, **ADSC, TWOTHETA=-5)),
    "two-theta that is not understood": ("x.cbf", swung("30,5")),
    "that is not understood": ("x.img", smv(SHORTS, **ADSC, TWOTHETA="30 deg")),
    "follow a rotation axis": (
        "x.cbf",
        cbf(two_spots(), tables=TABLES.replace("FAST translation", "FAST rotation")),
    ),
    "is curved": ("x.img", smv(SHORTS, **DTREK, DETECTOR_TYPE="R-AXIS RAPID")),
    "distortion 'interp_spatial'": (
        "x.img",
        smv(SHORTS, **DTREK | {"CCD_SPATIAL_DISTORTION_TYPE": "Interp_spatial"}),
    ),
    "tilts the detector": ("x.mccd", rayonix(SHORTS + 10, tilts=[0, 2000])),
    "turned or mirrored": ("x.mccd", rayonix(SHORTS + 10, origin=[2])),
    "pixel shifts": ("x.expt", listed({"dx": "dx.pickle", "dy": "dy.pickle"})),
}


def resolutions(braggart, *words):
    result = braggart("find", *words, "--min-spot-size", 3, "-o", "spots.csv")
    return [row["d"] for row in braggart.table("spots.csv")], result.stderr


@pytest.mark.parametrize("cause", BEYOND_THE_HEADER)
def test_only_a_calibration_places_a_detector_that_its_header_cannot(braggart, cause):
    name = braggart.write(*BEYOND_THE_HEADER[cause])
    braggart.write("flat.cbf", cbf(two_spots()))
    d, message = resolutions(braggart, name)
    assert d == ["", ""]
    assert cause in message
    assert "--geometry" in message
    for options in (["--d-min", 1], ["--algorithm", "adaptive"], ["--distance", 9, "--beam", 1, 2]):
        assert cause in braggart("find", name, *options, status=1).stderr
    d, message = resolutions(braggart, name, "--geometry", braggart.write("g.expt", listed()))
    assert all(d)
    assert cause not in message


@pytest.mark.parametrize(
    ("old", "new", "cause", "cure"),
    [
        ("0.02 m", "200 m", "distance of 200000 mm", ["--distance", 20]),
        ("0.02 m", "0.00002 m", "distance of 0.02 mm", ["--distance", 20]),
        ("0.02 m", "-0.02 m", "the distance", ["--distance", 20]),
        ("1.0 A", "12398 A", "wavelength of 12398", ["--wavelength", 1]),
        ("1.0 A", "1e-10 A", "wavelength of 1e-10", ["--wavelength", 1]),
        ("172e-6", "0.172", "pixel size of 172 mm", ["--pixel-size", 0.172]),
        ("30.00", "1e9", "beam centre of 1e+09", ["--beam", 30, 20]),
    ],
)
def test_senseless_number_is_dropped_until_an_option_replaces_it(braggart, old, new, cause, cure):
    name = braggart.write("x.cbf", with_line(old, new))
    d, message = resolutions(braggart, name)
    assert d == ["", ""]
    assert cause in message
    assert cure[0] in message
    assert cause in braggart("info", name).stderr
    sound = braggart.write("sound.cbf", cbf(two_spots()))
    assert resolutions(braggart, name, *cure) == resolutions(braggart, sound)


@pytest.mark.parametrize("angle", [0.002, 9999])
def test_parked_or_absent_arm_leaves_the_geometry(braggart, angle):
    flat = resolutions(braggart, braggart.write("flat.cbf", swung(0)))
    assert all(flat[0])
    assert resolutions(braggart, braggart.write("x.cbf", swung(angle))) == flat


def test_senseless_thickness_counts_as_unknown(braggart):
    unknown = resolutions(braggart, braggart.write("a.cbf", with_line("0.000450 m", "0 m")))
    assert all(unknown[0])
    name = braggart.write("b.cbf", with_line("0.000450 m", "0.45 m"))
    assert resolutions(braggart, name) == unknown


def test_calibration_is_checked_too(braggart):
    name = braggart.write("flat.cbf", cbf(two_spots()))
    braggart.write("g.expt", listed(panels=[panel(slow_axis=[1, -1, 0])]))
    d, message = resolutions(braggart, name, "--geometry", "g.expt")
    assert d == ["", ""]
    assert "right angles" in message
    braggart.write("g.expt", listed({"dx": "dx.pickle"}))
    assert "pixel shifts" in braggart("find", name, "--geometry", "g.expt", status=1).stderr


@pytest.mark.parametrize(("day", "failed"), [("2019-09-02", 0), ("2020-03-01", 4)])
def test_pilatus_12m_is_curved_and_has_failed_modules(braggart, day, failed):
    header = PLAIN.replace("test, S/N 0-0000", f"12M, S/N 120-0100\n# {day}T10:00:00")
    pixels = np.broadcast_to(np.int32(0), (5071, 2463))
    name = braggart.write("x.cbf", cbf(pixels, header=header, data=bytes(pixels.size)))
    assert "is curved" in braggart("info", name).stderr
    info = braggart.info(name)
    assert (info["distance_mm"], info["module_gaps"]) == (None, 4 + 23 + failed)


def test_polarization_of_a_header_is_a_fraction(braggart):
    def profile(name, *options):
        braggart("find", name, "--profile", "profile.csv", *options)
        return braggart.table("profile.csv")

    name = braggart.write("x.cbf", cbf(two_spots(), header=PLAIN + "# Polarization 0.75\n"))
    assert profile(name) == profile(name, "--polarization", 0.5)
    assert profile(name) != profile(name, "--polarization", 0.75)


@pytest.mark.parametrize("option", ["--distance 0.2", "--pixel-size 172", "--wavelength 12400"])
def test_an_option_in_the_wrong_unit_is_pointed_out(braggart, option):
    name = braggart.write("x.cbf", cbf(two_spots()))
    messages = braggart("find", name, *option.split()).stderr
    assert f" of {option.split()[1]} " in messages
    assert "Check its unit" in messages


def test_a_beam_centre_that_may_be_unset_is_pointed_out(braggart):
    name = braggart.write("x.cbf", cbf(two_spots(), header=PLAIN.replace("30.00, 20.00", "0, 0")))
    assert "beam centre is (0, 0)" in braggart("find", name).stderr
    assert "beam centre" not in braggart("find", name, "--beam", 30, 20).stderr


def test_each_panel_of_a_list_keeps_its_pixel_size(braggart):
    def with_sizes(*sizes):
        panels = [panel(image_size=[60, 20], pixel_size=[size, size]) for size in sizes]
        return resolutions(braggart, braggart.write("x.expt", listed(panels=panels)))[0]

    braggart.write("flat.cbf", cbf(two_spots()))
    fine, coarse = with_sizes(0.1, 0.1), with_sizes(0.2, 0.2)
    assert fine[1] != coarse[1]
    assert with_sizes(0.1, 0.2) == [fine[0], coarse[1]]
