"""MRC frames and stacks, and the geometry in Thermo Fisher's extended headers."""

import gzip

import pytest
from cbf_files import two_spots
from hdf5_files import frames, intensities
from mrc_files import BEAM, CETA, fei, mrc
from pytest import approx

PLAIN = mrc(two_spots("i2"))


def test_numbered_frames_of_every_mode_and_order_are_a_series(braggart):
    types = ["i1", "<i2", ">i2", "<u2", ">u2", "<f2", ">f2", "<f4", ">f4"]
    for number, dtype in enumerate(types, 7):
        braggart.write(f"x_{number}.mrc", mrc(two_spots(dtype), extended=b"\xff" * number))
    braggart.write("x_16.mrc.gz", gzip.compress(mrc(two_spots("i2"), extended=bytes(80))))
    assert braggart.intensities(".") == intensities(0) * 10
    assert [record["image"] for record in braggart.records(".")] == list(range(7, 17))


def test_first_row_of_the_file_is_the_first_of_the_frame(braggart):
    spot = braggart.spots(braggart.write("x", PLAIN))[0]
    assert (float(spot["x"]), float(spot["y"])) == (6.5, 9.5)


def test_old_stack_is_known_by_its_name(braggart):
    braggart.write("x_7.mrcs", mrc(frames(4), signature=b""))
    assert braggart.intensities("x_7.mrcs", "--images", "2:3") == intensities(1, 2)


@pytest.mark.parametrize(("flags", "highest"), [(0, 253), (1, 126)])
def test_imod_says_whether_bytes_are_signed(braggart, flags, highest):
    name = braggart.write("x.mrc", mrc(two_spots("u1"), words={152: 1146047817, 156: flags}))
    assert braggart.info(name)["trusted_range"] == [0, highest]


@pytest.mark.parametrize("order", "<>")
def test_ceta_has_the_model_of_dxtbx(braggart, order):
    header = fei([-30], order=order, **CETA, **BEAM, tilt_per_image=0.5, camera_length=1)
    info = braggart.info(braggart.write("x.mrc", mrc(two_spots(order + "i2"), **header)))
    assert info["wavelength_A"] == approx(0.02508236, rel=1e-6)
    assert info["pixel_size_mm"] == approx([0.028, 0.028])
    assert info["distance_mm"] == approx(0.028 / (1e7 * 0.02508236e-10), rel=1e-6)
    assert info["beam_centre_px"] == approx([30, 20])
    assert info["oscillation_deg"] == [-30, 0.5]
    assert (info["trusted_range"], info["gain"]) == ([-1000, 32000], 26)


def test_unknown_camera_has_its_pixel_size_from_the_camera_length(braggart):
    header = fei([0], **CETA | {"camera": b"EF-CCD"}, camera_length=2)
    info = braggart.info(braggart.write("x.mrc", mrc(two_spots("i2"), **header)))
    assert info["distance_mm"] == 2000
    assert info["pixel_size_mm"] == approx([2000 * 1e7 * 0.02508236e-10] * 2, rel=1e-6)


def test_geometry_is_not_guessed(braggart):
    info = braggart.info(braggart.write("plain.mrc", PLAIN))
    assert [info[key] for key in ("wavelength_A", "distance_mm", "pixel_size_mm")] == [None] * 3
    name = braggart.write("x.mrc", mrc(two_spots("i2"), **fei([0], **CETA)))
    assert "does not give: the beam centre (--beam);" in braggart("find", name).stderr
    assert float(braggart.spots(name, "--beam", "6.5,19.5", "--gain", 1)[0]["d"]) == approx(100)


@pytest.mark.parametrize(
    ("header", "spots"),
    [
        (fei([0, 0, 0], tilt_per_image=-0.5), 2),
        (fei([10, 10.49, 11], version=1), 2),
        (fei([0, 3, -3], version=1), 6),
        (fei([5, 5, 5]), 6),
        (fei([0, 1], tilt_per_image=1), 6),
    ],
    ids=["stated", "steady", "unsteady", "stills", "too few records"],
)
def test_stack_is_a_sweep_if_the_stage_turns(braggart, header, spots):
    assert len(braggart.spots(braggart.write("x.mrc", mrc(frames(3), **header)))) == spots


def test_single_frames_are_a_sweep(braggart):
    for number in range(3):
        header = fei([number / 2], tilt_per_image=0.5)
        braggart.write(f"x_{number + 1}.mrc", mrc(two_spots("i2"), **header))
    assert braggart.intensities("x_#.mrc") == [3 * 810, 3 * 480]


def test_stack_that_is_cut_short_keeps_its_whole_frames(braggart):
    name = braggart.write("x.mrc", mrc(frames(3), words={8: 2**26})[:-1])
    assert braggart.intensities(name, status=3) == intensities(0, 1)
    assert "ends after 2 of 67108864 frames" in braggart.records(name, status=3)[2]["error"]


REFUSED = {
    "ends inside its header": PLAIN[:1000],
    "the file ends inside": mrc(two_spots("i2"), words={92: 10**6}),
    "longer than the limit of 64 MiB": mrc(two_spots("i2"), words={92: -1}),
    "ends after 4799 of 4800 bytes": PLAIN[:-1],
    "ends after 4800 of 512000000 bytes": mrc(two_spots("i2"), words={0: 16000, 4: 16000}),
    "40000 x 40 pixels is past the limit": mrc(two_spots("i2"), words={0: 40000}),
    "counts 0 frames": mrc(two_spots("i2"), words={8: 0}),
    "mode 101 cannot be read": mrc(two_spots("i2"), words={12: 101}),
    "bzipped stack cannot be read": gzip.compress(mrc(frames(2))),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_is_refused_with_its_cause(braggart, cause):
    assert cause in braggart("find", braggart.write("x", REFUSED[cause]), status=1).stderr
