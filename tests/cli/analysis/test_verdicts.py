"""Hits, ice and warnings on frames that could mislead: blank, faint, iced or mostly masked."""

import json

import h5py
import numpy as np
import pytest
from cbf_files import cbf, two_spots

SIDE = 400
GEOMETRY = ("--wavelength", 1, "--distance", 60, "--beam", 200, 200, "--pixel-size", 0.2)
SIGNED = ("--trusted-range", -1000, 32000)
Y, X = np.indices((SIDE, SIDE)) + 0.5 - SIDE / 2
Q = 4 * np.pi * np.sin(np.arctan(np.hypot(X, Y) / 300) / 2)
HEXAGONAL = (3.895, 3.669, 3.441, 2.671, 2.249, 2.071, 1.917)
CUBIC = (3.669, 2.249, 1.917)
LATTICE = [(x, y) for x in range(-170, 180, 75) for y in range(-160, 180, 80)]


def rings(resolutions, width=0.008):
    return sum(np.exp(-(((Q - 2 * np.pi / d) / width) ** 2) / 2) for d in resolutions)


def spots(centres):
    return sum(np.exp(-((X - x - 0.5) ** 2 + (Y - y - 0.5) ** 2) / 2) for x, y in centres)


def expose(braggart, means, gain=1, noise=0, pedestal=0):
    """Writes a frame for each map of mean photons, and returns the words that read them."""
    random = np.random.default_rng(1)
    photons = np.array([random.poisson(mean, Q.shape) for mean in means])
    pixels = gain * photons + random.normal(pedestal, noise, photons.shape)
    np.save(braggart.folder / "x.npy", np.rint(pixels).astype("i2"))
    return "x.npy", *GEOMETRY


@pytest.mark.parametrize("algorithm", ["adaptive", "peakfinder8"])
@pytest.mark.parametrize(("gain", "noise"), [(12, 1), (12, 0), (3, 0.5), (40, 6), (1, 0.3)])
def test_an_integrating_detector_has_quiet_blanks_and_keeps_its_spots(
    braggart, device, algorithm, gain, noise
):
    levels = [0.005, 0.05, 0.2, 0.5, 2, 10, 0.05 + 10 * rings([3.3], 0.3)]
    words = expose(braggart, [*levels, 0.5 + 25 * spots(LATTICE)], gain, noise)
    words += (*SIGNED, "--algorithm", algorithm, "--device", device)
    for stated in ((), ("--gain", gain)):
        *blanks, crystal = [record["spots"] for record in braggart.records(*words, *stated)]
        assert max(blanks) < 5
        assert len(LATTICE) <= crystal < len(LATTICE) + 5


@pytest.mark.parametrize("algorithm", ["adaptive", "peakfinder8"])
@pytest.mark.parametrize("pedestal", [10, 100])
def test_a_pedestal_that_is_left_in_does_not_hide_the_gain(braggart, algorithm, pedestal):
    words = expose(braggart, [0.05, 0.2, 0.5, 0.5 + 25 * spots(LATTICE)], 12, 1, pedestal)
    records = braggart.records(*words, "--algorithm", algorithm)
    assert [record["spots"] for record in records] == pytest.approx([0, 0, 0, len(LATTICE)], abs=2)


def test_photon_counts_are_never_taken_for_another_gain(braggart, device):
    random = np.random.default_rng(2)
    crowd = 60 * spots(random.uniform(-200, 200, (400, 2)))
    hot = 500 * (random.random(Q.shape) < 5e-4)
    flat_field = random.normal(1, 0.03, Q.shape)
    shadow = np.where(X + Y > 50, 1, 20)
    scenes = [crowd, 0.01 + crowd, 3 + crowd, 0.1 + hot, 2000 * flat_field + 10 * hot, shadow]
    words = expose(braggart, [*scenes, 3 + 60 * rings(HEXAGONAL)])
    words += ("--algorithm", "adaptive", "--device", device)
    assert braggart.records(*words) == braggart.records(*words, "--gain", 1)


def test_peakfinder8_needs_no_threshold_on_a_real_counting_detector(braggart, data):
    frames = sorted((data / "images/pilatus6m_grid").iterdir())[2:]
    weak, blank = braggart.records(*frames, "--algorithm", "peakfinder8", "--no-profile")
    assert (weak["hit"], blank["hit"]) == (True, False)


def verdicts(braggart, *words):
    return [record.get("iced", False) for record in braggart.records(*words)]


@pytest.mark.parametrize(("gain", "noise"), [(1, 0), (12, 4)])
def test_noise_is_not_ice(braggart, gain, noise):
    words = expose(braggart, [0.003, 0.01, 0.03, 0.1] * 5, gain, noise)
    records = braggart.records(*words, *SIGNED, "--gain", gain)
    assert max(record.get("ice_score", 1) for record in records) > 1.05
    assert not any(record.get("iced") for record in records)


def test_rings_of_either_ice_are_told_from_water_and_spots(braggart):
    clean = [5 + 50 * rings([3.4], 0.35), 5 + 300 * spots(LATTICE)]
    iced = [20 + 4 * rings(HEXAGONAL), 20 + 4 * rings(CUBIC), 0.2 + 0.5 * rings(HEXAGONAL)]
    words = expose(braggart, clean + iced)
    assert verdicts(braggart, *words, "-o", "a.h5") == [False, False, True, True, True]
    with h5py.File(braggart.folder / "a.h5") as file:
        assert list(file["frames/iced"]) == [0, 0, 1, 1, 1]


def test_the_spots_of_ice_make_no_hit_and_no_crystal(braggart):
    radii = [300 * np.tan(2 * np.arcsin(0.5 / d)) for d in HEXAGONAL[:4]]
    angles = np.arange(40) * np.pi / 20
    ice = spots(
        [np.array([np.cos(a), np.sin(a)]) * radii[i % 4] - 0.5 for i, a in enumerate(angles)]
    )
    words = expose(braggart, [1 + 200 * ice, 1, 1 + 200 * (ice + spots(LATTICE))])
    records = braggart.records(*words, "--grid", "3x1", "--centring", "c.json")
    assert records[0]["spots"] == 40
    assert [record["hit"] for record in records] == [False, False, True]
    (crystal,) = json.loads((braggart.folder / "c.json").read_text())["crystals"]
    assert crystal["centre"] == [2.5, 0.5]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--mask inverted.npy --d-max 50", "(--mask), which may be inverted"),
        ("--mask-circle 30 20 33", "--mask-circle"),
        ("--distance 1 --d-min 6", "(--d-min 6). Check that it is in Angstrom"),
        ("--d-max 2", "(--d-max 2)"),
        ("--trusted-range 5 1000", "trusted range of 5 to 1000"),
        ("--algorithm peakfinder8 --max-res 3", "--max-res, which are in pixels"),
    ],
)
def test_a_setting_that_leaves_few_pixels_is_named_once(braggart, options, cause):
    name = braggart.write("x.cbf", cbf(two_spots()))
    np.save(braggart.folder / "inverted.npy", two_spots() == 1)
    messages = braggart("find", name, name, *options.split()).stderr
    assert messages.count("of the 2400 pixels") == 1
    assert cause in messages
    assert braggart("find", name, "--mask-rectangle", 0, 60, 0, 38).stderr == ""


@pytest.mark.parametrize(
    ("dtype", "flags"), [("i4", []), ("u4", ["flag_morethan = 2147483520"]), ("f4", [])]
)
def test_a_geom_has_only_limits_that_crystfel_can_hold(braggart, dtype, flags):
    np.save(braggart.folder / "x.npy", two_spots().astype(dtype))
    braggart("find", "x.npy", *GEOMETRY, "--trusted-range", -1e10, 1e10, "-o", "a.cxi")
    lines = (braggart.folder / "a.geom").read_text().splitlines()
    assert [line for line in lines if line.startswith("flag_")] == flags
