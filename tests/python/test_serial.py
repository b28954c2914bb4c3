"""Real geometry files and frames against CrystFEL's answers, floats, and sequences of arrays."""

import hashlib
import json
import pickle

import braggart
import numpy as np
import pandas as pd
import pytest
from pytest import approx

GEOMETRIES = [
    "lcls_cspad",
    "lcls_epix10k2m",
    "lcls_rayonix",
    "euxfel_agipd1m",
    "swissfel_jungfrau16m",
    "esrf_id29_jungfrau4m",
    "psi_jungfrau4m",
    "pilatus6m",
]
FRAMES = ["cspad", "cspad_modules", "cspad_tags", "jungfrau_float"]


@pytest.fixture
def case(data, name, monkeypatch):
    """The mask files are named without a folder, and lie with the stand-ins."""
    monkeypatch.chdir(data / "serial/stand_ins")
    expected = json.loads((data / "serial/expected.json").read_text())
    own = (expected["geometries"] | expected["frames"])[name]
    files = {
        key: data / "serial" / own[key] for key in own if key.endswith(("geom", "file", "_table"))
    }
    return own | files


def part_of(array, panel):
    x0, y0, x1, y1 = panel["area"]
    return array[y0:y1, x0:x1]


@pytest.mark.parametrize("name", GEOMETRIES + FRAMES)
def test_events_masks_values_and_positions_are_those_of_crystfel(case):
    frames = braggart.open(case["file"], geometry=case["geom"])
    table = pd.read_csv(case["pixels_table"], dtype={"panel": str})
    assert len(frames) == len(case["events"])
    for i, event in enumerate(case["events"]):
        info, masked, pixels = frames.info(i), frames.masked(i), frames[i]
        panels = {panel["name"]: panel for panel in info["panels"]}
        assert (info["event"], len(panels)) == (event["event"], case["panels"])
        assert info["wavelength_A"] == approx(event["wavelength_A"], rel=1e-6)
        assert info["gain"] == approx(event["adu_per_photon"], rel=1e-6)
        flags = b"".join(part_of(masked, panel).tobytes() for panel in panels.values())
        assert hashlib.sha256(flags).hexdigest() == event["mask_sha256"]
        assert pixels[~masked].sum(dtype=float) == approx(event["sum_unmasked"], rel=1e-9)
        for row in table[table.event == event["event"]].itertuples():
            panel = panels[row.panel]
            steps = np.multiply(panel["pixel_size_mm"], [row.fs + 0.5, row.ss + 0.5])
            place = panel["origin_mm"] + steps @ [panel["fast_axis"], panel["slow_axis"]]
            assert place * [-1, 1, -1] == approx([row.x, row.y, row.z], abs=2e-6)
            value = np.nan_to_num(part_of(pixels, panel)[row.ss, row.fs])  # as CrystFEL shows NaN
            assert value == approx(row.value)


@pytest.mark.parametrize("name", GEOMETRIES)
def test_resolutions_are_those_of_crystfel(case):
    frames = braggart.open(case["file"], geometry=case["geom"])
    last = len(frames) - 1
    table = pd.read_csv(case["pixels_table"], dtype={"panel": str})
    table = table[table.event == case["events"][last]["event"]]
    panels = frames.info(last)["panels"]
    names = [panel["name"] for panel in panels]
    strong, due = np.zeros(frames.shape, bool), {}
    for row in table.itertuples():
        part_of(strong, panels[names.index(row.panel)])[row.ss, row.fs] = True
        due[names.index(row.panel), row.fs, row.ss] = row.d
    finder = frames.finder(last, min_spot_size=1, device="cpu")
    spots = finder.label(np.ones(frames.shape, frames.dtype), strong)
    assert len(spots) >= len(due) / 2
    assert spots.d == approx(
        [due[key] for key in zip(spots.panel, spots.x0, spots.y0, strict=True)], rel=2e-6
    )


@pytest.mark.parametrize("name", FRAMES)
def test_peakfinder8_finds_the_peaks_of_crystfel(case, device, tmp_path):
    names = [
        panel["name"]
        for panel in braggart.open(case["file"], geometry=case["geom"]).info()["panels"]
    ]
    table = pd.read_csv(case["peaks_table"], dtype={"panel": str})
    for (threshold, snr), of_setting in table.groupby(["threshold", "min_snr"]):
        settings = {
            "algorithm": "peakfinder8",
            "threshold": threshold,
            "min_snr": snr,
            "device": device,
        }
        hits = {"output": tmp_path / "hits.cxi", "copy_frames": True}
        found = list(braggart.find(case["file"], geometry=case["geom"], **settings, **hits))
        again = braggart.find(hits["output"], geometry=tmp_path / "hits.geom", **settings)
        for frame, copy in zip(found, again, strict=True):
            spots, peaks = frame.spots, of_setting[of_setting.event == frame.event]
            same = (
                (spots.panel == np.c_[[names.index(name) for name in peaks.panel]])
                & (np.hypot(spots.x - np.c_[peaks.fs], spots.y - np.c_[peaks.ss]) < 0.01)
                & np.isclose(spots.intensity, np.c_[peaks.intensity], rtol=1e-3)
            )
            assert same.sum() == len(peaks) == len(spots)
            assert (
                copy.spots[["panel", "x", "y", "intensity"]]
                == spots[["panel", "x", "y", "intensity"]]
            )


def test_a_geom_without_a_wavelength_needs_one(data, tmp_path):
    import h5py

    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["data/data"] = np.ones((1024, 1024), np.int16)
        file["processing/hitfinder/masks"] = np.full((1024, 1024), 7, np.uint16)
    geometry = data / "serial/geom/lcls_pnccd_2009.geom"
    with pytest.raises(braggart.Error, match="give wavelength"):
        braggart.open(tmp_path / "x.h5", geometry=geometry)
    (frame,) = braggart.find(braggart.open(tmp_path / "x.h5", geometry=geometry, wavelength=6.9))
    assert 0.9 * 1024**2 < frame.valid_pixels < 1024**2


@pytest.mark.parametrize("dtype", ["f4", "f8", ">f4"])
def test_floats_keep_their_fractions(stack, device, dtype):
    whole = braggart.find_spots(stack[0], gain=1)
    floats = np.where(stack[0] < 0, np.nan, stack[0] / 16).astype(dtype)
    spots = braggart.find_spots(floats, gain=1 / 16, device=device)
    assert spots[["x", "y", "pixels"]] == whole[["x", "y", "pixels"]]
    np.testing.assert_array_equal(spots.intensity, whole.intensity / 16)


def test_the_profile_of_floats_is_in_their_own_units(stack):
    place = braggart.Geometry(1, 100, (200, 300), 0.172)
    whole = braggart.Finder(stack[0].shape, stack.dtype, geometry=place).profile(stack[0])
    floats = braggart.Finder(stack[0].shape, float, geometry=place).profile(
        stack[0] / 4 * (stack[0] >= 0) - (stack[0] < 0)
    )
    np.testing.assert_allclose([floats.mean, floats.spread], [whole.mean / 4, whole.spread / 4])


def test_a_step_that_does_not_suit_is_reported(stack):
    floats = [np.maximum(stack[0], 0).astype("f4") + 0.25]
    with pytest.warns(braggart.DataWarning, match="round to 0"):
        braggart.find(floats, gain=1e6).spots()
    with pytest.warns(braggart.DataWarning, match="too large"):
        braggart.find(floats, float_step=2**-30).spots()
    with pytest.raises(braggart.SettingError, match="power of two"):
        braggart.find(floats, float_step=0.1)


class Lazy:
    def __init__(self, stack, lost=2):
        self.stack = stack
        self.lost = lost

    def __len__(self):
        return len(self.stack)

    def __getitem__(self, index):
        if index == self.lost:
            raise OSError("the disk is gone")
        return self.stack[index]


def test_a_sequence_of_arrays_is_a_run(sweep, stack, device):
    frames = braggart.open(sweep)
    start, width = frames.info()["oscillation_deg"]
    columns = ["x", "y", "z", "intensity", "sweep"]
    joined = braggart.find(
        list(stack), oscillation=(start, width), geometry=frames.geometry, device=device
    )
    assert joined.spots()[columns] == braggart.find(sweep).spots()[columns]
    assert pickle.loads(pickle.dumps(joined)).spots() == joined.spots()
    assert braggart.find(stack, device=device).spots() == braggart.find_spots(stack)
    errors = [frame.error for frame in braggart.find(Lazy(stack))]
    assert errors == [None, None, "OSError('the disk is gone')", None, None, None]
    assert [bool(frame.error) for frame in braggart.find(Lazy(stack, 0))] == [True] + [False] * 5
    with pytest.raises(TypeError, match="oscillation"):
        braggart.find(sweep, oscillation=(0, 1))
