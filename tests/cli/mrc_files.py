"""Writes MRC files without any of the product's code."""

import struct

import numpy as np
from cbf_files import two_spots

MODES = {"i1": 0, "u1": 0, "i2": 1, "f4": 2, "u2": 6, "f2": 12}
FEI_FIELDS = {
    "volts": (84, "d"),
    "tilt": (100, "d"),
    "spacing_x": (156, "d"),
    "spacing_y": (164, "d"),
    "camera_length": (301, "d"),
    "binning": (427, "i"),
    "camera": (435, "16s"),
    "bitmask_4": (748, "I"),
    "tilt_per_image": (836, "d"),
    "beam_x": (852, "i"),
    "beam_y": (856, "i"),
}
CETA = {"volts": 200e3, "spacing_x": 1e7, "spacing_y": 1e7, "binning": 2, "camera": b"BM-Ceta"}
BEAM = {"bitmask_4": 3 << 12, "beam_x": 30, "beam_y": 20}


def fei(tilts, version=2, order="<", **fields):
    """The arguments of mrc() for an extended header with a record for each tilt."""
    size = 768 if version == 1 else 888
    records = b""
    for tilt in tilts:
        record = bytearray(size)
        struct.pack_into(order + "i", record, 0, size)
        for name, value in (fields | {"tilt": tilt}).items():
            offset, code = FEI_FIELDS[name]
            struct.pack_into(order + code, record, offset, value)
        records += record
    return {"extended": records, "kind": f"FEI{version}".encode()}


def mrc(pixels, extended=b"", kind=b"", signature=b"MAP ", words=None):
    """`words` replace the integers at some offsets."""
    order = ">" if pixels.dtype.byteorder == ">" else "<"
    sides = (*pixels.shape[::-1], 1)[:3]
    header = bytearray(1024)
    struct.pack_into(order + "4i12x3i", header, 0, *sides, MODES[pixels.dtype.str[1:]], *sides)
    struct.pack_into(order + "3i16xi8x4si", header, 64, 1, 2, 3, len(extended), kind, 20141)
    struct.pack_into("4s4s", header, 208, signature, b"\x11\x11" if order == ">" else b"DD")
    for offset, value in (words or {}).items():
        struct.pack_into(order + "i", header, offset, value)
    return bytes(header) + extended + pixels.tobytes()


def seeds():
    small = two_spots()[6:14, :8]
    stack = np.stack([small] * 3)
    yield from (mrc(small.astype(dtype)) for dtype in ("i1", ">i2", "f4", "u2", ">f2"))
    yield mrc(small.astype("i2"), **fei([5], **CETA, **BEAM | {"beam_x": 3, "beam_y": 4}))
    yield mrc(small.astype("f4"), **fei([5], **CETA | {"camera": b"EF-CCD"}, camera_length=1))
    yield mrc(stack.astype("u2"), **fei([0, 1, 2], version=1, **CETA))
