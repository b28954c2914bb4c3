"""Writes Pixet's calibrations. As a script, it writes small calibrations for the fuzzer."""

import base64
import sys
from pathlib import Path

import numpy as np


def energy_matrices(height=256, width=256):
    rng = np.random.default_rng(5)
    usual = {"a": 1.6, "b": 23, "c": 170, "t": 1.2}
    return {
        letter: np.round(value * rng.uniform(0.8, 1.2, (height, width)), 4)
        for letter, value in usual.items()
    }


def matrix_text(matrix, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in matrix.tolist()).encode()


def device_xml(matrices):
    elements = "".join(
        f"<calib{letter}>{base64.b64encode(matrix.tobytes()).decode()}</calib{letter}>\n"
        for letter, matrix in matrices.items()
    )
    return f'<?xml version="1.0"?>\n<Timepix3><H09-W0044>{elements}</H09-W0044></Timepix3>'.encode()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    samples = {
        "matrix": b"a\n# note\n" + matrix_text(energy_matrices(3, 4)["a"]),
        "wide": matrix_text(np.ones((2, 256), int), ";"),
        "xml": device_xml(energy_matrices(2, 2)),
        "gains": b"module,x,y0,y1,gain,pedestal [ADC],dead\n1,2,0,80,2.5,3,0\n1,2,80,160,,,yes\n",
        "sheet": b'\xef\xbb\xbftitle\r\n\r\n"Col";Row;Gain;noisy\r\n2;3;1,5;0\r\n;;;\r\n',
        "mask": b"module x0 x1 y\n1 0 4 3\n1 -4 0 2\n",
        "geometry": b"module,pitch_x [um],pitch_y [mm],origin_x\n1,50,0.1,-4\n2,25,0.1,0\n",
    }
    for name, content in samples.items():
        (folder / name).write_bytes(content)
