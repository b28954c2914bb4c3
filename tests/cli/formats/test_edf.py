"""EDF frames and masks."""

import gzip

import numpy as np
import pytest
from cbf_files import two_spots
from edf_files import SAXS, TYPES, edf, header
from hdf5_files import frames, intensities
from pytest import approx

PIXELS = two_spots("u2")
PLAIN = edf(PIXELS)
EVERY_TYPE = [order + name for name in TYPES for order in "<>"]


def test_numbered_frames_of_every_type_and_order_are_a_series(braggart):
    files = [edf(two_spots(dtype)) for dtype in EVERY_TYPE]
    files += [edf(two_spots(dtype), DataType="SignedLong") for dtype in ("i4", "i8")]
    for number, content in enumerate(files, 7):
        braggart.write(f"x_{number}.edf", content)
    assert braggart.intensities(".") == intensities(0) * len(files)
    assert braggart.records("x_#.edf")[0]["image"] == 7


@pytest.mark.parametrize(
    "content",
    [
        b"\n" + edf(PIXELS, line_end="\r\n", Size=None, EDF_BinarySize=4800),
        edf(PIXELS, Size=None, DataType=None, Title='a {b} "c"', History="x" * 5000),
        edf(PIXELS, Compression="NoCompression", Dim_3=1) + bytes(100),
        PLAIN[:512].upper() + PLAIN[512:],
        gzip.compress(edf(PIXELS, Size=5000) + b"x" * 200),
        gzip.compress(header(EDF_DataFormatVersion=2.4, Dim_1=60) + edf(PIXELS, Dim_1=None)),
    ],
    ids=["crlf", "long", "padded", "capitals", "gzip", "gzip and general"],
)
def test_as_it_is_written(braggart, content):
    assert braggart.intensities(braggart.write("x", content)) == intensities(0)


def test_blocks_are_frames_and_share_the_general_header(braggart):
    content = header(EDF_DataFormatVersion=2.4, **SAXS)
    for number, frame in enumerate(frames(3), 1):
        content += edf(frame, EDF_DataBlockID=f"{number}.Image.Psd", Title="x" * 300 * number)
        content += edf(frame.astype("f4"), EDF_DataBlockID=f"{number}.Image.Error")
    assert braggart.intensities(braggart.write("x.edf", content)) == intensities(0, 1, 2)
    assert braggart.info("x.edf")["distance_mm"] == approx(20)


@pytest.mark.parametrize("tail", [PLAIN[:100], PLAIN[:-1], b"junk"], ids=["header", "data", "junk"])
def test_damaged_block_costs_no_earlier_frame(braggart, tail):
    name = braggart.write("x.edf", PLAIN * 2 + tail)
    assert braggart.intensities(name, status=3) == intensities(0, 0)


def test_dummies_are_masked(braggart):
    for number, dtype in enumerate(EVERY_TYPE):
        pixels = two_spots(dtype)
        pixels[30, 10:15] = [68, 69, 70, 71, 72]
        braggart.write(f"x_{number}.edf", edf(pixels, Dummy=70, DDummy=1))
    records = braggart.records(".")
    assert [(r["valid_pixels"], r["saturated_pixels"]) for r in records] == [(2397, 0)] * 20
    assert braggart.intensities(".") == intensities(0) * 20


def test_dummy_is_told_from_noise_before_rounding(braggart):
    pixels = two_spots("f4")
    pixels[30, 10:15] = [-1, -1.05, -0.8, -5, -7]
    name = braggart.write("x.edf", edf(pixels, Dummy=-1))
    assert braggart.records(name)[0]["valid_pixels"] == 2398


def test_dummy_of_zero_is_none(braggart):
    name = braggart.write("x.edf", edf(PIXELS - 1, Dummy=0, DDummy=0.1))
    assert braggart.records(name)[0]["valid_pixels"] == 2400


def test_geometry(braggart):
    keys = SAXS | {"SampleDistance": "0.02 m", "Offset_1": 4, "DetectorRotation_1": "0_deg"}
    info = braggart.info(braggart.write("x.edf", edf(PIXELS, **keys)))
    assert (info["wavelength_A"], info["distance_mm"]) == approx((1, 20))
    assert info["pixel_size_mm"] == approx([0.1, 0.2])
    assert info["beam_centre_px"] == approx([26, 20.5])
    two_theta = np.arctan(np.hypot((6.5 - 26) * 0.1, (9.5 - 20.5) * 0.2) / 20)
    assert float(braggart.spots("x.edf")[0]["d"]) == approx(0.5 / np.sin(two_theta / 2), rel=1e-4)


@pytest.mark.parametrize(
    ("keys", "warning"),
    [
        ({"DetectorRotation_2": 0.1}, "the detector is tilted"),
        ({"ProjectionType": "Waxs"}, "projection of the Ewald sphere"),
        ({"SampleDistance": "20 mm"}, "SampleDistance is '20 mm'"),
    ],
)
def test_doubtful_geometry_gives_no_resolution(braggart, keys, warning):
    name = braggart.write("x.edf", edf(PIXELS, **SAXS | keys))
    assert warning in braggart("find", name).stderr
    assert braggart.spots(name)[0]["d"] == ""


@pytest.mark.parametrize("dtype", ["i1", "u1", "f4"])
def test_mask(braggart, dtype):
    mask = np.zeros((40, 60), dtype)
    mask[:15, :15] = 1
    braggart.write("mask.edf", edf(mask, Dummy=1))
    assert braggart.intensities(braggart.write("x.edf", PLAIN), "--mask", "mask.edf") == [480]


REFUSED = {
    "ends inside its header": PLAIN[:100],
    "longer than the limit of 1 MiB": b"{\nTitle = " + b"x" * 2**20,
    "ends after 4799 of 4800 bytes": PLAIN[:-1],
    "ends after 4800 of 512000000 bytes": edf(PIXELS, Dim_1=16000, Dim_2=16000, Size=None),
    "40000 x 40 pixels is past the limit": edf(PIXELS, Dim_1=40000),
    "gives no Dim_2": edf(PIXELS, Dim_2=None),
    "Size is '-1', which is not a count": edf(PIXELS, Size=-1),
    "size is 100 bytes, but its pixels take 4800": edf(PIXELS, Size=100),
    "a stack of 2 frames": edf(PIXELS, Dim_3=2),
    "type 'QuadrupleValue' cannot be read": edf(PIXELS, DataType="QuadrupleValue"),
    "not LowByteFirst or HighByteFirst": edf(PIXELS, ByteOrder=None),
    "compression 'Z' cannot be read": edf(PIXELS, Compression="Z"),
    "in another file, x.raw": edf(PIXELS, EDF_BinaryFileName="x.raw"),
    "holds no frame": header(EDF_DataFormatVersion=2.4),
    "bzipped stack cannot be read": gzip.compress(PLAIN * 2),
    "far more than its pixels take": gzip.compress(edf(PIXELS, Size=10**12)),
    "gzip data is cut short": gzip.compress(PLAIN)[:-3],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_is_refused_with_its_cause(braggart, cause):
    assert cause in braggart("find", braggart.write("x", REFUSED[cause]), status=1).stderr
