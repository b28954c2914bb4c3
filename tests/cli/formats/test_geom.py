"""CrystFEL's geometry files and lists of events."""

import csv

import h5py
import numpy as np
import pytest
from cbf_files import cbf
from geom_files import HEAD, events, modules, panel, slab, sums, write_h5
from hdf5_files import packed
from pytest import approx


@pytest.fixture
def run(braggart):
    """Writes a .geom and the arrays of x.h5, and gives the words that read them."""

    def write(geom, **arrays):
        braggart.write("x.geom", geom.encode())
        return [
            write_h5(braggart.folder / "x.h5", **({"data": events(3)} | arrays)),
            "-g",
            "x.geom",
        ]

    return write


def valid(braggart, *words, status=0):
    return [record.get("valid_pixels") for record in braggart.records(*words, status=status)]


def test_events_are_stills_with_their_names(braggart, run, device):
    words = [*run(slab()), "--device", device]
    rows = braggart.spots(*words)
    assert [int(row["intensity"]) for row in rows] == sums(0, 1, 2)
    assert [(row["panel"], float(row["x"]), float(row["y"])) for row in rows[:2]] == [
        ("0", 21.5, 11.5),
        ("1", 31.5, 19.5),
    ]
    radius = 0.1 * np.hypot(21.5 - 24, 11.5 + 4)
    assert float(rows[0]["d"]) == approx(0.5 / np.sin(np.arctan(radius / 100) / 2), abs=1e-3)
    records = braggart.records(*words)
    assert [(record["event"], record["image"]) for record in records] == [
        (f"//{i}", i + 1) for i in range(3)
    ]


LAYOUTS = {
    "modules on an axis": (modules(), lambda data: {"data": data.reshape(3, 2, 32, 48)}),
    "modules before events": (
        modules("dim1 = %\n").replace("/dim1 =", "/dim0 ="),
        lambda data: {"data": data.reshape(3, 2, 32, 48).swapaxes(0, 1)},
    ),
    "events last": (
        slab("dim0 = ss\ndim1 = fs\ndim2 = %\n"),
        lambda data: {"data": np.moveaxis(data, 0, 2)},
    ),
    "a data set for each panel": (
        HEAD + panel("a", data="/a") + panel("b", 0, (-24, -36), data="/b"),
        lambda data: {"a": data[:, :32], "b": data[:, 32:]},
    ),
    "panels of two types and widths": (
        HEAD + panel("a", data="/a") + panel("b", 0, (-24, -36), data="/b"),
        lambda data: {"a": data[:, :32], "b": np.pad(data[:, 32:], [(0, 0), (0, 0), (0, 5)]) * 1.0},
    ),
    "a group for each event": (
        slab().replace("/data", "/%/pixels").replace("dim0 = %\ndim1 = ss\ndim2 = fs\n", ""),
        lambda data: {f"{tag}/pixels": data[i] for i, tag in enumerate(["t10", "t11", "t9"])},
    ),
    "big-endian floats": (slab(), lambda data: {"data": data.astype(">f8")}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_spots_and_hands_them_on(braggart, run, layout):
    def places(*words):
        names = ["panel", "x", "y", "intensity", "d"]
        return [[float(row[name]) for name in names] for row in braggart.spots(*words)]

    expected = places(*run(slab()))
    geom, arrays = LAYOUTS[layout]
    assert places(*run(geom, **arrays(events(3))), "-o", "linked.cxi") == expected
    assert places("linked.cxi", "-g", "linked.geom") == expected
    with h5py.File(braggart.folder / "linked.cxi") as file:
        np.testing.assert_array_equal(file["entry_1/data_1/data"][:, :, :48], events(3))


def test_energy_distance_and_shift_come_with_each_event(braggart, run):
    head = "photon_energy = /e keV\nclen = /z\ndetector_shift_y = /y\ncoffset = 0.5\n"
    words = run(slab(head), e=[12.39842, 6.19921, 0], z=[[-400], [-300], [-400]], y=0.001)
    first, second = (braggart.info(*words, "--images", image) for image in (1, 2))
    assert (first["wavelength_A"], second["wavelength_A"]) == approx((1, 2))
    assert second["panels"][0]["origin_mm"] == approx([2.4, 1.4, -200])
    assert "/e (x.geom, line 10) is 0" in braggart.records(*words, status=3)[2]["error"]
    assert valid(braggart, *words, "--wavelength", 1) == [64 * 48] * 3
    assert braggart.info(*words, "--distance", 70)["panels"][1]["origin_mm"][2] == approx(-70)


@pytest.mark.parametrize(
    ("line", "wavelength"),
    [
        ("wavelength = 1.3e-10 m", 1.3),
        ("electron_voltage = 200 kV", 0.025079),
        ("photon_energy = 6.19921keV", 2),
    ],
)
def test_the_wavelength_has_several_forms(braggart, run, line, wavelength):
    assert braggart.info(*run(slab(line + "\n")))["wavelength_A"] == approx(wavelength, rel=1e-4)


def test_options_supply_what_the_file_lacks(braggart, run):
    words = run(slab().replace("photon_energy", ";").replace("clen", ";").replace("adu_", ";"))
    assert "--wavelength" in braggart("find", *words, status=1).stderr
    assert "--distance" in braggart("find", *words, "--wavelength", 1, status=1).stderr
    assert braggart.intensities(*words, "--wavelength", 1, "--distance", 100) == sums(0, 1, 2)


def test_panels_have_their_own_pixel_size_and_gain(braggart, run, device):
    data = np.random.default_rng(1).poisson(3, (1, 64, 48)) + 5 * (events(1) > 1) * 20
    alike = braggart.spots(*run(slab(), data=data.astype(np.int32)))
    data[:, 32:] *= 30
    words = run(slab(b={"adu_per_photon": 30, "res": 5000}), data=data.astype(np.int32))
    rows = braggart.spots(*words, "--device", device)
    assert [float(row["intensity"]) for row in rows] == approx(
        [float(alike[0]["intensity"]), 30 * float(alike[1]["intensity"])]
    )
    assert float(rows[1]["d"]) == approx(float(alike[1]["d"]) / 2, rel=1e-3)


REGION = "bad/min_fs = 2\nbad/max_fs = 4\nbad/min_ss = 40\nbad/max_ss = 41\nbad/panel = b\n"
MASKED = {
    "a region": (slab(tail=REGION), 6),
    "a region in the laboratory": (
        slab(tail="badx/min_x = -3\nbadx/max_x = 3\nbadx/min_y = -6\nbadx/max_y = 6\n"),
        5 * 3,
    ),
    "edges": (slab(b={"mask_edge_pixels": 2}), 32 * 48 - 28 * 44),
    "a whole panel": (slab(a={"no_index": "true"}), 32 * 48),
    "nothing, though a pixel is negative": (slab(), 0),
    "below a fraction": (slab("flag_lessthan = -0.5\n"), 1),
    "above, where flags add up": (slab("flag_morethan = 60\nflag_morethan = 1e12\n"), 9),
    "equal": (slab("flag_equal = 50\nflag_equal = -7\n"), 10),
    "many equal": (slab("".join(f"flag_equal = {n}\n" for n in range(46, 56))), 9),
    "the flags of one panel": (slab(b={"flag_morethan": 20}), 9),
}


@pytest.mark.parametrize("dtype", [np.int16, np.float32])
@pytest.mark.parametrize("rule", MASKED)
def test_what_is_masked(braggart, run, rule, dtype):
    geom, masked = MASKED[rule]
    data = events(1, dtype)
    data[0, 0, 0] = -7
    (record,) = braggart.records(*run(geom, data=data), "--algorithm", "adaptive", "-o", "o.cxi")
    assert (record["valid_pixels"], record["saturated_pixels"]) == (64 * 48 - masked, 0)
    assert valid(braggart, "o.cxi", "-g", "o.geom") == [64 * 48 - masked]


def test_masks_for_each_event_for_a_file_and_in_another_file(braggart, run, device):
    own = np.zeros((3, 64, 48), np.uint16)
    own[1, 10:13, 20:23] = 0x12
    own[2, 0, :5] = [1, 2, 4, 8, 16]
    good = np.ones((64, 48), np.uint8)
    good[63, :2] = 0
    (braggart.folder / "sub").mkdir()
    write_h5(braggart.folder / "sub/m.h5", m=good[::-1])
    head = "mask = /own\nmask_bad = 0x0A\nmask1_data = /good\nmask1_goodbits = 1\n"
    head += "mask7_file = m.h5\nmask7_data = /m\nmask7_goodbits = 1\n"
    run("", own=own, good=good)
    words = ["x.h5", "-g", braggart.write("sub/x.geom", slab(head).encode()), "--device", device]
    expected = [64 * 48 - 4 - masked for masked in (0, 9, 1)]
    assert valid(braggart, *words, "-o", "o.cxi") == expected
    assert braggart.intensities(*words) == [900, 450, 450, 918, 450]
    assert valid(braggart, "o.cxi", "-g", "o.geom") == expected


@pytest.mark.parametrize("shape", [(3, 2, 32, 48), (3, 64, 48)])
def test_a_missing_module_costs_only_itself(braggart, run, shape):
    words = run(modules() if len(shape) == 4 else slab())
    layout = h5py.VirtualLayout(shape, np.int16)
    for i, part in enumerate(np.split(events(3), 2, axis=1)):
        source = h5py.VirtualSource(write_h5(braggart.folder / f"m{i}.h5", d=part), "d", part.shape)
        layout[:, i if len(shape) == 4 else slice(32 * i, 32 * i + 32)] = source
    with h5py.File(braggart.folder / "x.h5", "w") as file:
        file.create_virtual_dataset("data", layout)
    assert braggart.intensities(*words) == sums(0, 1, 2)
    (braggart.folder / "m0.h5").unlink()
    assert braggart.intensities(*words) == [450] * 3
    assert valid(braggart, *words) == [32 * 48] * 3
    assert "no data for a module, which is masked in them: m0.h5" in braggart("find", *words).stderr
    (braggart.folder / "m1.h5").unlink()
    braggart("find", *words, status=1)


def test_a_list_keeps_its_order_and_a_missing_event_costs_only_itself(braggart, run):
    run(slab())
    write_h5(braggart.folder / "with space.h5", data=events(2))
    lines = ["x.h5 //2", "with space.h5", "x.h5 //3", "gone.h5 //0", "gone.h5", "x.h5 //0"]
    words = [braggart.write("x.lst", "\n".join(lines).encode()), "-g", "x.geom"]
    records = braggart.records(*words, status=3)
    assert ["error" in record for record in records] == [0, 0, 0, 1, 1, 1, 0]
    assert "only 3 events" in records[3]["error"]
    assert braggart.intensities(*words, status=3) == sums(2, 0, 1, 0)
    assert "x.h5 //3" in braggart("find", *words, status=3).stderr
    braggart.write("bad.lst", b"x.h5\nx.h5 //two\n")
    assert "line 2" in braggart("find", "bad.lst", "-g", "x.geom", status=1).stderr


def test_files_as_other_editors_save_them(braggart, run):
    run(slab())
    for name, text in [
        ("x.geom", slab().upper().replace("/DATA", "/data")),
        ("x.lst", "x.h5 //1\n"),
    ]:
        spoilt = text.replace(" ", "\t").replace("\n", " \r\n\r\n")
        braggart.write(name, b"\xef\xbb\xbf" + spoilt.encode() + b"; 75 \xb5m\r\n")
    assert braggart.intensities("x.lst", "-g", "x.geom") == sums(1)


def test_other_formats_take_a_geom_and_lists(braggart):
    names = [braggart.write(f"x_{i}.cbf", cbf(events(3, np.int32)[i])) for i in (2, 1)]
    braggart.write("x.lst", "\n".join(names).encode())
    words = ["x.lst", "-g", braggart.write("x.geom", slab().encode())]
    assert braggart.intensities("x.lst") == braggart.intensities(*words) == sums(2, 1)
    assert [panel["name"] for panel in braggart.info(*words)["panels"]] == ["a", "b"]


def test_compressed_floats_are_read(braggart, run, device):
    words = [*run(slab()), "--device", device]
    with h5py.File(braggart.folder / "x.h5", "w") as file:
        packed(file, "data", events(3, np.float32) / 4)
    assert [float(row["intensity"]) for row in braggart.spots(*words)] == [
        n / 4 for n in sums(0, 1, 2)
    ]


def line_of(geom, text):
    return 1 + geom[: geom.index(text)].count("\n")


@pytest.mark.parametrize(
    ("geom", "at", "cause"),
    [
        (slab(b={"corner_x": None}), "b/", "panel b has no corner_x"),
        (slab(b={"max_ss": 64}), "b/", "outside the array of 48 x 64"),
        (slab(b={"min_ss": 31}), "b/", "shares pixels with panel a"),
        (slab(b={"fs": "0.5q"}), "b/fs", "not a direction"),
        (slab(b={"fs": "y"}), "b/", "right angle"),
        (slab(b={"res": "1,5"}), "b/res", "not a number"),
        (slab(b={"dim1": "fs", "dim2": "ss"}), "b/", "a later one that is fs"),
        (slab("wavelength = 1.3\n"), "wavelength", "the unit A or m"),
        (slab("clen = 10 cm\n"), "clen = 10", "the unit m or mm"),
        (slab("clen = 100\n"), "clen = 100", "in metres unless it says mm"),
        (slab("nonsense\n"), "nonsense", "key = value"),
        (slab("dim3 = 0\n"), "a/", "dims for 4 axes, and /data has 3"),
        (slab("mask_file = no.h5\nmask = /m\nmask_bad = 1\n"), "a/", "no.h5"),
        (slab(tail=REGION.replace("= b", "= a")), "bad/", "outside panel a"),
        (slab(tail=REGION.replace("bad/panel", ";")), "bad/", "names no panel"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_an_error_names_its_line(braggart, run, geom, at, cause):
    result = braggart("find", *run(geom), status=1)
    assert f"x.geom, line {line_of(geom, at)}: " in result.stderr
    assert cause in result.stderr


def test_idle_lines_get_a_warning(braggart, run):
    geom = slab("colour = red\nrigid_group_q = a,b\n", tail="res = 1\n")
    warnings = braggart("find", *run(geom)).stderr
    assert f"line {line_of(geom, 'colour')}: the key colour is not known" in warnings
    assert "a default after the last panel" in warnings
    assert "rigid" not in warnings


def test_values_as_crystfel_lets_them_be_written(braggart, run):
    head = "coffset = 0.001 m\nflag_morethan = inf\nflag_lessthan = -inf\nphoton_energy = /e\n"
    facts = braggart.info(*run(slab(head, a={"corner_x": "-24.0,"}), e=[b"6199.21"] * 3))
    assert (facts["distance_mm"], facts["wavelength_A"]) == approx((101, 2))


@pytest.mark.parametrize("line", ["photon_energy = 12.4", "res = 75"])
def test_a_slip_of_the_unit_gets_a_warning(braggart, run, line):
    assert "Check its unit" in braggart("find", *run(slab(line + "\n"))).stderr


def test_an_event_whose_distance_makes_no_sense_costs_only_itself(braggart, run):
    words = run(slab("clen = /z\n"), z=[np.nan, 0.1, 80])
    first, second, third = braggart.records(*words, status=3)
    assert "is nan" in first["error"]
    assert "check the units in x.geom" in second["error"]
    assert third["valid_pixels"] == 64 * 48
    assert braggart.info(*words)["distance_mm"] == approx(80)


def test_a_data_file_that_is_missing_is_reported(braggart, run):
    lost = h5py.ExternalLink("lost.h5", "/data")
    words = run(slab("data = /all/%\n"), **{"all/a": events(2), "all/b": lost, "all/c": events(1)})
    assert valid(braggart, *words, status=3) == [64 * 48, 64 * 48, None, 64 * 48]


def test_index_pairs_panels_by_their_pixels_and_looks_paths_up(braggart, run):
    def resolutions(*words):
        return [float(row["d"]) for row in braggart.spots(*words)]

    def indexed():
        result = braggart("index", "x_spots.h5", "-g", "x.geom", "-o", "again.csv")
        with (braggart.folder / "again.csv").open() as file:
            return [float(row["d"]) for row in csv.DictReader(file)], result.stderr

    z = [70, 80, 90]
    right = resolutions(*run(slab("clen = /z\n"), z=z))
    stored = resolutions(*run(slab(), z=z), "-o", "x_spots.h5")
    run(HEAD + "clen = /z\n" + panel("b", 32, (-24, -36)) + panel("a"), z=z)
    assert indexed()[0] == right != stored
    (braggart.folder / "x.h5").unlink()
    found, warnings = indexed()
    assert found == stored
    assert "x.h5 is gone" in warnings
