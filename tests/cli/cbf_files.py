"""Writes CBF files without any of the product's code. As a program, writes the fuzzer's seeds."""

import base64
import bz2
import gzip
import hashlib
import struct
import sys
from pathlib import Path

import numpy as np

HEADER = """# Detector: PILATUS test, S/N 0-0000
# Pixel_size 172e-6 m x 172e-6 m
# Silicon sensor, thickness 0.000450 m
# Count_cutoff 100000 counts
# Wavelength 1.0 A
# Detector_distance 0.02 m
# Beam_xy (30.00, 20.00) pixels
# Start_angle {start:.4f} deg.
# Angle_increment {width:.4f} deg.
"""

TABLES = """_diffrn.id X
_diffrn_source.source synchrotron
_diffrn_radiation_wavelength.wavelength 0.7
loop_ _diffrn_scan_axis.axis_id _diffrn_scan_axis.angle_start _diffrn_scan_axis.angle_increment
ARM 30 0 OMEGA 5 0.25
loop_
_diffrn_scan_frame_axis.axis_id _diffrn_scan_frame_axis.angle _diffrn_scan_frame_axis.displacement
OMEGA 5 . ARM 30 . Z . 160
loop_ _axis.id _axis.type _axis.equipment _axis.depends_on
_axis.vector[1] _axis.vector[2] _axis.vector[3] _axis.offset[1] _axis.offset[2] _axis.offset[3]
OMEGA rotation goniometer . 1 0 0 . . .
ARM rotation detector . 1 0 0 . . .
Z translation detector ARM 0 0 -1 0 0 0
SLOW translation detector Z 1 0 0
  -148.78 -125.56 0
FAST translation detector SLOW 0 1 0 0 0 0
loop_ _array_structure_list.precedence _array_structure_list.axis_set_id
2 S 1 F
loop_ _array_structure_list_axis.axis_set_id _array_structure_list_axis.axis_id
_array_structure_list_axis.displacement _array_structure_list_axis.displacement_increment
F FAST 0 0.1 S SLOW 0 0.2
loop_ _array_intensities.gain _array_intensities.overload _array_intensities.undefined_value
1.0 5000 -1
"""


def byte_offset(pixels):
    stream = bytearray()
    for delta in np.diff(pixels.ravel().astype(np.int64), prepend=0).tolist():
        for code in "bhiq":
            lowest = -(1 << (8 * struct.calcsize(code) - 1))
            if lowest < delta < -lowest:
                stream += struct.pack("<" + code, delta)
                break
            stream += struct.pack("<" + code, lowest)
    return bytes(stream)


def cbf(pixels, *, header=None, tables="", start=0, width=0, data=None, edit=None, **fields):
    """`fields` replace or, with None, remove MIME fields; `edit` changes the whole text."""
    data = byte_offset(pixels) if data is None else data
    sign = "signed" if pixels.dtype.kind == "i" else "unsigned"
    mime = {
        "Content_Type": 'application/octet-stream;\n     conversions="x-CBF_BYTE_OFFSET"',
        "Content_Transfer_Encoding": "BINARY",
        "X_Binary_Size": len(data),
        "X_Binary_Element_Type": f'"{sign} {8 * pixels.itemsize}-bit integer"',
        "X_Binary_Element_Byte_Order": "LITTLE_ENDIAN",
        "Content_MD5": base64.b64encode(hashlib.md5(data).digest()).decode(),
        "X_Binary_Number_of_Elements": pixels.size,
        "X_Binary_Size_Fastest_Dimension": pixels.shape[1],
        "X_Binary_Size_Second_Dimension": pixels.shape[0],
    } | fields
    header = HEADER.format(start=start, width=width) if header is None else header
    text = f"###CBF: VERSION 1.5\ndata_x\n_array_data.header_contents\n;\n{header};\n{tables}"
    text += "_array_data.data\n;\n--CIF-BINARY-FORMAT-SECTION--\n"
    text += "".join(f"{k.replace('_', '-')}: {v}\n" for k, v in mime.items() if v is not None)
    text = (text + "\n").replace("\n", "\r\n")
    ending = b"\r\n--CIF-BINARY-FORMAT-SECTION----\r\n;\r\n"
    return (edit(text) if edit else text).encode() + b"\x0c\x1a\x04\xd5" + data + ending


def predictions(pixels):
    """CCP4's rounded mean of the pixels before and above, in the arithmetic of the pixels' type."""
    height, width = pixels.shape
    half = 1 << (8 * pixels.itemsize - 1)
    rows = pixels.tolist()
    for y, x in np.ndindex(height, width):
        if y == 0:
            near = [rows[0][x - 1] if x else 0]
        elif x == 0:
            near = rows[y - 1][:2]
        elif x == width - 1:
            near = [rows[y][x - 1], rows[y - 1][x]]
        else:
            near = [rows[y][x - 1], *rows[y - 1][x - 1 : x + 2]]
        yield ((sum(near) + half) % (2 * half) - half + len(near) // 2) // len(near)


def packed(pixels, version=1, flat=False):
    """In chunks of 8 pixels, of which the frame must have a whole number."""
    bits = 8 * pixels.itemsize
    values = pixels.ravel().tolist()
    expected = [0, *values[:-1]] if flat else predictions(pixels)
    half = 1 << (bits - 1)
    offsets = [(v - e + half) % (2 * half) - half for v, e in zip(values, expected, strict=True)]
    widths = [0, 4, 5, 6, 7, 8, 16] if version == 1 else [0, *range(3, 17)]
    widths.append(65 if flat else bits)
    fields = []
    for first in range(0, len(offsets), 8):
        chunk = offsets[first : first + 8]
        needed = max(offset.bit_length() + (offset != 0) for offset in chunk)
        code = next((i for i, width in enumerate(widths) if width >= needed), len(widths) - 1)
        fields += [(3, 3), (code, 2 + version), *((offset, widths[code]) for offset in chunk)]
    digits = "".join(f"{v % (1 << width):0{width}b}" for v, width in reversed(fields) if width)
    stream = int(digits, 2).to_bytes(-(-len(digits) // 8), "little")
    return struct.pack("<4Q", len(values), 0, 0, 0) + stream


def packed_cbf(pixels, version=1, flag=None, data=None, **fields):
    name = "x-CBF_PACKED_V2" if version == 2 else "x-CBF_PACKED"
    kind = f'application/octet-stream;\n     conversions="{name}"' + (f'; "{flag}"' if flag else "")
    data = packed(pixels, version, flag == "flat") if data is None else data
    return cbf(pixels, data=data, Content_Type=kind, **fields)


def two_spots(dtype=np.int32):
    """On a background of 1: a 2 x 2 spot by the beam, and a 3 x 3 one far from it."""
    pixels = np.ones((40, 60), dtype)
    pixels[8:11, 5:8] = 90
    pixels[22:24, 33:35] = 120
    return pixels


def seeds():
    small = two_spots()[6:14, :20].copy()
    wide = small.copy()
    wide[0, :6] = [40000, -(2**31), 2**31 - 1, -1, 300, 0]
    plain = "application/octet-stream"
    yield from (cbf(small), cbf(wide), cbf(small, header=""), cbf(small, tables=TABLES))
    yield cbf(small, X_Binary_Size=0)
    yield cbf(small, data=small.tobytes(), Content_Type=plain)
    yield from (cbf(small.astype(dtype)) for dtype in (np.uint8, np.int16, np.uint32))
    for version, flag in [(1, None), (1, "flat"), (2, None), (2, "flat")]:
        for pixels in (wide, small.astype(np.uint16), small.astype(np.int8)):
            yield packed_cbf(pixels, version, flag, header="", Content_MD5=None)
    yield from (packed_cbf(small), packed_cbf(small, X_Binary_Size=0))
    yield from (gzip.compress(cbf(small)), bz2.compress(cbf(small)))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds()):
        (folder / f"seed{number}").write_bytes(seed)
