"""Python against the command line, and the life of a run."""

import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import braggart
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
ALGORITHMS = ["dispersion", "dispersion_extended", "adaptive", "peakfinder8"]


def assert_table_is(table, rows):
    assert len(table) == len(rows) > 0
    assert list(table) == list(rows[0])
    for name, column in table.items():
        np.testing.assert_allclose(column, [float(row[name] or "nan") for row in rows], 0, 1e-4)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_results_equal_the_command_lines(program, sweep, algorithm, device):
    words = [sweep, "--algorithm", algorithm, "--d-min", 4.1, "--images", "2:5"]
    options = {"algorithm": algorithm, "d_min": 4.1, "device": device}
    run = braggart.find(sweep, images=(2, 5), **options)
    assert_table_is(run.spots(), program.spots(*words))
    run.write(program.folder / "ours.csv")
    assert program.table("ours.csv") == program.table("spots.csv")
    frames = list(run)
    assert [frame.record for frame in frames] == program.records(*words)
    alone = braggart.find(sweep, images=(2, 5), join_frames=False, **options).spots()
    assert all(alone[alone.frame == frame.frame] == frame.spots for frame in frames)
    source = braggart.open(sweep)
    np.testing.assert_array_equal(source.finder(**options)(source[1:5]).d, alone.d)


def test_every_real_format_decodes_to_what_the_pipeline_sees(data):
    folders = ["cbf", "smv", "nxmx"]
    endings = ("cbf", "cbf.gz", "img", "master.h5")
    paths = [
        p for f in folders for p in (data / "images" / f).iterdir() if p.name.endswith(endings)
    ]
    assert len(paths) > 5
    for path in paths:
        frames = braggart.open(path)
        with braggart.find(frames, profile=False, threads=1) as run:
            assert frames.finder(device="cpu")(frames[0]).x.tolist() == next(run).spots.x.tolist()


def test_frames_equal_h5pys_in_one_process(tmp_path, stack):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_dataset("entry/data/data", data=stack, compression="gzip")
    with h5py.File(tmp_path / "x.h5") as file:
        frames = pickle.loads(pickle.dumps(braggart.open(tmp_path / "x.h5")))
        kept = list(frames)  # none may share memory with another
        np.testing.assert_array_equal(kept, file["entry/data/data"])
        np.testing.assert_array_equal(frames[-2::-2], stack[-2::-2])
        with pytest.raises(KeyError):
            file["absent"]
    with pytest.raises(IndexError):
        frames[6]


@pytest.mark.skipif("BRAGGART_DIALS" not in os.environ, reason="BRAGGART_DIALS is not set")
@pytest.mark.parametrize("first", ["braggart", "dials.array_family.flex, dxtbx, h5py"])
def test_in_one_process_with_dials(data, first, tmp_path):
    script = f"""import {first}, braggart, dxtbx, sys
ours = braggart.open(sys.argv[1])[0]
theirs = dxtbx.load(sys.argv[1]).get_raw_data(0)
assert (theirs[0].as_numpy_array() == ours)[ours < 60000].all()
assert len(braggart.find(sys.argv[1]).spots()) > 0"""
    python = Path(os.environ["BRAGGART_DIALS"]) / "python"
    (tmp_path / "braggart").symlink_to(Path(braggart.__file__).parent)
    master = data / "images/nxmx/insulin_master.h5"
    subprocess.run([python, "-c", script, master], check=True, cwd=tmp_path)


def test_a_damaged_frame_is_never_blank(tmp_path, sweep):
    shutil.copytree(sweep, tmp_path / "f")
    os.truncate(sorted((tmp_path / "f").glob("*.cbf"))[2], 5000)
    frames = list(braggart.find(tmp_path / "f"))
    assert [frame.error is not None for frame in frames] == [i == 2 for i in range(6)]
    for ask in (lambda: frames[2].spots, lambda: braggart.open(tmp_path / "f")[2]):
        with pytest.raises(braggart.Error, match="image 3"):
            ask()
    with pytest.warns(braggart.DataWarning, match="image 3"):
        assert len(braggart.find(tmp_path / "f").spots()) > 0


def test_errors_are_ordinary(tmp_path, sweep):
    with pytest.raises(FileNotFoundError):
        braggart.open(tmp_path / "absent.cbf")
    with pytest.raises(TypeError, match="inputs"):
        braggart.find(3)
    with pytest.raises(ValueError, match="d_min"):
        braggart.find(sweep, d_min=-1)
    with pytest.raises(braggart.Error, match="mask"):
        next(braggart.find(sweep, mask=np.zeros((3, 3))))
    with pytest.raises(ValueError, match="must end in"):
        braggart.find(sweep).write(tmp_path / "x.txt")


@pytest.mark.parametrize(
    "work",
    [
        "braggart.find([path] * 5000).write('x.csv')",
        "[frame.image for frame in braggart.find([path] * 5000)]",
        "braggart.find_spots(numpy.broadcast_to(image, (10**5, *image.shape)))",
    ],
)
def test_ctrl_c(tmp_path, sweep, work):
    script = f"""import braggart, numpy, os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
path = {str(sweep)!r}
image = braggart.open(path)[0]
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
{work}"""
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert result.stderr.endswith("KeyboardInterrupt\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "work",
    [
        "pass",
        "os.fork() and os.wait()",
        "threading.Thread(target=list, args=[run], daemon=True).start(); time.sleep(0.1)",
        "threading.Thread(target=spin, daemon=True).start(); time.sleep(0.1)",
    ],
)
def test_work_that_is_left_does_not_spoil_the_exit(sweep, work):
    script = f"""import braggart, os, threading, time
run = braggart.find([{str(sweep)!r}] * 500, device="cpu")
next(run)
def spin():
    while True:
        braggart.find_spots([[1] * 99] * 99)
{work}"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_a_run_keeps_to_what_it_was_given_and_can_be_repeated(tmp_path, sweep, monkeypatch):
    shutil.copytree(sweep, tmp_path / "f")
    shutil.copy(next(sweep.glob("*.cbf")), tmp_path / "f/mask.cbf")
    monkeypatch.chdir(tmp_path)
    circles = []
    run = braggart.find("f", mask="f/mask.cbf", mask_circle=circles)
    monkeypatch.chdir("/")
    circles.append("no circle")
    assert len(list(run)) == len(list(run)) == len(list(pickle.loads(pickle.dumps(run)))) == 6
