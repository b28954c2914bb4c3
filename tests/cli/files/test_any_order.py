"""A run's files or messages come late, shuffled, repeated or not at all. The result is that of the
finished folder, and each missing frame has a record."""

import json
import random
import time
from dataclasses import dataclass

import numpy as np
import pytest
from cbf_files import cbf
from hdf5_files import data_file
from stream_files import V1, V2, whole_series

FRAMES = 12
SEEDS = range(6)
GRID = ["--grid", "4x3", "--snake", "--min-spots", 1]


@dataclass
class Run:
    pixels: list
    width: float  # of the rotation; a run of stills is a grid scan
    lost: list
    arrivals: list  # the indices of the frames, in the order in which they come
    chance: random.Random

    def pause(self):
        time.sleep(self.chance.choice([0, 0, 0, 0.005, 0.05]))


def made_run(seed, parts=FRAMES):
    """Spots last for several frames, so that a frame out of place splits them or moves a crystal.
    Frames travel in that many parts."""
    chance = random.Random(seed)
    pixels = np.ones((FRAMES, 40, 60), np.int32)
    for x in range(3, 54, 10):
        first = chance.randrange(FRAMES - 2)
        for frame in range(first, min(first + chance.randint(2, 5), FRAMES)):
            pixels[frame, 4:7, x : x + 3] = 100 + frame
    lost = sorted(chance.sample(range(parts), seed % 3))
    if seed == 4:
        lost = [0, parts - 1]
    arrivals = [index for index in range(parts) if index not in lost]
    arrivals += chance.choices(arrivals, k=3)
    chance.shuffle(arrivals)
    return Run(list(pixels), 0.5 * (seed % 2), lost, arrivals, chance)


def outputs(run, name):
    grid = [] if run.width else [*GRID, "--centring", f"{name}.json"]
    return ["--json", "-o", f"{name}.csv", *grid]


def result(braggart, name, records):
    """All that does not depend on how the frames were named or described."""
    path = braggart.folder / f"{name}.json"
    centring = json.loads(path.read_text()) | {"quality": None} if path.exists() else None
    for crystal in centring["crystals"] if centring else []:
        del crystal["best_file"]
    return (
        [(r["frame"], r["image"], r.get("spots"), r.get("strong_pixels")) for r in records],
        [row | {"d": None} for row in braggart.table(f"{name}.csv")],
        centring,
    )


def frame_file(run, index):
    return cbf(run.pixels[index], start=10 + index * run.width, width=run.width)


def finished(braggart, run, lost):
    """The result of a whole folder in which the lost frames are empty files."""
    for index in range(FRAMES):
        braggart.write(f"whole/x_{index + 1}.cbf", b"" if index in lost else frame_file(run, index))
    output = braggart("find", "whole", *outputs(run, "whole"), status=3 if lost else 0).stdout
    answer = result(braggart, "whole", map(json.loads, output.splitlines()))
    assert [index for index, _, spots, _ in answer[0] if spots is None] == lost
    assert answer[1]
    return answer


def deliver(braggart, name, content):
    (braggart.folder / "live").mkdir(exist_ok=True)
    (braggart.folder / braggart.write("part", content)).rename(braggart.folder / "live" / name)


@pytest.mark.parametrize("seed", SEEDS)
def test_files_of_one_frame(braggart, launch, seed):
    run = made_run(seed)
    words = [run.chance.choice(["live", "live/x_#.cbf"]), "--images", f"1:{FRAMES}"]
    contents = [frame_file(run, index) for index in range(FRAMES)]
    live = launch(
        braggart.command("find", *words, "--follow", "--timeout", 3, *outputs(run, "live"))
    )
    for index in run.arrivals:
        run.pause()
        deliver(braggart, f"x_{index + 1}.cbf", contents[index])
    status = 3 if run.lost else 0
    expected = finished(braggart, run, run.lost)
    assert result(braggart, "live", live.end(status).records()) == expected
    output = braggart("find", *words, *outputs(run, "later"), status=status).stdout
    assert result(braggart, "later", map(json.loads, output.splitlines())) == expected


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_data_files_of_several_frames(braggart, launch, seed):
    run = made_run(seed, parts=FRAMES // 2)
    words = ["live/d_#.h5", "--images", f"1:{FRAMES}", "--d-max", 40]
    words += ["--wavelength", 1, "--distance", 20, "--beam", 30, 20, "--pixel-size", 0.172]
    contents = []
    for part in range(FRAMES // 2):
        data_file(braggart.folder / "h5", np.stack(run.pixels[2 * part :][:2]), 2 * part + 1)
        contents.append((braggart.folder / "h5").read_bytes())
    live = launch(
        braggart.command("find", *words, "--follow", "--timeout", 3, *outputs(run, "live"))
    )
    for part in run.arrivals:
        run.pause()
        deliver(braggart, f"d_{part + 1}.h5", contents[part])
    status = 3 if run.lost else 0
    expected = finished(braggart, run, [2 * part + i for part in run.lost for i in (0, 1)])
    assert result(braggart, "live", live.end(status).records()) == expected
    output = braggart("find", *words, *outputs(run, "later"), status=status).stdout
    assert result(braggart, "later", map(json.loads, output.splitlines())) == expected


@pytest.mark.parametrize("version", [V1, V2])
@pytest.mark.parametrize("seed", SEEDS)
def test_messages(braggart, detector, listen, version, seed):
    run = made_run(seed)
    start = version.start(1, FRAMES, width=run.width)
    messages = [version.image(1, index, run.pixels[index]) for index in run.arrivals]
    messages.insert(run.chance.randrange(len(messages)), start)
    messages.insert(run.chance.choice([0, 0, 2]), start)
    if run.lost:
        messages.insert(len(messages) - run.chance.randrange(3), version.end(1))
    elif seed == 0:
        messages.append(version.end(1))
    live = listen("--series", 1, *outputs(run, "live"))
    detector.send(*messages)
    expected = finished(braggart, run, run.lost)
    assert result(braggart, "live", live.end(3 if run.lost else 0).records()) == expected


def test_negative_pixels_mean_the_same_live_as_in_a_finished_file(braggart, detector, listen):
    pixels = np.random.default_rng(1).normal(0, 5, (2, 40, 60)).round().astype(np.int16)
    data_file(braggart.folder / "a.h5", pixels)
    live = listen("--series", 1, "--json")
    detector.send(*whole_series(V2, 1, pixels))
    for records in (
        braggart.records("a.h5"),
        braggart.records("a.h5", "--follow"),
        live.end().records(),
    ):
        assert [record["valid_pixels"] for record in records] == [2400, 2400]
