"""Options, results and exit statuses of `braggart find`."""

import json
import re

import numpy as np
import pytest
from cbf_files import cbf, two_spots


@pytest.fixture
def frame(braggart):
    return braggart.write("x_4.cbf", cbf(two_spots()))


def test_one_pixel_in_every_output(braggart, device):
    pixels = np.zeros((40, 60), np.int32)
    pixels[20, 10] = 50
    braggart.write("x_4.cbf", cbf(pixels, header=""))
    result = braggart(
        "find",
        "-o",
        "s.CSV",
        "-o",
        "f.jsonl",
        "x_4.cbf",
        "--json",
        "--min-spot-size",
        1,
        "--device",
        device,
    )
    assert (braggart.folder / "s.CSV").read_text() == (
        "x,y,z,intensity,pixels,x0,x1,y0,y1,z0,z1,sweep,frame,panel,d,flags\n"
        "10.500000,20.500000,3.500000,50,1,10,11,20,21,3,4,0,0,0,,0\n"
    )
    assert json.loads(result.stdout) == {
        "frame": 0,
        "image": 4,
        "file": "x_4.cbf",
        "valid_pixels": 2400,
        "saturated_pixels": 0,
        "strong_pixels": 1,
        "spots": 1,
        "hit": False,
    }
    assert (braggart.folder / "f.jsonl").read_text() == result.stdout
    assert result.stderr.startswith("braggart   ")
    assert "warning" not in result.stderr


def test_summary_and_timings(braggart, frame):
    result = braggart("find", frame, "--timings", "--gain", 2)
    for line in (r"frames +1", r"spots +2 .*", r"rate +[\d.]+ frames/s.*", r"back end +cpu:.*"):
        assert re.search(f"(?m)^{line}$", result.stdout)
    assert "--trusted-range 0 100000" in result.stdout
    assert "--gain 2" in result.stdout
    stages = [line.split()[0] for line in result.stderr.splitlines()[1:]]
    assert stages == ["read", "decode", "threshold", "label", "join", "write", "elapsed"]


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ("", [9, 4]),
        ("--algorithm Dispersion", [9, 4]),
        ("--kernel-size 5", [9, 4]),
        ("--kernel-size 1,1 --algorithm dispersion --sigma-strong 0", [8, 4]),
        ("--sigma-background 1000", []),
        ("--sigma-strong 100", [4]),
        ("--global-threshold 90", [4]),
        ("--gain 1000", []),
        ("--min-local 0 --d-min 4.4", [4]),
        ("--min-spot-size 5", [9]),
        ("--max-spot-size 8", [4]),
        ("--max-separation 1", [4]),
        ("--max-separation 0", [9, 4]),
        ("--d-max 10", [9]),
        ("--d-min 10 --beam 6 9", [9]),
        ("--d-min 10 --wavelength 5", [9, 4]),
        ("--d-min 10 --distance 100", [9, 4]),
        ("--d-min 10 --pixel-size 0.01", [9, 4]),
        ("--trusted-range -5 100", [9]),
        ("--trusted-range 0,100 --keep-saturated", [9, 4]),
    ],
)
def test_options_have_their_effect(braggart, frame, options, sizes):
    assert [int(spot["pixels"]) for spot in braggart.spots(frame, *options.split())] == sizes


@pytest.mark.parametrize(
    "options",
    ["--kernel-size 3 3", "--kernel-size 3,3", "--beam 1 2", "--trusted-range -1.0 1e6", "--2d"],
)
def test_options_may_come_before_the_inputs(braggart, frame, options):
    assert len(braggart.spots(*options.split(), frame, frame)) == 4


def test_kernel_size_is_slow_then_fast(braggart):
    pixels = np.ones((3, 60), np.int32)
    pixels[1, 30] = 500
    braggart.write("x.cbf", cbf(pixels))
    whole_windows = ["x.cbf", "--algorithm", "dispersion", "--min-local", 0, "--kernel-size"]
    assert braggart.records(*whole_windows, 1, 5)[0]["strong_pixels"] == 1
    assert braggart.records(*whole_windows, 5, 1)[0]["strong_pixels"] == 0


def test_saturated_spots_are_flagged(braggart, frame):
    spots = braggart.spots(frame, "--trusted-range", 0, 100, "--keep-saturated")
    assert [(spot["intensity"], spot["flags"]) for spot in spots] == [("810", "0"), ("400", "1")]


def test_connectivity(braggart):
    pixels = np.zeros((30, 30), np.int32)
    pixels[[10, 11, 12], [10, 11, 12]] = 50
    braggart.write("x.cbf", cbf(pixels))
    assert [len(braggart.spots("x.cbf", "--connectivity", n)) for n in (4, 8)] == [0, 1]


@pytest.mark.parametrize(
    "options",
    [
        "--algorithm magic",
        "--kernel-size 0 3",
        "--kernel-size 33",
        "--sigma-strong -1",
        "--sigma-background nan",
        "--min-local 50",
        "--gain 0",
        "--gain 1,5",
        "--connectivity 6",
        "--min-spot-size 0",
        "--max-spot-size 0",
        "--d-min 5 --d-max 2",
        "--trusted-range 9 1",
        "--wavelength -1",
        "--distance inf",
        "--images 5:2",
        "--images a:b",
        "--threads -1",
        "--batch -1",
        "--device gpu",
        "--device cuda:x",
        "--device cpu:mmx",
        "--no-such-option",
    ],
)
def test_wrong_usage_names_the_option(braggart, frame, options):
    message = braggart("find", frame, *options.split(), "-o", "s.csv", status=2).stderr
    assert options.split()[0] in message
    assert braggart.files() == [frame]


def test_absent_gpu_is_an_error(braggart, frame):
    assert "GPU" in braggart("find", frame, "--device", "cuda:99", status=1).stderr


def test_damaged_frame_does_not_stop_the_run(braggart, device):
    for number in (1, 2, 3):
        content = cbf(two_spots(), start=number, width=1)
        braggart.write(f"x_{number}.cbf", content[:-500] if number == 2 else content)
    records = braggart.records(".", "--device", device, status=3)
    assert [record.get("spots") for record in records] == [2, None, 2]
    assert set(records[1]) == {"frame", "image", "file", "error"}
    assert [spot["frame"] for spot in braggart.spots(".", status=3)] == ["0", "0", "2", "2"]


def test_spot_far_from_the_beam_is_found(braggart):
    pixels = np.ones((20, 3000), np.int32)
    pixels[8:11, 2900:2903] = 50
    assert braggart.spots(braggart.write("x.cbf", cbf(pixels)))[0]["x"] == "2901.500000"


def test_bytes_do_not_depend_on_how_the_run_is_carried_out(braggart, data, device):
    outputs = set()
    for options in (
        ["--device", "cpu:scalar", "--threads", 1],
        ["--device", device, "--threads", 8],
        ["--device", device, "--batch", 3],
    ):
        records = braggart("find", data / "images/insulin_sweep", "-o", "s.csv", "--json", *options)
        outputs.add(((braggart.folder / "s.csv").read_bytes(), records.stdout))
    assert len(outputs) == 1
    assert len(braggart.table("s.csv")) == 706


def test_sweep_that_dxtbx_wrote(braggart, data):
    records = braggart.records(data / "formats/dials/tiny_####.cbf")
    assert [record["saturated_pixels"] for record in records] == [0, 1, 0]
    assert len(braggart.spots(data / "formats/dials")) == 4


def test_info(braggart, frame):
    info = braggart.info(frame)
    expected = {
        "format": "miniCBF",
        "codec": "byte_offset",
        "width": 60,
        "height": 40,
        "frames": 1,
        "pixel_type": "int32",
        "distance_mm": 20,
        "beam_centre_px": [30, 20],
    }
    assert {key: info[key] for key in expected} == expected
    assert re.search(r"(?m)^trusted_range +0 100000$", braggart("info", frame).stdout)
    assert braggart("--version").stdout.split() == ["braggart", braggart.info()["version"]]
