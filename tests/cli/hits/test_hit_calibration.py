"""Energies of a Timepix, and a tracker's gains, masks, keys and local positions."""

import numpy as np
import pytest
from calibration_files import device_xml, energy_matrices, matrix_text
from hits_files import chunk, hit

MATRICES = energy_matrices()


def write_matrices(braggart, matrices=MATRICES, text=matrix_text):
    for letter, matrix in matrices.items():
        braggart.write(f"cal/W0044_{letter}.txt", text(matrix))


def column(rows, name):
    return [float(row[name]) for row in rows]


def table(braggart, name, header, rows):
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    return braggart.write(name, "\n".join(lines).encode())


@pytest.fixture
def lone_hits(braggart):
    x, y, tot = np.random.default_rng(3).integers((0, 0, 1), (256, 256, 1000), (200, 3)).T.tolist()
    braggart.write("x.tpx3", chunk(*(hit(x[i], y[i], 100 * i, tot[i]) for i in range(200))))
    return x, y, tot


@pytest.mark.parametrize("path", ["cal", "cal/W0044_c.txt", "device.xml"])
def test_energies_give_back_the_time_over_threshold(braggart, device, lone_hits, path):
    x, y, tot = lone_hits
    write_matrices(braggart)
    braggart.write("device.xml", device_xml(MATRICES))
    energy = np.array(
        column(braggart.clusters("x.tpx3", "--energy", path, "--device", device), "charge")
    )
    a, b, c, t = (MATRICES[letter][y, x] for letter in "abct")
    np.testing.assert_allclose(a * energy + b - c / (energy - t), tot, rtol=1e-9)
    assert (energy > t).all()


@pytest.mark.usefixtures("lone_hits")
@pytest.mark.parametrize(
    "text",
    [
        lambda matrix: matrix_text(matrix, ","),
        lambda matrix: matrix_text(matrix, ";").replace(b".", b",").replace(b"\n", b"\r\n"),
        lambda matrix: b"\xef\xbb\xbfChip H09\n\n" + matrix_text(matrix, "\t") + b"\t\t\n",
        lambda matrix: matrix_text(matrix).replace(b".", b","),
    ],
)
def test_a_calibration_reads_alike_however_it_was_saved(braggart, text):
    write_matrices(braggart)
    expected = braggart.clusters("x.tpx3", "--energy", "cal")
    write_matrices(braggart, text=text)
    assert braggart.clusters("x.tpx3", "--energy", "cal") == expected


@pytest.mark.usefixtures("lone_hits")
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"b": MATRICES["b"][:255]}, "not 256 x 255"),
        ({"a": MATRICES["a"] * 25}, "another unit"),
        ({"t": MATRICES["t"] * 1000}, "cannot be keV"),
        ({"a": MATRICES["c"], "c": MATRICES["a"]}, "mixed up"),
        ({"c": np.tile(MATRICES["c"], (2, 1))}, "a is for 1 chips, and c for 2"),
        (energy_matrices(512, 512), "--layout quad"),
    ],
)
def test_a_calibration_of_the_wrong_shape_or_unit_is_refused(braggart, changes, message):
    write_matrices(braggart, MATRICES | changes)
    result = braggart("cluster", "x.tpx3", "--energy", "cal", "-o", "c.csv", status=1)
    assert message in result.stderr
    assert braggart.files() == ["cal", "x.tpx3"]


def test_a_chip_without_a_calibration_is_refused(braggart):
    write_matrices(braggart)
    braggart.write("x.tpx3", chunk(hit(1, 1, 1), chip=1))
    assert "chip 1" in braggart("cluster", "x.tpx3", "--energy", "cal", status=1).stderr


def test_the_clocks_phase_goes_by_each_chips_own_column(braggart, device):
    braggart.write("x.tpx3", b"".join(chunk(hit(6, 9, 100), chip=chip) for chip in range(4)))
    words = "--layout", "quad", "--column-offsets", "clock-phase", "--device", device
    assert column(braggart.clusters("x.tpx3", *words), "time") == [1603] * 4


@pytest.mark.parametrize("rule", ["plain", "cms", "cms-run2"])
def test_gains_follow_their_rule_to_the_electron(braggart, device, rule):
    rng = np.random.default_rng(4)
    blocks = [(m, x, y, y + 80) for m in (95, 96) for x in range(0, 40, 2) for y in (0, 80)]
    gain, pedestal = rng.uniform((1, -20), (4, 60), (len(blocks), 2)).astype(np.float32).T
    adc = rng.integers(0, 256, len(blocks))
    rows = [
        (*block, *pair)
        for block, *pair in zip(blocks, gain.tolist(), pedestal.tolist(), strict=True)
    ]
    table(braggart, "gains.csv", "module,x,y0,y1,gain,pedestal", rows)
    hits = [(m, x, y + 41, q) for (m, x, y, _), q in zip(blocks, adc, strict=True)]
    words = table(braggart, "h.csv", "module,x,y,adc", hits), "--gains", "gains.csv"
    found = column(braggart.clusters(*words, "--gain-rule", rule, "--device", device), "charge")
    expected = (adc - pedestal.astype(float)) * gain
    if rule != "plain":
        vcal = adc.astype(np.float32) * gain - pedestal * gain
        run2 = np.where([m < 96 for m, *_ in blocks], vcal * 50 - 670, vcal * 47 - 60)
        expected = np.maximum(100, np.trunc(vcal if rule == "cms" else run2))
    assert found == expected.tolist()


@pytest.mark.parametrize(
    ("option", "content"),
    [
        ("--gains", b"x,gain,dead,noisy\n1,1,0,0\n2,,1,0\n3,1,0,0\n4,1,0,1\n"),
        ("--gains", b"Gains\r\n\r\nCol;Gain;Dead\r\n1;1,0;FALSE\r\n2;;TRUE\r\n3;1;no\r\n4;1;yes"),
        ("--mask", b"module,x,y\n7,2,0\n7,4,0\n8,1,0\n"),
        ("--mask", b"x\n2\n4\n"),
    ],
)
def test_a_bad_pixel_is_left_out_and_a_reach_links_across_it(braggart, option, content):
    table(braggart, "h.csv", "module,x,y,adc", [(7, x, 0, 10) for x in range(1, 5)])
    words = "h.csv", option, braggart.write("pixels.csv", content)
    assert column(braggart.clusters(*words), "x") == [1, 3]
    assert column(braggart.clusters(*words, "--reach", "2,1"), "x") == [2]


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("--gains", b"x,gain\n2,1\n", "no row for the hit at (1, 0)"),
        ("--gains", b"x,gain\n1,1\n1,2\n", "same pixels as an earlier row"),
        ("--gains", b"x,gain,pedestel\n1,1,0\n", "pedestel has no meaning"),
        ("--gains", b"x,gain [ADC/e]\n1,1\n", "charge per ADC count"),
        ("--gains", b"x0,x1,gain\n0,4,1\n4,9,1\n", "blocks of 4 pixels"),
        ("--geometry", b"module,pitch\n8,0.1\n", "module 7 has hits"),
        ("--geometry", b"module,pitch [inch]\n7,0.1\n", "mm, um or cm"),
    ],
)
def test_a_table_that_does_not_serve_is_refused(braggart, option, content, message):
    table(braggart, "h.csv", "module,x,y,adc", [(7, 1, 0, 10)])
    words = "h.csv", option, braggart.write("pixels.csv", content), "-o", "c.csv"
    assert message in braggart("cluster", *words, status=1).stderr
    assert "c.csv" not in braggart.files()


@pytest.mark.parametrize("noisy", [[], [(40, 12)], [(40, 12), (41, 12)]])
def test_noisy_pixels_of_a_table_can_be_written_and_masked(braggart, noisy):
    places = np.random.default_rng(6).integers(0, (60, 10), (4000, 2)).tolist()
    rows = [(event, 3, *xy) for event, place in enumerate(places) for xy in (place, *noisy)]
    table(braggart, "h.csv", "event,module,x,y", rows)
    message = braggart("cluster", "h.csv", "--write-hot-mask", "noisy.csv").stderr
    assert ("make 50%" if noisy else "noisy.csv is empty") in message
    assert [(int(row["x"]), int(row["y"])) for row in braggart.table("noisy.csv")] == noisy
    assert len(braggart.clusters("h.csv", "--mask", "noisy.csv")) == 4000


@pytest.mark.parametrize(
    ("event", "module", "is_mixed"), [(1, 0, True), (2, 0, True), (3, 0, False), (1, 1, False)]
)
def test_files_with_the_same_events_on_a_module_are_pointed_out(braggart, event, module, is_mixed):
    table(braggart, "a.csv", "event,module,x,y", [(1, 0, 1, 1), (3, 0, 1, 1)])
    table(braggart, "b.csv", "event,module,x,y", [(event, module, 2, 1)])
    assert ("same events" in braggart("cluster", "a.csv", "b.csv").stderr) == is_mixed


def test_local_positions_follow_each_modules_pitch_and_origin(braggart, device):
    table(braggart, "h.csv", "module,x,y", [(1, 2, 4), (1, 3, 5), (2, 0, 0)])
    table(braggart, "g.csv", "module,pitch_x [um],pitch_y,origin_x", [(1, 50, 0.2, -4)])
    words = "--geometry", "g.csv", "--pitch", 2, "--origin", 10, 20, "--device", device
    rows = braggart.clusters("h.csv", *words)
    assert column(rows, "xy_covariance") == [0.25, 0]
    assert column(rows, "local_x") == pytest.approx([-3.85, 11])
    assert column(rows, "local_y") == pytest.approx([1, 21])
    assert column(rows, "local_y_variance") == pytest.approx([0.04 * (0.25 + 1 / 12), 4 / 12])
    assert column(rows, "local_xy_covariance") == pytest.approx([0.0025, 0])


def test_strips_have_no_y_and_a_key_has_several_columns(braggart, device):
    rows = [(1, 2, 10), (1, 2, 11), (2, 1, 11), (1, 2, 13)]
    table(braggart, "h.csv", "layer,ladder,strip", rows)
    found = braggart.clusters("h.csv", "--columns", "module=layer+ladder", "--device", device)
    assert [(row["module"], row["x"], row["y"]) for row in found] == [
        ("1000000002", "10.5", "0"),
        ("2000000001", "11", "0"),
        ("1000000002", "13", "0"),
    ]


def test_files_of_acts_keep_their_event_numbers(braggart):
    for event in (3, 17):
        header = "geometry_id,channel0,channel1,value"
        table(braggart, f"in/event{event:09}-cells.csv", header, [(5, 1, 1, 0.5)])
    assert column(braggart.clusters("in"), "event") == [3, 17]


def test_a_reach_joins_the_clusters_of_a_real_test_beam(braggart, data):
    words = data / "hits/fei4_plane0.csv.gz", "--reach", "1,2", "--window", 4
    assert len(braggart.clusters(*words)) == 7796
