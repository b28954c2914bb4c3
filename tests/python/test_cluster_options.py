"""The options of `braggart cluster` in pairs, on the command line and in Python."""

import itertools
import random
import re
import struct
import warnings

import braggart
import numpy as np
import pytest

#: Each option's value on the command line, and the keywords that mean the same.
COMMON = {
    "--connectivity": ("4", {"connectivity": 4}),
    "--radius": ("2.5", {"radius": 2.5}),
    "--reach": ("1,2", {"reach": (1, 2)}),
    "--mask": ("mask.csv", {"mask": "mask.csv"}),
    "--pitch": ("0.1,0.2", {"pitch": (0.1, 0.2)}),
    "--geometry": ("modules.csv", {"geometry": "modules.csv"}),
    "--window": ("40", {"window": 40}),
    "--min-size": ("2", {"min_size": 2}),
    "--max-size": ("0:1=4", {"cuts": [{"modules": (0, 1), "max_size": 4}]}),
    "--min-charge": ("9", {"min_charge": 9}),
    "--max-charge": ("30", {"max_charge": 30}),
    "--charge-above": ("1:=18", {"cuts": [{"modules": (1, None), "charge_above": 18}]}),
    "--invalid-module": ("2", {"invalid_module": 2}),
}
OPTIONS = {
    "h.csv": COMMON
    | {
        "--duplicates": ("drop", {"duplicates": "drop"}),
        "--columns": ("charge=other", {"columns": {"charge": "other"}}),
        "--time-scale": ("2", {"time_scale": 2}),
        "--gains": ("gains.csv", {"gains": "gains.csv"}),
    },
    "x.tpx3": COMMON
    | {
        "--layout": ("quad", {"layout": "quad"}),
        "--trigger": ("rise2", {"trigger": "rise2"}),
        "--max-delay": ("1s", {"max_delay": 640_000_000}),
        "--column-offsets": ("clock-phase", {"column_offsets": "clock-phase"}),
        "--time-walk": ("walk.csv", {"time_walk": "walk.csv"}),
    },
}
WRONG_USAGE = [
    {"--window", "--duplicates"},
    *map(set, itertools.combinations(["--connectivity", "--radius", "--reach"], 2)),
    {"--layout", "--invalid-module"},
    {"--layout", "--charge-above"},
]
OUTPUTS = {"--output", "--labels", "--hits", "--write-hot-mask", "--spectrum", "--stack"}
#: These have tests of their own, in test_hit_histograms.py and test_hit_calibration.py.
ELSEWHERE = {"--subpixels", "--image-size", "--tof-bins", "--tof-range", "--tof-log"}
ELSEWHERE |= {"--energy", "--gain-rule", "--origin"}
RUNNING = {"--device", "--threads", "--batch"}


def hit_word(x, y, clock, tot):
    address = (x // 2) << 9 | (y // 4) << 3 | (x % 2) << 2 | y % 4
    return 0xB << 60 | address << 44 | (clock % 16384) << 30 | tot << 20 | clock >> 14


@pytest.fixture
def inputs(program, monkeypatch):
    """Bursts of hits in the corners of three chips, as a table and as packets."""
    rng = random.Random(1)
    table, packets = ["event,module,x,y,time,charge,other"], b""
    for burst in range(120):
        start, chip = 200_000 * burst, burst % 3
        words = [0x6F << 56 | start << 12, 0x6E << 56 | (start + 1) << 12]
        for _ in range(9):
            x, y, step, tot, other = (rng.randrange(1, top) for top in (6, 6, 8, 12, 12))
            table.append(f"{burst},{chip},{x},{y},{10 * step},{tot},{other}")
            words.append(hit_word(x, y, start + 10 + step, tot))
        if burst == 60:  # two hits that come 0.3 s late
            words += [hit_word(9, 9, 50, 9), hit_word(9, 10, 50, 11)]
        packets += b"TPX3" + struct.pack(f"<BxH{len(words)}Q", chip, 8 * len(words), *words)
    program.write("h.csv", "\n".join(table).encode())
    program.write("x.tpx3", packets)
    program.write("mask.csv", b"chip,x,y\n0,2,2\n1,3,3\n")
    program.write("gains.csv", b"module,gain,pedestal\n0,2,0\n1,1.5,1\n2,1,0.5\n")
    program.write("modules.csv", b"module,pitch\n0,0.05\n1,0.06\n2,0.07\n")
    program.write("walk.csv", b"tot,ticks\n1,30\n11,0\n")
    monkeypatch.chdir(program.folder)


def from_python(name, options):
    keywords = {}
    for option in options:
        given = OPTIONS[name][option][1]
        keywords |= given | {"cuts": keywords.get("cuts", []) + given.get("cuts", [])}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", braggart.DataWarning)
        return braggart.cluster_files(name, **keywords)


def from_program(program, name, options):
    words = [word for option in options for word in (option, OPTIONS[name][option][0])]
    loses_late_hits = name == "x.tpx3" and "--max-delay" not in options
    return program.clusters(name, *words, status=3 if loses_late_hits else 0)


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("name", OPTIONS)
def test_each_option_of_a_pair_has_its_effect_and_python_agrees(program, name):
    alone = {option: from_program(program, name, [option]) for option in OPTIONS[name]}
    for pair in itertools.combinations(OPTIONS[name], 2):
        if set(pair) in WRONG_USAGE:
            words = [word for option in pair for word in (option, OPTIONS[name][option][0])]
            program("cluster", name, *words, status=2)
            with pytest.raises(braggart.SettingError):
                from_python(name, pair)
            continue
        rows = from_program(program, name, pair)
        assert rows, pair
        covers_all = set(pair) == {"--pitch", "--geometry"}
        assert covers_all or all(rows != alone[option] for option in pair), pair
        for column, values in from_python(name, pair).items():
            expected = [float(row[column] or "nan") for row in rows]
            np.testing.assert_array_equal(values, expected, err_msg=f"{pair}: {column}")


@pytest.mark.usefixtures("inputs")
def test_cuts_on_the_same_modules_all_hold_in_any_order(program):
    cuts = [("--min-size", 2), ("--max-size", 4), ("--min-size", 3), ("--max-charge", 25)]
    rows = program.clusters("h.csv")
    kept = [row for row in rows if 3 <= int(row["size"]) <= 4 and int(row["charge"]) <= 25]
    assert 0 < len(kept) < len(rows)
    for order in itertools.permutations(cuts):
        assert program.clusters("h.csv", *itertools.chain(*order)) == kept


@pytest.mark.usefixtures("inputs")
def test_a_gap_has_its_effect_with_every_other_option(program):
    for option in OPTIONS["x.tpx3"].keys() - {"--layout", "--invalid-module", "--charge-above"}:
        value, keywords = OPTIONS["x.tpx3"][option]
        status = 0 if option == "--max-delay" else 3
        words = "--layout", "quad", "--gap", 3, option, value
        x0 = [int(row["x0"]) for row in program.clusters("x.tpx3", *words, status=status)]
        without_gap = from_python("x.tpx3", ["--layout", option]).x0
        assert x0 == (without_gap + 3 * (without_gap >= 256)).tolist()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", braggart.DataWarning)
            table = braggart.cluster_files("x.tpx3", layout="quad", gap=3, **keywords)
        assert x0 == table.x0.tolist()


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("h.csv", "--layout quad"),
        ("h.csv", "--gap 2"),
        ("h.csv", "--trigger rise1"),
        ("h.csv", "--max-delay 1s"),
        ("h.csv", "--energy calibration"),
        ("h.csv", "--gain-rule cms"),
        ("h.csv", "--origin 1,1"),
        ("h.csv", "--pitch 0.1"),
        ("h.csv", "--subpixels 2"),
        ("x.tpx3", "--tof-bins 5"),
        ("x.tpx3", "--gains gains.csv"),
        ("h.csv", "--column-offsets clock-phase"),
        ("h.csv", "--time-walk walk.csv"),
        ("h.csv", "--columns time= --time-scale 2"),
        ("h.csv", "--columns charge= --min-charge 2"),
        ("h.csv", "--columns module= --invalid-module 2"),
        ("h.csv", "--columns module= --min-size 1:=2"),
        ("x.t3pa", "--trigger rise1"),
        ("x.t3pa", "--max-delay 1s"),
        ("x.tpx3", "--columns x=u"),
        ("x.tpx3", "--time-scale 2"),
        ("x.tpx3", "--duplicates drop"),
        ("x.tpx3", "--trigger fall2"),
        ("x.tpx3", "--invalid-module 9999"),
    ],
)
def test_an_option_that_could_do_nothing_is_wrong_usage(program, name, words):
    program.write("x.t3pa", b"Index\tMatrix Index\tToA\tToT\tFToA\tOverflow\n0\t1\t2\t3\t4\t0\n")
    message = program("cluster", name, *words.split(), status=2).stderr
    assert words.split()[-2] in message or "cut" in message


def test_every_option_is_tried_here(program):
    options = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", program("cluster", "--help").stdout, re.M))
    tried = {"--gap", *OPTIONS["h.csv"], *OPTIONS["x.tpx3"]}
    assert options - {"--help"} == tried | OUTPUTS | ELSEWHERE | RUNNING
