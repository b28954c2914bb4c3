"""Neutron events, triggers, images, spectra, and what `info` and the report say of hits."""

import h5py
import numpy as np
import pytest
import tifffile
from hits_files import chunk, hit, trigger


@pytest.fixture
def tantalum(data):
    return data / "hits/lanl_tantalum.tpx3"


def stored(braggart, name, table="clusters"):
    with h5py.File(braggart.folder / name) as file:
        node = file[table]
        return node[:] if isinstance(node, h5py.Dataset) else {k: v[:] for k, v in node.items()}


def pulses(braggart):
    """Ten pulses 1 ms apart, each with one cluster on each of two chips."""
    content = b""
    for pulse in range(10):
        start = 40_000 * (pulse + 1)
        late = start + 1000 * (pulse + 1)
        first = trigger(start, count=pulse), hit(3, 4, late, tot=1), hit(4, 4, late + 2, tot=3)
        content += chunk(*first) + chunk(hit(pulse, 200, late), chip=2)
    return braggart.write("x.tpx3", content)


def hot_pixel(braggart):
    places = [(69, 248) if i % 2 else (i % 250, i // 250) for i in range(4000)]
    return braggart.write("hot.tpx3", chunk(*(hit(*xy, 99 * i) for i, xy in enumerate(places))))


def test_photons_become_neutron_events(braggart, tantalum, device):
    braggart("cluster", tantalum, "--min-size", 2, "-o", "photons.h5", "--device", device)
    words = "photons.h5", "--radius", 7.5, "--device", device
    braggart("cluster", *words, "--window", 3200, "-o", "events.h5", "--labels", "labels.npy")
    photons, events = stored(braggart, "photons.h5"), stored(braggart, "events.h5")
    assert (len(photons["x"]), len(events["x"])) == (99_952, 56_247)
    labels = np.load(braggart.folder / "labels.npy")
    weights = np.bincount(labels, photons["charge"])
    np.testing.assert_allclose(
        events["x"], np.bincount(labels, photons["charge"] * photons["x"]) / weights
    )
    starts = photons["time"] == events["time"][labels]
    for name in ("time_of_flight", "trigger"):
        np.testing.assert_array_equal(events[name][labels[starts]], photons[name][starts])
    assert braggart.clusters(*words, "--window", "5us", "--batch", 999) == braggart.clusters(
        *words, "--window", 3200
    )


def test_a_table_of_format_version_1_is_still_read(braggart):
    names = "event module x y size charge peak_charge time peak_time time_of_flight"
    names += " x_variance y_variance x0 x1 y0 y1"
    braggart("cluster", pulses(braggart), "-o", "new.h5")
    with (
        h5py.File(braggart.folder / "new.h5") as new,
        h5py.File(braggart.folder / "old.h5", "w") as old,
    ):
        old.attrs["format_version"] = 1
        for name in names.split():
            new.copy(f"clusters/{name}", old.require_group("clusters"))
    old, new = (
        braggart.clusters(f"{age}.h5", "--radius", 3, "--window", 10**9) for age in ("old", "new")
    )
    assert len(old) == 2
    assert [row | {"trigger": 0} for row in old] == [row | {"trigger": 0} for row in new]


@pytest.mark.parametrize("name", ["c.h5", "c.csv"])
def test_the_clusters_of_two_files_are_not_mixed(braggart, name):
    braggart("cluster", pulses(braggart), "-o", name)
    other = braggart.write(f"other_{name}", (braggart.folder / name).read_bytes())
    rows = braggart.clusters(name, other, "--radius", 3, "--window", 100)
    assert [row["event"] for row in rows] == ["0"] * 20 + ["1"] * 20
    assert braggart.info(name)["clusters"] == 20


def test_a_timepixs_hits_keep_their_window_in_a_table(braggart):
    for name in ("hits.h5", "hits.csv"):
        braggart("cluster", pulses(braggart), "--hits", name)
    assert len(braggart.clusters("hits.h5")) == braggart.info("hits.h5")["clusters"] == 20
    assert "link at any distance in time" in braggart("cluster", "hits.csv").stderr


def test_clusters_have_their_pulse_and_mean_time(braggart, device):
    rows = braggart.clusters(pulses(braggart), "--device", device)[::2]
    assert [int(row["trigger"]) for row in rows] == list(range(10))
    assert {float(row["mean_time"]) - int(row["time"]) for row in rows} == {0.75 * 32}


@pytest.mark.parametrize("batch", [1, 0])
def test_the_triggers_of_both_inputs_are_stored(braggart, device, batch):
    edges = [(0xF, 100), (0xA, 150), (0xE, 170), (0xB, 180), (0xF, 200)]
    words = [trigger(clock, kind=kind, count=i) for i, (kind, clock) in enumerate(edges)]
    braggart.write("x.tpx3", chunk(hit(1, 1, 90), *words, hit(1, 1, 300)) + chunk(*words, chip=1))
    braggart("cluster", "x.tpx3", "-o", "c.h5", "--device", device, "--batch", batch)
    table = stored(braggart, "c.h5", "triggers")
    assert table["time"].tolist() == [16 * clock for _, clock in edges]
    assert table["input"].tolist() == [1, 1, 2, 2, 1]
    assert table["is_rising"].tolist() == [1, 0, 1, 0, 1]
    assert table["number"].tolist() == [0, 0, 0, 0, 1]
    assert stored(braggart, "c.h5")["trigger"].tolist() == [-1, 1]


@pytest.mark.parametrize("subpixels", [1, 3])
def test_an_image_is_the_histogram_of_the_centroids(braggart, tantalum, device, subpixels):
    outputs = "-o", "c.h5", "-o", "image.tif", "--subpixels", subpixels
    braggart("cluster", tantalum, *outputs, "--device", device)
    table = stored(braggart, "c.h5")
    expected = np.zeros((256 * subpixels,) * 2, np.uint32)
    np.add.at(expected, tuple(((table[axis] + 0.5) * subpixels).astype(int) for axis in "yx"), 1)
    image = tifffile.imread(braggart.folder / "image.tif")
    assert image.sum() == 107_850
    np.testing.assert_array_equal(image, expected, strict=True)


@pytest.mark.parametrize(
    ("words", "edges"),
    [
        ("", np.linspace(0, 5.001e7, 1001)),
        ("--tof-bins 37 --tof-range 1ms:20ms", np.linspace(1e6, 2e7, 38)),
        ("--tof-bins 50 --tof-range 10us: --tof-log", np.geomspace(1e4, 5.001e7, 51)),
    ],
)
def test_a_spectrum_is_numpys_histogram(braggart, tantalum, device, words, edges):
    outputs = "-o", "c.h5", "--spectrum", "tof.csv"
    braggart("cluster", tantalum, *outputs, *words.split(), "--device", device)
    starts, ends, counts = np.loadtxt(braggart.folder / "tof.csv", delimiter=",", skiprows=1).T
    np.testing.assert_allclose([*starts, ends[-1]], edges)
    flights = stored(braggart, "c.h5")["time_of_flight"]
    np.testing.assert_array_equal(counts, np.histogram(flights, [*starts, ends[-1]])[0])
    assert counts.sum() > 10_000


def test_a_stack_is_one_file_or_many_and_keeps_each_chips_place(braggart):
    words = "cluster", pulses(braggart), "--tof-bins", 4, "--tof-range", "0ms:0.4ms"
    braggart(*words, "--stack", "all.tif", "-o", "image.tif")
    braggart(*words, "--stack", "x_##.tif")
    stack = tifffile.imread(braggart.folder / "all.tif")
    assert stack.shape == (4, 768, 256)
    assert stack[:, 4, 4].tolist() == [3, 4, 3, 0]
    assert stack[1, 712].nonzero()[0].tolist() == [3, 4, 5, 6]
    assert np.array_equal(stack.sum(axis=0), tifffile.imread(braggart.folder / "image.tif"))
    for page, image in enumerate(stack):
        assert np.array_equal(tifffile.imread(braggart.folder / f"x_{page:02}.tif"), image)
    spectrum = "shutter_time,counts\n0,6\n0.0001,8\n0.0002,6\n0.0003,0\n"
    for name in ("all_Spectra.txt", "x_Spectra.txt"):
        assert (braggart.folder / name).read_text() == spectrum
    shorter = braggart("cluster", "x.tpx3", "--tof-bins", 2, "--stack", "x_##.tif", status=2)
    assert "x_02.tif is left from a longer stack" in shorter.stderr


def test_a_table_of_clusters_knows_its_sensor_and_its_period(braggart):
    outputs = ("--tof-bins", 8, "--stack")
    braggart("cluster", pulses(braggart), "-o", "c.h5", *outputs, "a.tif")
    braggart("cluster", "c.h5", "--radius", 0, "--window", 0, *outputs, "b.tif")
    first, second = (tifffile.imread(braggart.folder / name) for name in ("a.tif", "b.tif"))
    assert first.sum() == 20
    assert np.array_equal(first, second)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("quiet.tpx3 --spectrum s.csv", "trigger"),
        ("hits.csv --spectrum s.csv", "times of flight"),
        ("x.tpx3 --stack s.tif --tof-bins 100000 --subpixels 16", "GB"),
        ("x.tpx3 --spectrum s.csv --tof-log", "starts above 0"),
        ("x.tpx3 --spectrum s.csv --tof-range 2ms:1ms", "--tof-range"),
        ("x.tpx3 --spectrum s.png", "must end in .csv or .txt"),
    ],
)
def test_a_histogram_that_cannot_be_made_is_refused_before_any_work(braggart, words, message):
    pulses(braggart)
    braggart.write("quiet.tpx3", chunk(hit(1, 1, 1)))
    braggart.write("hits.csv", b"x,y\n1,1\n")
    assert message in braggart("cluster", *words.split(), "-o", "c.csv", status=2).stderr
    assert braggart.files() == ["hits.csv", "quiet.tpx3", "x.tpx3"]


def test_info_describes_a_file_of_hits(braggart):
    facts = braggart.info(pulses(braggart))
    assert facts["hits_by_chip"] == [{"chip": 0, "hits": 20}, {"chip": 2, "hits": 10}]
    assert facts["triggers"] == [{"edge": "rise1", "count": 10, "rate_hz": pytest.approx(1000)}]
    assert facts["span_s"] == pytest.approx(9.225e-3)
    assert facts["hit_rate_hz"] == pytest.approx(30 / 9.225e-3)
    hottest = braggart.info(hot_pixel(braggart))["hottest_pixels"][0]
    assert (hottest["x"], hottest["y"]) == (69, 248)


def test_the_report_on_hits_has_its_charts_and_advice(braggart, browser, tantalum):
    braggart("cluster", tantalum, "-o", "report.html")
    for width in (360, 1280):
        browser.open(braggart.folder / "report.html", width)
    assert "107,850" in browser.text(".figures")
    for chart in ("sizes", "charges", "flights", "rate"):
        assert browser.evaluate(f"document.querySelectorAll('#{chart} svg').length") == 1
    sizes = browser.evaluate("report.sizes")
    assert sum(sizes["counts"]) + sizes["beyond"] == 107_850
    braggart("cluster", hot_pixel(braggart), "-o", "report.html")
    browser.open(braggart.folder / "report.html")
    assert "(69, 248)" in browser.text("#advice")
    assert "No triggers" in browser.text("#advice")


@pytest.mark.parametrize("rows", [b"", b"7,1,1\n7,2,1\n"])
def test_the_report_on_a_table_keeps_its_name_as_text(braggart, browser, rows):
    name = braggart.write("<img src=x id=injected>.csv", b"module,x,y\n" + rows)
    braggart("cluster", name, "-o", "report.html")
    browser.open(braggart.folder / "report.html")
    assert browser.text("h1") == name
    assert "need triggers" in browser.text("#flights")
