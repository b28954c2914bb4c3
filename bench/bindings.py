"""Times the Python package: its readers beside fabio and h5py, and on a GPU beside C++.

Usage: bindings.py BRAGGART_BENCH DATA. Parts whose peers are not installed are left out.
"""

import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import braggart
import numpy as np


def seconds(function: Callable[[], object], repeats: int) -> float:
    function()
    return statistics.median(timeit.repeat(function, number=1, repeat=repeats))


def write(name: str, folder: Path) -> Path:
    words = ["--frames", name, "--write", str(folder / name), "--stills", "1"]
    (folder / name).mkdir()
    subprocess.run([sys.argv[1], "--data", sys.argv[2], *words], check=True)
    return next((folder / name).glob("*.cbf"))


def compare(what: str, path: Path, peer: Callable[[], Any]) -> None:
    for threads in (0, 1):
        frames = braggart.open(path, threads=threads)
        if not np.array_equal(frames[0], peer()):
            sys.exit(f"{what}: the pixels differ")
        ours, theirs = seconds(partial(frames.__getitem__, 0), 31), seconds(peer, 31)
        print(
            f"{what}, threads={threads}: {1e3 * ours:.1f} ms, beside {1e3 * theirs:.1f}:"
            f" {theirs / ours:.1f} times as fast (target 3)"
        )


def time_readers(p6: Path, t16: Path) -> None:
    import fabio
    import h5py
    import hdf5plugin

    compare("P6 and fabio", p6, lambda: fabio.open(str(p6)).data)
    path = t16.with_suffix(".h5")
    pixels = braggart.open(t16)[:].astype(np.uint16)
    with h5py.File(path, "w") as file:
        file.create_dataset("data", data=pixels, chunks=pixels.shape, **hdf5plugin.Bitshuffle())
    with h5py.File(path) as file:
        compare("T16 and h5py", path, lambda: file["data"][0])


def time_finder(t16: Path) -> None:
    import cupy

    lines = subprocess.check_output(
        [sys.argv[1], "--data", sys.argv[2], "--finder", t16], text=True
    )
    image = cupy.asarray(braggart.open(t16)[0].astype(np.uint16))
    finder = braggart.Finder(image.shape, image.dtype)
    for count, spots, theirs in map(str.split, lines.splitlines()):
        stack = cupy.stack([image] * int(count))
        if len(finder(stack)) != int(spots):
            sys.exit("the spots differ")
        ours = seconds(partial(finder, stack), 501 if count == "1" else 31)
        print(
            f"{count} of T16 a call: {1e6 * ours:.0f} us, and {1e6 * float(theirs):.0f} in C++"
            " (target: 10% more for a stack, 30 us for one)"
        )


with tempfile.TemporaryDirectory() as scratch:
    large = write("T16", Path(scratch))
    if find_spec("fabio") and find_spec("hdf5plugin"):
        time_readers(write("P6", Path(scratch)), large)
    if braggart.gpus() and find_spec("cupy"):
        time_finder(large)
