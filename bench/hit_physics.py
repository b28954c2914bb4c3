"""SciPy's speed at linking by radius, and what images and spectra cost in time and memory.

Usage: hit_physics.py BRAGGART DEVICE TANTALUM.tpx3 SCRATCH
"""

import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import h5py
import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

RADIUS, WINDOW = 7.5, 3200
CLUSTERS, EVENTS = 107_850, 56_247


def write_repeated(source: Path, copies: int, target: Path) -> None:
    """Each copy comes 5.2 s after the one before, which is just after its end."""
    words = np.fromfile(source, "<u8")
    is_packet = words & 0xFFFFFFFF != int.from_bytes(b"TPX3", "little")
    clocks = [(words >> 60 == 0xB, 0, 16), (words >> 56 == 0x44, 30, 18)]
    clocks += [(words >> 56 == 0x6F, 26, 18)]
    with target.open("wb") as file:
        for _ in range(copies):
            words.tofile(file)
            for is_kind, low, bits in clocks:
                field, chosen = np.uint64((1 << bits) - 1 << low), is_kind & is_packet
                later = words[chosen] + np.uint64(12_700 << low)
                words[chosen] = words[chosen] & ~field | later & field


def time_scipy(program: str, source: Path, folder: Path) -> None:
    command = [program, "cluster", str(source), "--min-size", "2", "-o", "photons.h5"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    with h5py.File(folder / "photons.h5") as file:
        x, y, ticks = (file["clusters"][name][:] for name in ("x", "y", "time"))

    def link() -> None:
        points = np.column_stack([x, y, ticks * (RADIUS / (WINDOW + 0.5))])
        tree = KDTree(points, balanced_tree=False, compact_nodes=False)
        a, b = tree.query_pairs(RADIUS, p=np.inf, output_type="ndarray").T
        near = np.hypot(x[a] - x[b], y[a] - y[b]) <= RADIUS
        links = coo_matrix((np.ones(near.sum(), bool), (a[near], b[near])), (len(x),) * 2)
        if (events := connected_components(links, directed=False)[0]) != EVENTS:
            sys.exit(f"SciPy made {events} events")

    seconds = statistics.median(timeit.repeat(link, number=1, repeat=21))
    print(f"SciPy, tantalum's photons by radius, to labels: {len(x) / seconds:.3g} hits/s")


def time_outputs(program: str, device: str, source: Path, folder: Path) -> None:
    def run(copies: int, outputs: str) -> tuple[float, float]:
        words = f"cluster {copies}.tpx3 --device {device} {outputs}".split()
        start = time.perf_counter()
        result = subprocess.run(
            ["time", "-f%M", program, *words], cwd=folder, capture_output=True, text=True
        )
        if result.returncode != 0 or f" {copies * CLUSTERS}\n" not in result.stdout:
            sys.exit(result.stdout + result.stderr)
        return time.perf_counter() - start, int(result.stderr.split()[-1]) / 1024

    many = 100 if device == "cpu" else 1000
    for copies in (many // 10, many):
        write_repeated(source, copies, folder / f"{copies}.tpx3")
    both = "-o image.tif --spectrum tof.csv"
    for outputs in (both, "--stack stack.tif --tof-bins 100", "-o report.html"):
        ratio = statistics.median(run(many, outputs)[0] / run(many, "")[0] for _ in range(9))
        short, long = (run(copies, outputs)[1] for copies in (many // 10, many))
        print(f"{outputs}: {ratio - 1:+.1%}; {short:.0f} MB, and {long:.0f} for ten times the hits")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=sys.argv[4]) as scratch:
        time_scipy(sys.argv[1], Path(sys.argv[3]), Path(scratch))
        time_outputs(sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(scratch))
