"""What `--copy-frames` costs at a hit rate of 10%, on 4M frames in bitshuffle-LZ4.

Usage: hit_copies.py BRAGGART DEVICE FRAMES SCRATCH
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

DISTINCT = 100
PLACE = [
    "--wavelength",
    "1",
    "--distance",
    "100",
    "--beam",
    "1030",
    "1080",
    "--pixel-size",
    "0.075",
]


def frames() -> NDArray[np.uint16]:
    """Half a count a pixel, and 200 spots on every tenth frame."""
    random = np.random.default_rng(1)
    blanks = random.poisson(0.5, (5, 2164, 2068)).astype(np.uint16)
    stack = np.tile(blanks, (DISTINCT // 5, 1, 1))
    for frame in stack[::10]:
        for y, x in random.integers(10, 2050, (200, 2)):
            frame[y : y + 3, x : x + 3] += 60
    return stack


def main() -> None:
    braggart, device, count, scratch = sys.argv[1:]
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)

        def seconds_for(*words: str) -> float:
            (folder / "hits.cxi").unlink(missing_ok=True)
            start = time.perf_counter()
            subprocess.run([Path(braggart).resolve(), "find", *words], cwd=folder, check=True)
            return time.perf_counter() - start

        np.save(folder / "x.npy", frames())
        seconds_for("x.npy", *PLACE, "--copy-frames", "-o", "run.cxi")
        (folder / "x.npy").unlink()
        (folder / "run.lst").write_text("run.cxi\n" * (int(count) // DISTINCT))
        words = ["run.lst", "-g", "run.geom", "--device", device, "--hits-only", "-o", "hits.cxi"]
        rounds = [(seconds_for(*words), seconds_for(*words, "--copy-frames")) for _ in range(5)]
        linked, copied = map(statistics.median, zip(*rounds, strict=True))
        content = (folder / "hits.cxi").read_bytes()
        start = time.perf_counter()
        (folder / "plain").write_bytes(content)
        writing = time.perf_counter() - start
        print(
            f"{count} frames on {device}: {linked:.2f} s with links, {copied:.2f} s with copies of "
            f"{len(content) / 1e6:.0f} MB: {copied / linked - 1:+.1%} "
            f"(target: under 10%). Only writing those bytes takes {writing:.2f} s"
        )


if __name__ == "__main__":
    main()
