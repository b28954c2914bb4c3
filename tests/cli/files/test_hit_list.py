"""The list of hits, and the summary beside the outputs."""

import subprocess

import numpy as np
from cbf_files import cbf
from grid_files import frame_with, write_frames


def listed(braggart, *words):
    braggart("find", *words, "-o", "hits.lst")
    return (braggart.folder / "hits.lst").read_text().splitlines()


def test_frames_of_one_file_are_events_from_0(braggart):
    words = write_frames(braggart, [20, 0, 3, 30, 16])
    assert listed(braggart, *words) == [
        "scan.h5::/data //0",
        "scan.h5::/data //3",
        "scan.h5::/data //4",
    ]
    assert [record["spots"] for record in braggart.records("hits.lst")] == [20, 30, 16]
    assert listed(braggart, "scan.h5", "--min-spots", 30) == ["scan.h5 //3"]
    assert listed(braggart, *words, "--images", "2:4") == ["scan.h5::/data //3"]
    assert listed(braggart, *words, "--min-spots", 40) == []


def test_a_list_of_files_can_be_the_next_input(braggart):
    for number, count in enumerate([20, 0, 25], 1):
        braggart.write(f"in/x_{number}.cbf", cbf(frame_with(count).astype(np.int32), header=""))
    assert listed(braggart, "in") == ["in/x_1.cbf", "in/x_3.cbf"]
    assert [record["spots"] for record in braggart.records("hits.lst")] == [20, 25]
    assert "input" in braggart("find", "hits.lst", "-o", "hits.lst", status=2).stderr


def test_the_summary_names_the_hits_and_the_files_unless_it_is_quiet(braggart):
    words = "find", *write_frames(braggart, [20, 0]), "-o", "spots.csv"
    lines = dict(line.split(maxsplit=1) for line in braggart(*words).stdout.splitlines())
    assert lines["hits"].startswith("1,")
    assert "scan.h5" in lines["input"]
    assert braggart(*words, "--quiet").stdout == ""


def test_the_summary_spoils_neither_records_nor_an_output(braggart):
    words = "find", *write_frames(braggart, [20, 0]), "-o"
    result = braggart(*words, "spots.csv", "--json")
    assert [line[0] for line in result.stdout.splitlines()] == ["{", "{"]
    assert "hits" in result.stderr
    (braggart.folder / "pipe.csv").symlink_to("/dev/stdout")
    piped = subprocess.check_output(braggart.command(*words, "pipe.csv"), cwd=braggart.folder)
    assert piped == (braggart.folder / "spots.csv").read_bytes()
