import json

import h5py
import numpy as np
import pytest
from cbf_files import cbf
from grid_files import frame_with, in_scan_order, spots_of, write_frames

ORDERS = [(), ("--snake",), ("--vertical",), ("--snake", "--vertical")]


def centring(braggart, counts, *words):
    result = braggart("find", *words, *write_frames(braggart, counts), "--centring", "c.json")
    return json.loads((braggart.folder / "c.json").read_text()), result.stdout


def centres(answer):
    return np.array([crystal["centre"] for crystal in answer["crystals"]])


@pytest.mark.parametrize("order", ORDERS)
def test_two_crystals_are_centred_in_every_order(braggart, order):
    cells = spots_of(15, 10, (3.2, 2.6, 2), (10.4, 6.1, 3.1))
    answer, printed = centring(braggart, in_scan_order(cells, *order), "--grid", "15x10", *order)
    assert answer["spots"] == [cells.tolist()]
    assert centres(answer) == pytest.approx(np.array([(10.4, 6.1), (3.2, 2.6)]), abs=0.5)
    for crystal in answer["crystals"]:
        x, y = crystal["centre"]
        assert (
            f"rank {crystal['rank']}   centre {x:.2f} {y:.2f}, size {crystal['size'][0]} x "
            in printed
        )


@pytest.mark.parametrize("order", ORDERS)
def test_two_scans_give_centres_in_three_dimensions(braggart, order):
    above = spots_of(15, 9, (3.2, 2.6, 2), (10.4, 5.1, 3.1))
    beside = spots_of(15, 11, (3.2, 8.3, 2), (10.4, 3.7, 3.1))
    counts = in_scan_order(above, *order) + in_scan_order(beside, *order)
    answer, _ = centring(braggart, counts, *order, "--grid", "15x9x11")
    assert answer["spots"] == [above.tolist(), beside.tolist()]
    assert centres(answer) == pytest.approx(np.array([(10.4, 5.1, 3.7), (3.2, 2.6, 8.3)]), abs=0.5)


def test_one_scan_ranks_by_size_among_cells_of_half_the_best(braggart):
    cells = [[40, 0, 20, 0], [0, 0, 19, 21], [0, 0, 22, 0]]
    answer, _ = centring(braggart, np.ravel(cells), "--grid", "4x3")
    assert answer["crystals"][0] == {
        "rank": 1,
        "centre": [8.5 / 3, 1.5],
        "size": [2, 3],
        "box": [[2, 0], [4, 3]],
        "peak": [2, 2],
        "cells": 3,
        "total": 63,
        "best_image": 11,
        "best_file": "scan.h5::/data",
    }
    assert answer["crystals"][1]["centre"] == [0.5, 0.5]


def test_each_sample_of_a_pin_is_judged_by_itself(braggart):
    counts = [40, 10, 2, 6, 3] * 2
    assert centres(centring(braggart, counts, "--grid", "5x1x1")[0]).tolist() == [[0.5, 0.5, 0.5]]
    answer, _ = centring(braggart, counts, "--grid", "5x1x1", "--multi-sample", "--min-spots", 6)
    assert centres(answer)[:, 0].tolist() == [0.5, (36 * 3.5 + 9 * 4.5) / 45]


def test_spots_by_the_beam_do_not_count(braggart):
    frames = write_frames(braggart, [16, 0])[0]
    far = ("--wavelength", 1, "--distance", 9000, "--beam", 0, 0, "--pixel-size", 0.2)
    assert "no crystal found" in braggart("find", frames, *far, "--grid", "2x1").stdout
    assert "centre 0.50 0.50" in braggart("find", frames, "--grid", "2x1").stdout


def test_a_blank_scan_has_no_crystal(braggart):
    answer, printed = centring(braggart, [0] * 6, "--grid", "3x2")
    assert (answer["status"], answer["crystals"]) == ("no crystal found", [])
    assert "no crystal found" in printed


@pytest.mark.parametrize(
    ("counts", "words", "found"),
    [
        ([0, 1, 0, 0], "4x1", []),
        ([0, 15, 0, 0], "4x1", []),
        ([0, 15, 0, 0], "4x1 --min-spots 15", [1.5]),
        ([16, 8, 0, 9], "4x1", [1]),
        ([40, 0, 0, 5], "4x1 --multi-sample", [0.5]),
        ([0, 40, 0, 1], "2x1x1", []),
        ([0, 12, 0, 12], "2x1x1", []),
        ([0, 40, 0, 8], "2x1x1", [1.5]),
    ],
)
def test_a_crystal_needs_a_hit(braggart, counts, words, found):
    answer, _ = centring(braggart, counts, "--grid", *words.split())
    assert [crystal["centre"][0] for crystal in answer["crystals"]] == found
    assert answer["status"] == ("ok" if found else "no crystal found")


def test_a_damaged_frame_is_an_empty_cell(braggart):
    whole = cbf(frame_with(20).astype(np.int32), header="")
    for number, content in enumerate([whole[:-900], whole, whole[:-900]], 1):
        braggart.write(f"in/x_{number}.cbf", content)
    braggart("find", "in", "--grid", "3x1", "--centring", "c.json", status=3)
    answer = json.loads((braggart.folder / "c.json").read_text())
    assert (answer["spots"], answer["lost_frames"]) == ([[[0, 20, 0]]], 2)
    assert centres(answer).tolist() == [[1.5, 0.5]]


def test_crystals_are_printed_beside_the_records(braggart):
    result = braggart("find", *write_frames(braggart, [0, 20]), "--grid", "2x1", "--json")
    assert "centre 1.50 0.50" in result.stderr


@pytest.mark.parametrize("size", [["3X2"], ["3,2"], ["3×2"], ["3 x 2"], [3, 2]])  # noqa: RUF001
def test_a_size_as_users_type_it(braggart, size):
    assert centring(braggart, [0] * 6, "--grid", *size)[0]["grid"] == [3, 2]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--grid 2x2", 1, "--grid 2x2 takes 4 frames, but there are 6"),
        ("--grid-step 20", 2, "is for a --grid scan"),
        ("--grid 3x2 --grid-step 0", 2, "--grid-step"),
        ("--grid 3x1", 1, "two such scans are --grid 3x1x1"),
        ("--grid 6", 2, "--grid is like 20x15"),
        ("--grid 0x6", 2, "--grid is like 20x15"),
        ("--grid 99999x99999", 2, "over 2^24 frames"),
        ("--snake", 2, "is for a --grid scan"),
    ],
)
def test_a_grid_that_does_not_fit_is_refused(braggart, words, status, message):
    frames = write_frames(braggart, [3] * 6)
    outputs = ("--centring", "c.json", "-o", "r.html")
    assert message in braggart("find", *frames, *words.split(), *outputs, status=status).stderr
    assert braggart.files() == ["scan.h5"]


@pytest.mark.parametrize("words", ["in", "in/x_#.cbf --follow --timeout 0.3"])
def test_an_aborted_scan_has_its_missing_cells_marked(braggart, words):
    for number, count in enumerate([2, 0, 20], 1):
        braggart.write(f"in/x_{number}.cbf", cbf(frame_with(count).astype(np.int32), header=""))
    outputs = "--grid 2x2 --snake --centring c.json -o r.html"
    message = braggart("find", *words.split(), *outputs.split(), status=3).stderr
    assert "takes 4 frames, but there are 3" in message
    answer = json.loads((braggart.folder / "c.json").read_text())
    assert answer["missing"] == [[[False, False], [True, False]]]
    assert (answer["lost_frames"], centres(answer).tolist()) == (1, [[1.5, 1.5]])


@pytest.mark.parametrize(
    ("step", "centre", "size"), [("20", [30, 10], [20, 20]), ("20,5", [30, 2.5], [20, 5])]
)
def test_a_step_gives_micrometres(braggart, step, centre, size):
    answer, printed = centring(braggart, [0, 20, 0, 0], "--grid", "2x2", "--grid-step", step)
    (crystal,) = answer["crystals"]
    assert (crystal["centre_um"], crystal["size_um"]) == (centre, size)
    assert f"in micrometres\n  rank 1   centre {centre[0]:.2f} {centre[1]:.2f}" in printed


def test_each_of_two_scans_names_its_best_image(braggart):
    answer, _ = centring(braggart, [18, 30, 25, 19], "--grid", "2x1x1", "--grid-step", "1,2,3")
    (crystal,) = answer["crystals"]
    assert (crystal["best_image"], crystal["second_scan"]["best_image"]) == (2, 4)
    assert crystal["size_um"] == [2, 2, 3]


def test_a_scan_that_lacks_its_first_file_is_not_shifted(braggart):
    for number, count in enumerate([0, 20, 0], 2):
        braggart.write(f"in/x_{number}.cbf", cbf(frame_with(count).astype(np.int32), header=""))
    assert "give --images 1:4" in braggart("find", "in", "--grid", "2x2", status=1).stderr
    for images, centre in [("1:4", "0.50 1.50"), ("2:5", "1.50 0.50")]:
        result = braggart("find", "in", "--grid", "2x2", "--images", images, status=3)
        assert f"centre {centre}" in result.stdout


def test_a_short_first_scan_does_not_shift_the_second(braggart):
    for number, (angle, count) in enumerate([(0, 20), (0, 0), (90, 0), (90, 20)], 1):
        braggart.write(f"in/x_{number}.cbf", cbf(frame_with(count).astype(np.int32), start=angle))
    printed = braggart("find", "in", "--grid", "1x3x2", status=3).stdout
    assert "centre 0.50 0.50 1.50" in printed
    assert "scan 2: best image 4" in printed


@pytest.mark.parametrize(
    ("counts", "status", "x", "y"),
    [([0, 20, 20, 0, 0, 0], 0, 1030, -500), ([0, 20, 20, 0, 20], 3, 1020 + 20 / 3, -500 + 20 / 3)],
)
def test_motors_are_interpolated_to_the_centre(braggart, counts, status, x, y):
    words = write_frames(braggart, counts)
    with h5py.File(braggart.folder / "scan.h5", "a") as file:
        entry = file.create_group("entry")
        entry.attrs["NX_class"] = "NXentry"
        entry.create_group("data").attrs["NX_class"] = "NXdata"
        entry["data/data"] = file["data"]
        sample = entry.create_group("sample")
        sample.attrs["NX_class"] = "NXsample"
        sample["depends_on"] = "sam_x"
        sample["sam_x"], sample["sam_y"] = [1.0, 1.02, 1.04] * 2, [-0.5] * 3 + [-0.48] * 3
        for name, vector, parent in [("sam_x", (1, 0, 0), "sam_y"), ("sam_y", (0, 1, 0), ".")]:
            sample[name].attrs.update(
                transformation_type="translation", units="mm", vector=vector, depends_on=parent
            )
    grid = "--grid", "3x2", "--centring", "c.json"
    result = braggart("find", "scan.h5", *words[1:], *grid, status=status)
    (crystal,) = json.loads((braggart.folder / "c.json").read_text())["crystals"]
    assert crystal["motors_um"] == pytest.approx({"sam_x": x, "sam_y": y})
    assert f"sam_x {x:.2f}" in result.stdout


def test_quality_follows_the_intensity_where_counts_are_equal(braggart):
    weak = frame_with(20).astype(np.int32)
    for number, frame in enumerate([weak, np.where(weak > 10, 3 * weak, weak)], 1):
        braggart.write(f"in/x_{number}.cbf", cbf(frame, header=""))
    braggart("find", "in", "--grid", "2x1", "--centring", "c.json")
    answer = json.loads((braggart.folder / "c.json").read_text())
    ((first, second),) = answer["quality"][0]
    assert (answer["spots"], second / first) == ([[[20, 20]]], pytest.approx(3))


def test_a_real_aborted_scan_gives_micrometres_and_its_hits(braggart, data):
    words = "--grid 5x1 --grid-step 20 --centring c.json -o hits.lst"
    frames = data / "images/pilatus6m_grid"
    braggart("find", frames, *words.split(), status=3)
    (crystal,) = json.loads((braggart.folder / "c.json").read_text())["crystals"]
    assert crystal["centre_um"] == [20 * cells for cells in crystal["centre"]]
    hits = [record["file"] for record in braggart.records(frames) if record["hit"]]
    assert (braggart.folder / "hits.lst").read_text().splitlines() == hits
    assert len(hits) == 3
    assert crystal["best_file"] in hits
