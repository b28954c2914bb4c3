"""CBF files as their many writers leave them, whole and damaged."""

import bz2
import gzip
import re

import numpy as np
import pytest
from cbf_files import HEADER, TABLES, byte_offset, cbf, two_spots

PIXELS = two_spots()
CLEAN = cbf(PIXELS)
PLAIN = 'application/octet-stream; conversions="x-CBF_NONE"'


def in_members(compress):
    return compress(CLEAN[:700]) + compress(CLEAN[700:])


SAME_AS_CLEAN = {
    "gzip": gzip.compress(CLEAN),
    "bzip2": bz2.compress(CLEAN),
    "gzip in two members": in_members(gzip.compress),
    "bzip2 in two members": in_members(bz2.compress),
    "gzip with padding": gzip.compress(CLEAN) + bytes(500),
    "line feeds": cbf(PIXELS, edit=lambda text: text.replace("\r\n", "\n")),
    "byte-order mark": cbf(PIXELS, edit=lambda text: "\ufeff" + text),
    "empty lines": cbf(PIXELS, edit=lambda text: text.replace("\r\n#", "\r\n\r\n#")),
    "lower case": cbf(
        PIXELS, edit=lambda text: re.sub(r"(?m)^[^-].*$", lambda m: m[0].lower(), text)
    ),
    "tabs and colons": cbf(PIXELS, edit=lambda text: re.sub(r"(?m)^# (\w+) ", r"#\1:\t", text)),
    "padded numbers": cbf(PIXELS, edit=lambda text: text.replace(": ", ":     ")),
    "millimetres": cbf(PIXELS, edit=lambda text: text.replace("0.02 m", "20 mm")),
    "no first line": CLEAN[CLEAN.index(b"data_x") :],
    "long header": cbf(PIXELS, edit=lambda text: text.replace("data_x", "# x\r\n" * 30000)),
    "no ending": CLEAN[: CLEAN.rindex(b"\r\n--CIF")],
    "no checksum or count": cbf(PIXELS, Content_MD5=None, X_Binary_Number_of_Elements=None),
    "unknown size": cbf(PIXELS, X_Binary_Size=0),
    "not compressed": cbf(PIXELS, data=PIXELS.tobytes(), Content_Type=PLAIN),
    **{dtype: cbf(two_spots(dtype)) for dtype in ("uint8", "int8", "uint16", "int16", "uint32")},
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_reads_as_the_clean_file_does(braggart, form):
    expected = braggart.spots(braggart.write("clean.cbf", CLEAN))
    assert len(expected) == 2
    assert all(spot["d"] for spot in expected)
    assert braggart.spots(braggart.write("other.cbf", SAME_AS_CLEAN[form])) == expected


def flipped(content, index):
    changed = bytearray(content)
    changed[index] ^= 0x10
    return bytes(changed)


def sized(width, height):
    return cbf(
        PIXELS,
        X_Binary_Size_Fastest_Dimension=width,
        X_Binary_Size_Second_Dimension=height,
        X_Binary_Number_of_Elements=None,
    )


DATA_START = CLEAN.index(b"\x04\xd5") + 2
REFUSED = {
    "the file is empty": b"",
    "not a CBF, HDF5": b"x,y\n1,2\n",
    "ends inside its header": CLEAN[:200],
    "after 0 of 2400 pixels": CLEAN[:DATA_START],
    "ends after 1000 of 2400 pixels": CLEAN[: DATA_START + 1000],
    "ends after 0 of 2400": cbf(PIXELS, data=b""),
    "ends after 2398 of 2400 pixels": cbf(PIXELS, data=b"\x80" + byte_offset(PIXELS)[1:]),
    "goes on for 3 bytes": cbf(PIXELS, data=byte_offset(PIXELS) + b"abc"),
    "the data ends after 600 of 2400": cbf(PIXELS, data=bytes(2400), Content_Type=PLAIN),
    "gzip data is damaged": flipped(gzip.compress(CLEAN), -6),
    "gzip data is cut short": gzip.compress(CLEAN)[:-3],
    "bzip2 data is damaged": flipped(bz2.compress(CLEAN), 60),
    "bzip2 data is cut short": bz2.compress(CLEAN)[:100],
    "x-CBF_CANONICAL cannot be read": cbf(PIXELS, Content_Type='a; conversions="x-CBF_CANONICAL"'),
    "BASE64": cbf(PIXELS, Content_Transfer_Encoding="BASE64").replace(b"\x0c\x1a\x04\xd5", b""),
    "BIG_ENDIAN": cbf(PIXELS, X_Binary_Element_Byte_Order="BIG_ENDIAN"),
    "real IEEE": cbf(PIXELS, X_Binary_Element_Type='"signed 32-bit real IEEE"'),
    "Number-of-Elements is 7": cbf(PIXELS, X_Binary_Number_of_Elements=7),
    "holds several images": CLEAN + CLEAN,
    "a stack of 2 frames": cbf(PIXELS, X_Binary_Size_Third_Dimension=2),
    "'-5', which is not a count": cbf(PIXELS, X_Binary_Size=-5),
    "more than 2400 pixels can take": cbf(PIXELS, X_Binary_Size=10**12),
    "no X-Binary-Size-Second-Dimension": sized(60, None),
    "0 x 40 pixels is empty": sized(0, 40),
    "32769 x 1 pixels is past the limit": sized(32769, 1),
    "20000 x 20000 pixels is past the limit": sized(20000, 20000),
    "ends after 2400 of 256000000 pixels": sized(16000, 16000),
    "longer than the limit of 16 MiB": gzip.compress(b"###CBF" + bytes(17 << 20), 1),
    "far more than its frame": gzip.compress(CLEAN + bytes(40 << 20), 1),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_is_refused_with_its_cause(braggart, cause):
    message = braggart("find", braggart.write("bad_7.cbf", REFUSED[cause]), status=1).stderr
    assert "bad_7.cbf: frame 0 (image 7): " in message
    assert cause in message


def test_a_large_frame_in_gzip_reads_as_a_small_one_does(braggart):
    """A large one is unpacked in one piece where that can be done."""
    clean = cbf(np.tile(PIXELS, (15, 10)))
    expected = braggart.spots(braggart.write("clean.cbf", clean))
    assert len(expected) == 300
    whole = gzip.compress(clean)
    halves = gzip.compress(clean[: len(clean) // 2]) + gzip.compress(clean[len(clean) // 2 :])
    for content in (whole, halves, whole + bytes(500)):
        assert braggart.spots(braggart.write("x.cbf.gz", content)) == expected
    for content, cause in [(flipped(whole, -6), "is damaged"), (whole[:-3], "is cut short")]:
        assert cause in braggart("find", braggart.write("x.cbf.gz", content), status=1).stderr


def test_geometry_is_demanded_only_by_what_needs_it(braggart):
    expected = braggart.spots(braggart.write("clean.cbf", CLEAN), "--d-min", 10)
    assert len(expected) == 1
    bare = braggart.write("bare.cbf", cbf(PIXELS, header="", Content_MD5=None))
    assert [spot["d"] for spot in braggart.spots(bare)] == ["", ""]
    message = braggart("find", bare, "--d-min", 10, "--wavelength", 1, status=1).stderr
    assert re.findall("--[a-z-]+", message) == [
        "--distance",
        "--beam",
        "--pixel-size",
        "--geometry",
    ]
    given = ["--wavelength", 1, "--distance", 20, "--beam", 30, 20, "--pixel-size", 0.172]
    [spot] = braggart.spots(bare, "--d-min", 10, *given)
    assert spot["x"] == expected[0]["x"]
    assert float(spot["d"]) == pytest.approx(20 / (5 * 0.172), rel=1e-3)


def test_tables_win_over_the_detector_header(braggart):
    info = braggart.info(braggart.write("full.cbf", cbf(PIXELS, tables=TABLES)))
    assert (info["format"], info["wavelength_A"]) == ("full CBF", 0.7)
    assert (info["trusted_range"], info["oscillation_deg"]) == ([0, 4999], [5, 0.25])
    assert info["pixel_size_mm"] == [0.1, 0.2]
    assert info["panels"][0]["origin_mm"] == pytest.approx([-148.78, -28.738, -201.344], abs=1e-3)
    assert info["panels"][0]["fast_axis"] == pytest.approx([0, 0.866, 0.5], abs=1e-3)


def test_gain_of_the_file_divides_the_intensities(braggart):
    tables = TABLES.replace("1.0 5000", "2.0 5000")
    spots = braggart.spots(braggart.write("full.cbf", cbf(PIXELS, tables=tables)), "--gain", 1.5)
    assert [float(spot["intensity"]) for spot in spots] == [9 * 45, 4 * 60]


DOUBTFUL = {
    "depends on itself": cbf(PIXELS, tables=TABLES.replace("detector . 1", "detector Z 1")),
    "CIF tables give no values": cbf(PIXELS, tables=TABLES + "loop_ 'x\n"),
    "Detector_distance 0,02 m": cbf(PIXELS, edit=lambda text: text.replace("0.02 m", "0,02 m")),
    "two-theta of 20": cbf(
        PIXELS, header=HEADER.format(start=0, width=0) + "# Detector_2theta 20 deg\n"
    ),
}


@pytest.mark.parametrize("warning", DOUBTFUL)
def test_doubtful_header_gives_one_warning_and_the_spots(braggart, warning):
    for name in ("a_1.cbf", "a_2.cbf"):
        braggart.write(name, DOUBTFUL[warning])
    result = braggart("find", ".", "--2d", "-o", "spots.csv")
    assert result.stderr.count(warning) == 1
    assert len(braggart.table("spots.csv")) == 4


@pytest.mark.parametrize(
    ("header", "shape", "gaps", "highest"),
    [
        ("# Detector: PILATUS\n", (407, 487), 1, 2**31 - 2),
        ("# Detector: PILATUS\n", (400, 487), 0, 2**31 - 2),
        (
            "# Detector: PILATUS\n_array_data.header_convention GENERIC_MINI\n",
            (407, 487),
            0,
            2**31 - 2,
        ),
        ("# Detector: Dectris Eiger\n", (1065, 1030), 1, 10**8),
        ("# Detector: EIGER2\n# Count_cutoff 77 counts\n", (1062, 1028), 1, 77),
    ],
)
def test_gaps_and_range_follow_the_detector(braggart, header, shape, gaps, highest):
    pixels = np.zeros(shape, np.int32)
    info = braggart.info(
        braggart.write("x.cbf", cbf(pixels, header=header, data=bytes(pixels.size)))
    )
    assert (info["module_gaps"], info["trusted_range"]) == (gaps, [0, highest])


def test_ccd_spots_need_six_pixels(braggart):
    assert len(braggart.spots(braggart.write("x.cbf", cbf(PIXELS, header="# CCD sensor\n")))) == 1
