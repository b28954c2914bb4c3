"""A Jungfrau's raw frames, and the files of its pedestals and gains."""

import hashlib
import json

import h5py
import numpy as np
import pytest
from geom_files import events, slab, sums, write_h5
from pytest import approx

PHOTON = 12.39842  # keV
STAGES = np.ones((3, 64, 48))
PEDESTALS = STAGES * np.reshape([3000, 14000, 15000], (3, 1, 1))
GAINS = STAGES * np.reshape([41, -1.45, -0.115], (3, 1, 1))


def raw_of(photons):
    """Pixels of about 100 photons are in the last stage, and those of 50 in the middle one."""
    stage = (photons > 1).astype(int) + (photons > 60)
    adc = PEDESTALS[stage, 0, 0] + GAINS[stage, 0, 0] * PHOTON * photons
    return (np.rint(adc).astype(int) + np.choose(stage, [0, 0x4000, 0xC000])).astype(np.uint16)


@pytest.fixture
def words(braggart):
    write_h5(braggart.folder / "x.h5", data=raw_of(events(2)))
    write_h5(braggart.folder / "dark.h5", gains=PEDESTALS, gainsRMS=STAGES)
    write_h5(braggart.folder / "gains.h5", gains=np.concatenate([GAINS, STAGES[:1]]))
    braggart.write("x.geom", slab().encode())
    return ["x.h5", "-g", "x.geom", "--pedestal-map", "dark.h5", "--gain-map", "gains.h5"]


def photons(braggart, *words):
    return [float(row["intensity"]) / PHOTON for row in braggart.spots(*words)]


def test_raw_frames_become_kev(braggart, words, device):
    assert photons(braggart, *words, "--device", device) == approx(sums(0, 1), rel=0.005)
    without_geom = [words[0], *words[3:]]
    assert photons(braggart, *without_geom, "--wavelength", 1) == photons(braggart, *words)
    assert "--wavelength" in braggart("find", *without_geom, status=1).stderr


def test_bad_pixels_and_the_hand_over(braggart, words):
    raw = raw_of(events(1))
    raw[0, 0, :3] = [0xFFFF, 0x8000 + 3000, 0xC000]
    bad = np.zeros((64, 48), np.uint32)
    bad[5, 5] = 1
    write_h5(braggart.folder / "x.h5", data=raw)
    write_h5(braggart.folder / "dark.h5", gains=PEDESTALS, pixel_mask=bad)
    (before,) = braggart.records(*words, "-o", "out.cxi")
    (after,) = braggart.records("out.cxi", "-g", "out.geom")
    assert (before["valid_pixels"], before["saturated_pixels"]) == (64 * 48 - 4, 1)
    assert after == before | {"file": "out.cxi"}


def test_a_module_takes_its_gains_from_a_bin_file(braggart):
    maps = np.ones((3, 512, 1024))
    raw = np.full((512, 1024), 3000 + round(41 * PHOTON), np.uint16)
    raw[10:13, 20:23] = 3000 + 41 * 200
    np.save(braggart.folder / "x.npy", raw)
    np.save(braggart.folder / "dark.npy", 3000 * maps)
    braggart.write("gains.bin", (41 * maps).tobytes())
    words = ["x.npy", "--pedestal-map", "dark.npy", "--gain-map", "gains.bin", "--wavelength", 1]
    assert [float(row["intensity"]) for row in braggart.spots(*words)] == [9 * 200]
    assert "1024 x 1024" in braggart("find", *words, *words[3:5], status=1).stderr


def test_what_cannot_be_converted_is_refused(braggart, words):
    assert "both" in braggart("find", *words[:5], status=2).stderr
    assert "same numbers" in braggart("find", *words[:6], "dark.h5", status=1).stderr
    write_h5(braggart.folder / "x.h5", data=events(2))
    assert "these are int16" in braggart("find", *words, status=1).stderr
    write_h5(braggart.folder / "x.h5", data=raw_of(events(2)), daq_rec=[[1], [1]])
    assert "high-gain" in braggart("find", *words, status=1).stderr
    write_h5(braggart.folder / "dark.h5", gains=PEDESTALS[:2])
    assert "3 gain stages" in braggart("find", *words, status=1).stderr


def test_real_frames_give_the_bytes_of_aare(braggart, data):
    expected = json.loads((data / "serial/expected.json").read_text())["jungfrau_raw"]["frames"]
    file = data / "serial/frames/jungfrau_raw.h5"
    maps = ["--pedestal-map", file, "--gain-map", file]
    braggart("find", f"{file}::/raw", *maps, "--wavelength", 1, "-o", "out.cxi")
    with h5py.File(braggart.folder / "out.cxi") as out, h5py.File(file) as source:
        frames, raw = out["entry_1/data_1/data"][:], source["raw"][:]
        saturated = (0 - source["pedestal"][2]) / source["gain"][2]
    frames = np.where(raw == 0xC000, saturated, frames)  # aare has no mark for those
    assert [hashlib.sha256(frame.tobytes()).hexdigest() for frame in frames] == [
        frame["kev_float32_sha256"] for frame in expected
    ]


def test_swapped_maps_are_refused(braggart, words):
    words[4], words[6] = words[6], words[4]
    assert "may be swapped" in braggart("find", *words, status=1).stderr
