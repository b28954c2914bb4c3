"""A small detector as CrystFEL describes it. As a program, writes the fuzzer's seeds."""

import sys
from pathlib import Path

import h5py
import numpy as np

HEAD = """\
; Two modules of 48 x 32 pixels.
photon_energy = 12398.42
clen = 0.1
res = 10000
adu_per_photon = 1
data = /data
dim0 = %
dim1 = ss
dim2 = fs
"""


def panel(name, first_row=0, corner=(-24, 4), **more):
    keys = {"min_fs": 0, "max_fs": 47, "min_ss": first_row, "max_ss": first_row + 31}
    keys |= {"corner_x": corner[0], "corner_y": corner[1], "fs": "x", "ss": "y"} | more
    return "".join(f"{name}/{key} = {value}\n" for key, value in keys.items() if value is not None)


def slab(head="", a=None, b=None, tail=""):
    """The modules lie one below the other in /data, which is (event, 64, 48)."""
    panels = panel("a", **(a or {})) + panel("b", 32, (-24, -36), **(b or {}))
    return HEAD + head + panels + tail


def modules(head="", a=None, b=None):
    """/data is (event, 2, 32, 48)."""
    panels = panel("a", dim1=0, **(a or {})) + panel("b", 0, (-24, -36), dim1=1, **(b or {}))
    return HEAD + "dim2 = ss\ndim3 = fs\n" + head + panels


def events(count, dtype=np.int16):
    """Event i has a spot of 900 + 9 i counts on the first module, and one of 450 on the second."""
    pixels = np.ones((count, 64, 48), dtype)
    pixels[:, 10:13, 20:23] = 100 + np.arange(count).reshape(-1, 1, 1)
    pixels[:, 50:53, 30:33] = 50
    return pixels


def sums(*indices):
    return [total for i in indices for total in (900 + 9 * i, 450)]


def write_h5(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)
    return path.name


SEEDS = {
    "slab.geom": HEAD
    + "mask = /mask\nmask_good = 0x1\nmask_bad = 6\nflag_equal = -1\nflag_morethan = 6e4\n"
    + panel("a", mask_edge_pixels=1, fs="-0.002x +0.999y +1e-3z", ss="-x", no_index="false")
    + "bad0/min_fs = 1\nbad0/max_fs = 3.0\nbad0/min_ss = 2\nbad0/max_ss = 4\nbad0/panel = a\n"
    + "bad1/min_x = -9\nbad1/max_x = 9\nbad1/min_y = 0\nbad1/max_y = 20\ngroup_all = a\n",
    "modules.geom": modules(
        "electron_voltage = 200 kV\nclen = /z mm\ndetector_shift_x = /x\nwavelength = 1 A\n",
        b={"adu_per_eV": 0.01, "res": 5000, "clen": "90 mm", "mask1_data": "/m"},
    ),
    "events.lst": "a.h5\r\nb c.h5 //17\n# a note\nd.h5\ttag-99//\ne.h5 x/y//1/2\n",
}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for name, text in SEEDS.items():
        (folder / name).write_text(text)
