"""A Jungfrau's raw files from the SLS receiver."""

import json
import subprocess

import numpy as np
import pytest
from conftest import Braggart
from sls_files import master, record

PORT = 1024 * 256
MASTER = "x_master_0.json"


class WithMaps(Braggart):
    """Gives `find` maps of the frames' size that leave each value as it is."""

    def __call__(self, *words, **options):
        if words[0] != "find":
            return super().__call__(*words, **options)
        first = next(self.folder.rglob("*_master_*.json"))
        text = subprocess.run(self.command("info", first, "--json"), capture_output=True).stdout
        info = json.loads(text or '{"height": 1, "width": 1}')
        for name, value in [("pedestal", 0), ("gain", 1)]:
            np.save(self.folder / name, np.full((3, info["height"], info["width"]), value, "u1"))
        maps = ["--pedestal-map", "pedestal.npy", "--gain-map", "gain.npy", "--gain", 1]
        return super().__call__(*words, *maps, **options)


@pytest.fixture
def braggart(tmp_path):
    return WithMaps(tmp_path)


def test_raw_frames_need_their_maps(tmp_path):
    braggart = Braggart(tmp_path)
    braggart.write(MASTER, master())
    write_port(braggart, 0, [1])
    assert "--pedestal-map and --gain-map" in braggart("find", MASTER, status=1).stderr


def write_port(braggart, port, numbers, file=0, **header):
    records = b"".join(record(number, **{"row": port} | header) for number in numbers)
    braggart.write(f"x_d{port}_f{file}_0.raw", records)


def numbers_seen(braggart, *words, **options):
    """The frame number that each spot's pixels show."""
    return [total // 9 - 100 for total in braggart.intensities(*words, **options)]


def places(braggart):
    """The row and the column of the port of each spot."""
    spots = braggart.spots(MASTER)
    return [((float(s["y"]) - 21.5) / 256, (float(s["x"]) - 101.5) / 1024) for s in spots]


def valid_ports(braggart, status=0):
    return [r["valid_pixels"] / PORT for r in braggart.records(MASTER, status=status)]


def test_files_of_a_module_follow_each_other(braggart):
    braggart.write(MASTER, master(port_rows=512, frames=3))
    write_port(braggart, 0, [11, 12], file=9, rows=512)
    write_port(braggart, 0, [13], file=10, rows=512)
    assert numbers_seen(braggart, MASTER, "--images", "2:3") == [12, 13]
    assert "warning" not in braggart("find", MASTER).stderr
    info = braggart.info(MASTER)
    assert (info["format"], info["pixel_size_mm"]) == ("SLS receiver", [0.075, 0.075])


def test_folder_and_wildcard_stand_for_the_master_files(braggart):
    for index in (2, 10):
        braggart.write(f"run/x_master_{index}.json", master())
        braggart.write(f"run/x_d0_f0_{index}.raw", record(index))
    braggart.write("run/notes.json", b"{}")
    assert numbers_seen(braggart, "run") == [2, 10]
    assert numbers_seen(braggart, *sorted(braggart.folder.glob("run/x_*"))) == [2, 10]
    message = braggart("find", "run/x_d0_f0_2.raw", status=1).stderr
    assert "through its master file, run/x_master_2.json" in message


@pytest.mark.parametrize("place", [(0, 0), (1, 0), (0, 1), (2, 1)])
def test_port_lies_where_its_header_says(braggart, place):
    braggart.write(MASTER, master(columns=2, rows=3))
    write_port(braggart, 3, [1], row=place[0], column=place[1])
    assert places(braggart) == [place]
    assert valid_ports(braggart) == [1]


def test_ports_at_odds_go_by_their_numbers(braggart):
    braggart.write(MASTER, master(columns=2, rows=2))
    for port in (1, 3):
        write_port(braggart, port, [1], row=0)
    assert places(braggart) == [(1, 0), (1, 1)]
    assert "placed in the order of their numbers" in braggart("find", MASTER).stderr


def test_ports_are_matched_by_frame_number(braggart):
    braggart.write(MASTER, master(rows=2, frames=5))
    write_port(braggart, 0, [2, 3, 5, 6])
    write_port(braggart, 1, [1, 2], file=0)
    write_port(braggart, 1, [4, 5], file=2)
    assert numbers_seen(braggart, MASTER) == [1, 2, 2, 3, 4, 5, 5, 6]
    assert valid_ports(braggart) == [1, 2, 1, 1, 2, 1]
    assert braggart("find", MASTER).stderr.count("lacks frames") == 2


def test_lost_packets_cost_their_own_rows(braggart):
    braggart.write(MASTER, master(columns=2, frames=3))
    write_port(braggart, 0, [1, 2, 3])
    losses = {1: [0, 63], 2: [5], 3: []}
    records = (record(number, column=1, lost=lost) for number, lost in losses.items())
    braggart.write("x_d1_f0_0.raw", b"".join(records))
    assert valid_ports(braggart) == [2 - 2 / 64, 2 - 1 / 64, 2]
    assert numbers_seen(braggart, MASTER) == [1, 1, 2, 3, 3]
    assert braggart("find", MASTER).stderr.count("port d1 has lost packets") == 1


def test_rows_that_are_not_read_out_are_no_loss(braggart):
    braggart.write(MASTER, master(Number_of_rows=256))
    write_port(braggart, 0, [1], lost=range(32, 64))
    assert valid_ports(braggart) == [0.5]
    assert "warning" not in braggart("find", MASTER).stderr


def test_frame_that_no_port_has_keeps_its_image_number(braggart):
    braggart.write(MASTER, master(frames=2))
    write_port(braggart, 0, [5, 7])
    records = braggart.records(MASTER, status=3)
    assert [r["image"] for r in records] == [1, 2, 3]
    assert "holds the detector's frame number 6" in records[1]["error"]


@pytest.mark.parametrize(
    ("numbers", "seen", "warning"),
    [
        ([1, 2, 10**15 + 3], [1, 2, 3], "most frame numbers are missing"),
        ([1, 2, 3, 2], [1, 2, 3], "several frames of one number"),
        ([1, 2, 2**64 - 1], [1, 2], "hold 2 of the master file's 3 frames"),
    ],
)
def test_damaged_frame_number(braggart, numbers, seen, warning):
    braggart.write(MASTER, master(frames=3))
    write_port(braggart, 0, numbers)
    assert numbers_seen(braggart, MASTER) == seen
    assert warning in braggart("find", MASTER).stderr


def test_damaged_records_cost_only_their_port(braggart):
    braggart.write(MASTER, master(rows=2, frames=3))
    write_port(braggart, 0, [1, 9, 3])
    braggart.write("x_d1_f0_0.raw", b"".join(record(number, row=1) for number in (1, 2, 3))[:-1])
    assert valid_ports(braggart) == [2, 1, 1]


REGION = {"xmin": 0, "xmax": 1023, "ymin": 0, "ymax": 99}
REFUSED = {
    "not a JSON object": master()[:-1],
    "gives no Detector Type": b"{}",
    "of type Eiger, and only a Jungfrau": master(Detector_Type="Eiger"),
    "Dynamic Range is 32 bits": master(Dynamic_Range=32),
    "a port has 1024 x 100 pixels": master(port_rows=100),
    "Geometry has no x": master(columns="two"),
    "past the limit": master(columns=30000, rows=30000),
    "only a region of interest": master(Receiver_Roi=REGION),
    "(rx_roi)": master(Receiver_Rois=[REGION]),
    "no data file": master(),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_is_refused_with_its_cause(braggart, cause):
    assert cause in braggart("find", braggart.write(MASTER, REFUSED[cause]), status=1).stderr


def test_port_beyond_the_geometry_is_not_left_out(braggart):
    braggart.write(MASTER, master())
    write_port(braggart, 1, [1])
    assert "x_d1_f0_0.raw is of no port" in braggart("find", MASTER, status=1).stderr
