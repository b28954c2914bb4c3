"""Writes SMV and Rayonix files. As a program, writes the seeds of the fuzzer of headers."""

import struct
import sys
from pathlib import Path

import edf_files
import mrc_files
import numpy as np
import sls_files
from cbf_files import two_spots

ADSC = {
    "PIXEL_SIZE": 0.1,
    "DISTANCE": 20,
    "WAVELENGTH": 1,
    "BEAM_CENTER_X": 2,
    "BEAM_CENTER_Y": 3,
    "OSC_START": 0,
    "OSC_RANGE": 0,
}
DATED = ADSC | {"DATE": "Sun May 14 12:00:00 2006"}
TIMEPIX = ADSC | {"BEAMLINE": "TimePix_SU", "PIXEL_SIZE": 0.055, "PHI": 0, "DETECTOR_SN": 901}

DTREK = {
    "DIM": 2,
    "TYPE": "mad",
    "Data_type": "unsigned short int",
    "DTREK_DATE_TIME": "14-May-2006 12:00:00",
    "DETECTOR_NUMBER": 1,
    "DETECTOR_NAMES": "CCD_",
    "CCD_DETECTOR_DESCRIPTION": "Saturn944",
    "CCD_DETECTOR_VECTORS": "1 0 0 0 1 0",
    "CCD_GONIO_UNITS": "deg deg deg mm mm mm",
    "CCD_GONIO_VALUES": "0 30 0 0 0 50",
    "CCD_GONIO_VECTORS": "0 0 1 1 0 0 0 1 0 1 0 0 0 1 0 0 0 -1",
    "CCD_SPATIAL_DISTORTION_TYPE": "Simple_spatial",
    "CCD_SPATIAL_DISTORTION_INFO": "30 20 0.1 0.1",
    "CCD_SPATIAL_DISTORTION_VECTORS": "0 1 -1 0",
    "ROTATION": "10 10.5 0.5 2",
    "SATURATED_VALUE": 30000,
    "SCAN_WAVELENGTH": 1.54,
    "SOURCE_POLARZ": "0.5 1 0 0",
    "SOURCE_VECTORS": "0 0 1 0 1 0 1 0 0",
}


def smv(pixels, edit=str, **keys):
    order = "big_endian" if pixels.dtype.byteorder == ">" else "little_endian"
    height, width = pixels.shape
    keys = {"SIZE1": width, "SIZE2": height, "TYPE": "unsigned_short", "BYTE_ORDER": order} | keys
    lines = "".join(f"{key}={value};\n" for key, value in keys.items())
    return edit(f"{{\nHEADER_BYTES= 2048;\n{lines}}}\n").encode().ljust(2048) + pixels.tobytes()


RAYONIX_OFFSETS = {
    "size": 1104,
    "saturation": 1128,
    "frames": 1136,
    "origin": 1140,
    "distance": 1664,
    "beam": 1668,
    "start_angles": 1692,
    "end_angles": 1724,
    "axis_and_range": 1756,
    "tilts": 1764,
    "pixel_size": 1796,
    "bias": 1804,
    "wavelength": 1932,
}


def rayonix(pixels, comment="", **changes):
    """Fields are given in the file's own integers, which mostly count thousandths."""
    order = ">" if pixels.dtype.byteorder == ">" else "<"
    height, width = pixels.shape
    content = bytearray(4096)
    tags = {256: width, 257: height, 258: 16, 262: 1, 273: 4096, 278: height, 279: pixels.nbytes}
    struct.pack_into(
        order + "2sHIH", content, 0, b"MM" if order == ">" else b"II", 42, 8, len(tags)
    )
    for place, (tag, value) in enumerate(tags.items()):
        struct.pack_into(order + "HHII", content, 10 + 12 * place, tag, 4, 1, value)
    fields = {
        "size": [width, height, 2],
        "saturation": [65535],
        "frames": [1],
        "distance": [20_000],
        "beam": [30_000, 20_000],
        "start_angles": [0, 0, 0, 0, 7000],
        "end_angles": [0, 0, 0, 0, 7500],
        "axis_and_range": [4, 500],
        "pixel_size": [100_000, 100_000],
        "bias": [10_000],
        "wavelength": [100_000],
    } | changes
    for name, values in fields.items():
        struct.pack_into(f"{order}{len(values)}i", content, RAYONIX_OFFSETS[name], *values)
    content[2368:2383] = b"051412002006.00"
    content[2464 : 2464 + len(comment) + 1] = comment.encode() + b"\n"
    return bytes(content) + pixels.tobytes()


def seeds():
    small = two_spots("<u2")[6:14, :8].copy()
    denzo = {"DENZO_X_BEAM": 1, "DENZO_Y_BEAM": 2, "TWOTHETA": 5}
    yield from (smv(small, **keys) for keys in ({}, ADSC, TIMEPIX, DTREK))
    yield from (smv(small, **DATED, **denzo, DETECTOR_SN=serial) for serial in (442, 914, 926))
    yield from (smv(small, **ADSC, BEAMLINE=name) for name in ("fake", "CETAD"))
    yield smv(small.astype(np.int16) - 9, TYPE="short")
    yield from (rayonix(small), rayonix(small.astype(">u2"), "Detector Serial Number = 106"))
    for writer in (edf_files, mrc_files, sls_files):
        yield from writer.seeds()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds()):
        (folder / f"seed{number}").write_bytes(seed)
