"""CBF files with the packed compression of CCP4."""

import gzip

import numpy as np
import pytest
from cbf_files import cbf, packed, packed_cbf, two_spots

PIXELS = two_spots()
DATA = packed(PIXELS)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("flag", [None, "flat", "uncorrelated_sections"])
def test_gives_the_records_of_byte_offset(braggart, version, flag):
    noise = np.random.default_rng(1).poisson(2, PIXELS.shape)
    for number, dtype in enumerate(["i1", "u1", "i2", "u2", "i4", "u4"]):
        pixels = (PIXELS // 2 + noise).astype(dtype)
        pixels[30:32, 50:52] = min(np.iinfo(dtype).max - 2, 99999)
        braggart.write(f"packed/x_{number}.cbf", packed_cbf(pixels, version, flag))
        braggart.write(f"usual/x_{number}.cbf", cbf(pixels))
    spots = braggart.spots("packed", "--threads", 4)
    assert len(spots) == 18
    assert spots == braggart.spots("usual")


def test_size_and_checksum_may_be_absent(braggart):
    content = gzip.compress(packed_cbf(PIXELS, X_Binary_Size=0, Content_MD5=None))
    assert braggart.intensities(braggart.write("x.cbf.gz", content)) == [810, 480]


REFUSED = {
    "packed data ends after": packed_cbf(PIXELS)[:-100],
    "does not match its Content-MD5": packed_cbf(PIXELS).replace(DATA, DATA[:-1] + b"\xff"),
    "ends before the last of 2400 pixels": packed_cbf(PIXELS, data=DATA[:-20]),
    "goes on for 20 bytes": packed_cbf(PIXELS, data=DATA + bytes(20)),
    "is of 2401 pixels, and the frame of 2400": packed_cbf(PIXELS, data=b"\x61" + DATA[1:]),
    "more than 2400 pixels can take": packed_cbf(PIXELS, X_Binary_Size=10**12),
    "a single column": packed_cbf(PIXELS.reshape(-1, 1), data=DATA),
    "too few for 256000000 pixels": packed_cbf(
        PIXELS,
        X_Binary_Size_Fastest_Dimension=16000,
        X_Binary_Size_Second_Dimension=16000,
        X_Binary_Number_of_Elements=None,
    ),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_is_refused_with_its_cause(braggart, cause):
    message = braggart("find", braggart.write("x.cbf", REFUSED[cause]), status=1).stderr
    assert cause in message
    assert "CBFlib" not in message
