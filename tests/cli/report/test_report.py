"""The report, as a browser shows it."""

import h5py
import numpy as np
import pytest
from cbf_files import HEADER, cbf, two_spots
from crystals import CELL, simulate
from grid_files import GEOMETRY, frame_with, spots_of, write_frames


@pytest.fixture
def report(braggart, browser):
    def make(*words, status=0):
        braggart("find", *words, "-o", "report.html", status=status)
        for width in (360, 1280):
            browser.open(braggart.folder / "report.html", width)
        return browser.evaluate("report")

    return make


def topics(shown):
    return [topic for topic, _ in shown["advice"]]


def write_stack(braggart, frames):
    with h5py.File(braggart.folder / "stack.h5", "w") as file:
        file["data"] = frames
    return "stack.h5::/data", *GEOMETRY


def test_a_sweep_shows_the_figures_of_its_records(braggart, browser, report, data, device):
    words = data / "images/insulin_sweep", "--device", device
    records, shown = braggart.records(*words), report(*words)
    trends = {
        name: [entry[1] for entry in shown["trends"][name]]
        for name in ("spots", "resolution", "ice")
    }
    assert trends["spots"] == [record["spots"] for record in records]
    assert trends["resolution"] == pytest.approx([r["estimated_d_min"] for r in records], 1e-4)
    assert trends["ice"] == pytest.approx([record["ice_score"] for record in records], 1e-4)
    assert "706 spots" in browser.text("#powder")
    assert "dispersion_extended" in browser.text("#settings")
    assert browser.evaluate("document.querySelectorAll('#spots .dot').length") == 10
    assert browser.evaluate("document.querySelectorAll('#profile .mark').length") > 2
    assert all(len(view["spots"]) == view["count"] for view in shown["views"])
    assert topics(shown) == []
    assert "Hit rate" not in browser.text("main")
    assert "°" in browser.text("#spots")


def test_the_frames_can_be_chosen_and_zoomed(braggart, browser, report):
    report(*write_frames(braggart, [7, 30, 2, 9, 8]))
    assert "20%" in browser.text(".figures")
    pictures = set()
    for button, caption in enumerate(["2: 30 spots", "5: 8 spots", "3: 2 spots", "3: 2 spots"]):
        browser.evaluate(f"document.querySelectorAll('#frames button')[{button}].click()")
        assert f"Image {caption}" in browser.text("#frames")
        pictures.add(
            browser.evaluate("""new Promise((done) => setTimeout(done, 300))
                .then(() => document.querySelector('#frames canvas').toDataURL())""")
        )
    assert len(pictures) == 4
    browser.check_console()


def test_a_grid_scan_has_a_heat_map(braggart, browser, report):
    cells = spots_of(12, 6, (3, 3, 2), (9.5, 2.5, 1.4))
    shown = report(*write_frames(braggart, [*cells.flat] * 2), "--grid", "12x6x6")
    assert [chart["rows"] for chart in shown["grid"]["maps"]] == [cells.tolist()] * 2
    assert "3.00, 3.00, 3.00" in browser.text("#grid table")
    assert browser.evaluate("document.querySelectorAll('.map .centre').length") == 4


def test_an_aborted_grid_shows_its_missing_cells_and_its_quality(braggart, browser, report):
    frames = write_frames(braggart, [0, 20, 0, 0])
    shown = report(*frames, "--grid", "3x2", "--grid-step", 10, status=3)
    assert shown["grid"]["maps"][0]["rows"] == [[0, 20, 0], [0, None, None]]
    assert "15.0, 5.0" in browser.text("#grid table")
    browser.evaluate("document.querySelectorAll('#grid button')[1].click()")
    assert "quality" in browser.text("#grid .charts")
    assert "missing" in browser.text("#grid .charts")


def test_a_run_with_no_spots_says_so(braggart, browser, report):
    frames = write_frames(braggart, [0] * 4)[0]
    assert topics(report(frames, "--grid", "2x2")) == ["No spots", "No geometry"]
    assert "No crystal was found" in browser.text("#grid")


def test_ice_is_pointed_out(report, data):
    assert "Ice" in topics(report(next((data / "images/cbf").glob("DLS_I03*"))))


def test_hot_pixels_are_pointed_out_in_a_long_run(braggart, browser, report):
    frames = np.ones((900, 40, 40), np.uint16)
    frames[:, 17, 23] = 500
    frames[::3] = 1
    shown = report(*write_stack(braggart, frames), "--algorithm", "dispersion")
    assert shown["profiles"] == 300
    assert "Hot pixels: 1 pixel is strong on most of the 300 frames: (23, 17)" in browser.text(
        "#advice"
    )


def test_a_short_sweep_has_only_its_lone_pixels_called_hot(braggart, browser, report):
    pixels = two_spots()
    pixels[30, 50] = 900
    for number in range(12):
        braggart.write(f"in/x_{number + 1}.cbf", cbf(pixels, start=number / 10, width=0.1))
    report("in")
    assert "1 pixel is strong on most of the 12 frames: (50, 30)" in browser.text("#advice")


def test_a_mask_that_leaves_few_pixels_is_pointed_out(braggart, browser, report):
    shown = report(*write_frames(braggart, [0]), "--mask-rectangle", 0, 96, 0, 94)
    assert topics(shown) == ["Few valid pixels"]
    assert "--mask-rectangle" in browser.text("#advice")


def test_counting_noise_is_not_called_ice(braggart, report):
    frames = np.random.default_rng(1).poisson(0.01, (12, 96, 96)).astype(np.uint16)
    shown = report(*write_stack(braggart, frames))
    assert max(entry[1] for entry in shown["trends"]["ice"] if entry) > 1.05
    assert "Ice" not in topics(shown)


def test_noise_is_pointed_out(braggart, report):
    frames = 10 * np.random.default_rng(1).poisson(3, (2, 300, 300)).astype(np.uint16)
    assert "Noise" in topics(report(*write_stack(braggart, frames)))


def test_markup_in_names_and_headers_stays_text(braggart, browser, report):
    markup = "</script><!--<script><img src=x id=injected>&amp;"
    header = HEADER.format(start=0, width=0).replace("PILATUS test", markup)
    name = '<b id="injected">\udcff'
    braggart.write(f"{name}_1.cbf", cbf(two_spots(), header=header))
    braggart.write(f"{name}_2.cbf", cbf(two_spots())[:-900])
    assert "Lost frames" in topics(report(f"{name}_#.cbf", status=3))
    assert browser.evaluate("document.getElementById('injected')") is None
    assert markup in browser.text("header")
    for place in ("h1", "#frames", "#warnings"):
        assert name[:-1] in browser.text(place)


def test_a_long_run_is_shown_in_stretches(braggart, report):
    frames = np.ones((9001, 24, 24), np.uint16)
    frames[7777] = frame_with(1)[:24, :24]
    shown = report(*write_stack(braggart, frames))
    assert shown["trends"]["stretch"] == 8
    assert [i for i, entry in enumerate(shown["trends"]["spots"]) if entry[2]] == [7777 // 8]
    assert shown["views"][shown["roles"][0]]["frame"] == 7777


def test_frames_that_do_not_compress_still_fit(braggart, report):
    frames = np.random.default_rng(2).integers(0, 100, (3, 2500, 2500), np.uint8)
    for count, frame in enumerate(frames):
        frame[:96, :96] = frame_with(count)
    assert len(report(*write_stack(braggart, frames), "--global-threshold", 99)["views"]) == 3
    assert (braggart.folder / "report.html").stat().st_size < 10e6


def test_the_report_changes_no_other_output(braggart, device):
    words = *write_frames(braggart, [i % 40 for i in range(700)]), "--device", device
    assert braggart.spots(*words, "-o", "report.html") == braggart.spots(*words)


def test_indexed_stills_show_their_share_cells_and_predictions(braggart, browser, report):
    simulate(braggart, frames=6, oscillation=0)
    shown = report("d", "--cell", *CELL, "--grid", "3x2")
    assert "The cells of 6 lattices" in browser.text("#cells")
    assert browser.evaluate("document.querySelectorAll('#cells svg').length") == 6
    assert all(len(view["predictions"]) > view["count"] / 2 for view in shown["views"])
    assert "ndexed spots" in browser.text("#grid")


def test_an_indexed_sweep_shows_its_bravais_lattices(braggart, browser, report):
    simulate(braggart, frames=8, oscillation=0.2)
    report("d", "--index")
    assert "oP" in browser.text("body")
