"""An option of `find` that would do nothing is wrong usage, and is never listed as in effect."""

import json

import h5py
import numpy as np
import pytest
from cbf_files import cbf, two_spots


@pytest.fixture
def frame(braggart):
    return braggart.write("x.cbf", cbf(two_spots()))


@pytest.mark.parametrize(
    ("option", "idle_with", "useful_with"),
    [
        ("--min-snr 4", "", "--algorithm peakfinder8"),
        ("--gain 2", "--algorithm peakfinder8 --threshold 5", "--algorithm peakfinder8"),
        ("--hits-only", "-o a.csv", "-o a.csv -o a.CXI"),
        ("--no-shoeboxes", "-o a.h5", "-o a.refl"),
        ("--min-spots 3", "-o a.csv --quiet", "--grid 1x1"),
        ("--ring-width 0.02", "--json --no-profile", "--json"),
        ("--ring-width 0.02", "-o a.cxi", "--algorithm adaptive"),
        ("--polarization 0.5", "--json --algorithm adaptive", "-o a.html"),
        ("--polarization 0.5", "-o a.h5 --no-profile", "--no-profile --profile p.csv"),
        ("--min-spot-size 300", "--algorithm peakfinder8", ""),
        ("--max-spot-size 2", "", "--algorithm adaptive"),
    ],
)
def test_an_option_needs_its_algorithm_and_output(braggart, frame, option, idle_with, useful_with):
    words = "find", frame, *option.split()
    assert option.split()[0] in braggart(*words, *idle_with.split(), status=2).stderr
    assert braggart.files() == [frame]
    braggart(*words, *useful_with.split())


@pytest.mark.parametrize("option", ["--verify", "--counts-per-photon 2", "--channel 2"])
def test_an_option_of_reading_needs_its_kind_of_frame(braggart, option):
    np.save(braggart.folder / "x.npy", two_spots())
    message = braggart("find", "x.npy", *option.split(), "-o", "a.csv", status=2).stderr
    assert f"{option.split()[0]} would have no effect on these NumPy frames" in message
    assert braggart.files() == ["x.npy"]


def test_counts_per_photon_divides_integers_that_the_file_scales(braggart):
    with h5py.File(braggart.folder / "x.h5", "w") as file:
        file["entry/data/data"] = [two_spots()]
        file["entry/data/data_scaling_factor"] = 4.0
    assert braggart.intensities("x.h5", "--counts-per-photon", 2) == [2 * 810, 2 * 480]


def test_show_refuses_them_too(braggart, frame):
    assert "--min-snr" in braggart("show", frame, "-o", "a.png", "--min-snr", 4, status=2).stderr


@pytest.mark.parametrize(
    ("options", "listed", "unlisted"),
    [
        ("", "kernel_size", "min_snr false_pixels"),
        ("--algorithm adaptive --gain 2", "false_pixels gain", "sigma_strong threshold"),
        ("--algorithm peakfinder8 --threshold 5", "threshold min_snr", "gain min_local"),
    ],
)
def test_only_settings_in_effect_are_listed(braggart, frame, options, listed, unlisted):
    summary = braggart("find", frame, *options.split()).stdout.split()
    printed = {word[2:].replace("-", "_") for word in summary if word.startswith("--")}
    braggart("find", frame, *options.split(), "-o", "a.h5", "--no-profile")
    with h5py.File(braggart.folder / "a.h5") as file:
        stored = set(json.loads(file["settings"][()]))
    for names in (printed, stored):
        assert names >= set(listed.split())
        assert names.isdisjoint([*unlisted.split(), "polarization", "counts_per_photon"])
