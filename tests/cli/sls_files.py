"""Writes the SLS receiver's files without any of the product's code."""

import json
import struct

import numpy as np

UNSET = dict.fromkeys(("xmin", "xmax", "ymin", "ymax"), 2**32 - 1)


def master(columns=1, rows=1, port_rows=256, frames=1, **changes):
    """In `changes`, an underscore stands for a space."""
    keys = {
        "Version": 7.2,
        "Detector Type": "Jungfrau",
        "Geometry": {"x": columns, "y": rows},
        "Pixels": {"x": 1024, "y": port_rows},
        "Max Frames Per File": 2,
        "Receiver Roi": UNSET,
        "Number of rows": 512,
        "Frames in File": frames,
    }
    return json.dumps(keys | {k.replace("_", " "): v for k, v in changes.items()}).encode()


def record_header(number, row=0, column=0, lost=(), packets=64):
    caught = [packet for packet in range(packets) if packet not in lost]
    bits = sum(1 << packet for packet in caught).to_bytes(64, "little")
    return struct.pack("<Q4xI18xHH8xBB", number, len(caught), row, column, 3, 2) + bits


def record(number, rows=256, **header):
    """On a background of 1, a spot of 3 x 3 about (101.5, 21.5). Its pixels are 100 + `number`."""
    pixels = np.ones((rows, 1024), "<u2")
    pixels[20:23, 100:103] = 100 + number % 100
    return record_header(number, packets=rows // 4, **header) + pixels.tobytes()


def seeds():
    """In the form that tests/fuzz/header.cpp takes."""

    def seed(text, *records):
        return b"SLS:" + text + b"\0" + b"".join(bytes([file]) + head for file, head in records)

    yield seed(master(frames=3), *((0, record_header(number)) for number in (1, 2, 4)))
    yield seed(master(rows=2), (0, record_header(7, lost=[3])), (5, record_header(8, row=1)))
    yield seed(master(columns=2), (0, record_header(1, column=1)), (1, record_header(1)))
    region = {"xmin": 0, "xmax": 1023, "ymin": 0, "ymax": 511}
    whole = master(port_rows=512, Receiver_Rois=[region], Dynamic_Range=16)
    yield seed(whole, *[(0, record_header(1))] * 2)
