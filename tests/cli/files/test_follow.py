"""--follow, on files that the test writes while the program runs."""

import gzip
import signal

import h5py
import numpy as np
import pytest
import tifffile
from cbf_files import cbf
from hdf5_files import data_file, frames, intensities, legacy_master, master, virtual


@pytest.fixture
def follow(braggart, launch):
    return lambda *words: launch(
        braggart.command("find", *words, "--follow", "--json", "-o", "a.csv")
    )


def totals(braggart):
    return [int(row["intensity"]) for row in braggart.table("a.csv")]


def noisy(index):
    """Its data is longer than a byte a pixel, so that a part of it can pass for a frame."""
    pixels = frames(index + 1, np.int32)[index]
    pixels[-1, ::2] = -200
    return pixels


@pytest.mark.parametrize("name", ["new/x_###.cbf", "new"])
@pytest.mark.parametrize("kind", ["plain", "sizeless", "packed"])
def test_half_written_cbf_files_are_waited_for(braggart, follow, device, name, kind):
    ending = ".gz" if kind == "packed" else ""
    run = follow(
        name.replace(".cbf", ".cbf" + ending), "--images", "1:3", "--device", device, "--quiet"
    )
    for index, cut in enumerate([0, 300, -30]):
        content = cbf(noisy(index), **({"X_Binary_Size": 0} if kind == "sizeless" else {}))
        if cut < 0 and not ending:
            cut += content.index(b"\x0c\x1a\x04\xd5") + 2500
        content = gzip.compress(content) if ending else content
        braggart.write(f"new/x_00{index + 1}.cbf{ending}", content[:cut])
        assert run.is_silent(0.2)
        with (braggart.folder / f"new/x_00{index + 1}.cbf{ending}").open("ab") as file:
            file.write(content[cut:])
        assert run.record()["spots"] == 2
    assert run.end().errors == ""
    assert totals(braggart) == intensities(0, 1, 2)


def write_frames(braggart, *images, name="x_{}.cbf", width=0):
    for image in images:
        braggart.write("part", cbf(frames(1)[0], start=image * width, width=width))
        (braggart.folder / "part").rename(braggart.folder / name.format(image))


def errors_of(run):
    return {record["image"]: record["error"] for record in run.records() if "error" in record}


def test_records_wait_for_a_late_file_and_no_longer(braggart, follow):
    run = follow("x_#.cbf", "--timeout", 1000)
    write_frames(braggart, 101)
    assert run.record()["image"] == 101
    write_frames(braggart, 103, 104)
    assert run.is_silent()
    write_frames(braggart, 102)
    assert [run.record()["image"] for _ in range(3)] == [102, 103, 104]
    run.process.send_signal(signal.SIGTERM)
    assert "stopped after 4 frames" in run.end().errors
    assert len(totals(braggart)) == 8


def test_a_run_does_not_start_with_a_file_that_may_have_overtaken_others(braggart, follow):
    write_frames(braggart, 3)
    run = follow("x_#.cbf", "--timeout", 1000)
    assert run.is_silent(1.5)
    write_frames(braggart, 1, 2, 0)
    assert [run.record()["image"] for _ in range(4)] == [0, 1, 2, 3]


def test_a_file_before_the_start_of_the_run_is_not_passed_over(braggart, follow):
    write_frames(braggart, 101)
    run = follow("x_#.cbf", "--timeout", 3)
    run.record()
    write_frames(braggart, 100)
    assert "give the first image's number with --images" in errors_of(run.end(3))[100]


def test_each_file_that_never_comes_has_a_record(braggart, follow):
    write_frames(braggart, 2, 4)
    run = follow("x_#.cbf", "--images", "1:6", "--timeout", 0.3).end(3)
    assert [record["file"] for record in run.records()] == [f"x_{i}.cbf" for i in range(1, 7)]
    assert errors_of(run) == dict.fromkeys([1, 3, 5, 6], "the file is missing")


def test_a_lost_file_does_not_hold_back_a_long_collection(braggart, follow):
    content = cbf(frames(1)[0])
    for image in (1, *range(3, 300)):
        braggart.write(f"x_{image}.cbf", content)
    run = follow("x_#.cbf", "--images", "1:", "--timeout", 1)
    assert run.record()["image"] == 1
    for image in range(300, 900):
        braggart.write(f"x_{image}.cbf", content)
        if not run.is_silent(0.1):
            break
    assert image < 899
    assert run.record()["error"] == "the file is missing"


def test_a_stop_tells_of_the_files_that_were_held_back(braggart, follow):
    write_frames(braggart, 1, 3, 4)
    run = follow("x_#.cbf", "--images", "1:", "--timeout", 1000)
    run.record()
    assert run.is_silent()
    run.process.send_signal(signal.SIGTERM)
    assert "after 1 of 3 frames" in run.end(3).errors


def test_sweeps_that_are_collected_in_turns_stay_whole(braggart, follow):
    (braggart.folder / "in").mkdir()
    run = follow("in", "--images", "1:3")
    for image in (1, 2, 3):
        for stem in "ab":
            write_frames(braggart, image, name=f"in/{stem}_{{}}.cbf", width=1)
        assert run.record()["file"] == f"in/a_{image}.cbf"
    run.end()
    assert braggart.table("a.csv") == braggart.spots("in")


def test_a_folder_waits_for_the_master_of_its_data_files(braggart, follow):
    braggart.write("in/mask.cbf", cbf(frames(1)[0]))
    data_file(braggart.folder / "in/a_data_000001.h5", frames(2), 1)
    run = follow("in")
    assert run.is_silent()
    legacy_master(braggart.folder / "part", ["a_data_000001.h5"], planned=2).close()
    (braggart.folder / "part").rename(braggart.folder / "in/a_master.h5")
    assert [record["file"] for record in run.end().records()] == 2 * ["in/a_master.h5"]


def test_what_is_never_finished_is_reported_at_the_timeout(braggart, follow):
    assert "no frame came within the --timeout" in follow("x_#.cbf", "--timeout", 0.1).end(1).errors
    braggart.write("x_1.cbf", cbf(frames(1)[0])[:-1500])
    braggart.write("x_2.cbf", cbf(frames(1)[0]))
    run = follow("x_#.cbf", "--timeout", 0.3, "--images", "1:5").end(3)
    assert ["error" in record for record in run.records()] == [True, False, True, True, True]
    assert "4 of 5 frames could not be used" in run.errors


def write_master(path, layout):
    names = ["d_1.h5", "d_2.h5", "d_3.h5"]
    if layout == "links":
        legacy_master(path, names, planned=6).close()
        return
    with master(path) as file:
        parts = [
            (np.s_[2 * i : 2 * i + 2], name, (2, 40, 60), None) for i, name in enumerate(names)
        ]
        virtual(file, (6, 40, 60), parts)


@pytest.mark.parametrize("layout", ["links", "virtual"])
def test_data_files_as_they_appear(braggart, follow, device, layout):
    run = follow("a_master.h5", "--device", device)
    assert run.is_silent()
    write_master(braggart.folder / "a_master.h5", layout)
    for part in range(3):
        path = braggart.folder / f"d_{part + 1}.h5"
        data_file(braggart.folder / "scratch", frames(6)[2 * part : 2 * part + 2])
        content = (braggart.folder / "scratch").read_bytes()
        with path.open("wb", buffering=0) as file:
            for piece in (content[:100], content[100:-200], content[-200:]):
                file.write(piece)
                run.is_silent(0.1)
        assert [run.record()["spots"] for _ in range(2)] == [2, 2]
    run.end()
    assert totals(braggart) == intensities(*range(6))


@pytest.mark.parametrize("layout", ["links", "virtual"])
@pytest.mark.parametrize("written", [[0], [0, 2]])
def test_a_collection_that_is_aborted_or_has_a_hole(braggart, follow, layout, written):
    write_master(braggart.folder / "a_master.h5", layout)
    for part in written:
        data_file(braggart.folder / f"d_{part + 1}.h5", frames(6)[2 * part : 2 * part + 2])
    run = follow("a_master.h5", "--timeout", 0.3).end(3)
    assert list(errors_of(run)) == ([3, 4, 5, 6] if written == [0] else [3, 4])
    assert totals(braggart) == intensities(*(2 * part + i for part in written for i in (0, 1)))


@pytest.mark.parametrize("has_master", [False, True])
@pytest.mark.parametrize("first_size", [0, 4])
def test_a_swmr_file_as_it_grows(braggart, follow, device, has_master, first_size):
    if has_master:
        legacy_master(braggart.folder / "a_master.h5", ["d.h5"], planned=4).close()
    words = ["a_master.h5"] if has_master else ["d.h5", "--images", ":4"]
    with h5py.File(braggart.folder / "d.h5", "w", libver="latest") as file:
        data = file.create_dataset(
            "entry/data/data",
            (first_size, 40, 60),
            "u2",
            maxshape=(None, 40, 60),
            chunks=(1, 40, 60),
        )
        file.swmr_mode = True
        run = follow(*words, "--device", device)
        for index, pixels in enumerate(frames(4)):
            data.resize(max(index + 1, first_size), 0)
            data.flush()
            assert run.is_silent(0.2)
            data[index] = pixels
            data.flush()
            assert run.record()["image"] == index + 1
        run.end()
    assert totals(braggart) == intensities(0, 1, 2, 3)


def test_a_tiff_file_as_its_pages_are_appended(braggart, follow):
    run = follow("a.tif", "--images", "1:3")
    for index, pixels in enumerate(frames(3)):
        tifffile.imwrite(braggart.folder / "a.tif", pixels, append=True)
        assert run.record()["image"] == index + 1
    run.end()
    assert totals(braggart) == intensities(0, 1, 2)


def test_a_template_of_data_files(braggart, follow):
    run = follow("d_#.h5", "--images", "2:6")
    for part in range(3):
        data_file(braggart.folder / "scratch", frames(6)[2 * part : 2 * part + 2], 2 * part + 1)
        (braggart.folder / "scratch").rename(braggart.folder / f"d_{part + 1}.h5")
        run.record()
    run.end()
    assert totals(braggart) == intensities(1, 2, 3, 4, 5)


def test_finished_data_gives_the_same_and_needs_no_timeout(braggart, data, follow):
    name = data / "images/nxmx/insulin_master.h5"
    follow(name, "--timeout", 1000).end()
    assert braggart.table("a.csv") == braggart.spots(name)


def test_a_file_that_has_its_size_before_its_bytes_is_waited_for(braggart, follow):
    pixels = np.pad(frames(1, np.int32)[0], ((200, 0), (0, 0)), mode="edge")
    content = cbf(pixels)
    with (braggart.folder / "x_001.cbf").open("wb", buffering=0) as file:
        file.truncate(len(content))
        file.write(content[:4096])
        run = follow("x_###.cbf", "--images", "1:1")
        assert run.is_silent(1)
        file.write(content[4096:])
    run.end()
    assert totals(braggart) == braggart.intensities("x_001.cbf") != []
