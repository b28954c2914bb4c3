"""Compares the tests' plain reference, and the program's resolution limits, with DIALS itself.

    python tests/peers/check_against_dials.py BUILD_FOLDER CBF_FILE...

Run it in an environment that has DIALS. The files are the frames of one sweep, or stills.
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from dials.algorithms.image import threshold
from dials.array_family import flex


def by_dials(pixels, valid, extended, kernel, background, strong, min_local, floor, gain):
    kind = threshold.DispersionExtendedThreshold if extended else threshold.DispersionThreshold
    algorithm = kind(pixels.shape, kernel[::-1], background, strong, floor, min_local)
    grid = flex.grid(*pixels.shape)
    result = flex.bool(grid)
    gains = [flex.double(grid, gain)] if gain else []
    algorithm(flex.double(pixels.astype(float)), flex.bool(valid), *gains, result)
    return result.as_numpy_array()


def by_reference(build, pixels, valid, extended, kernel, *numbers):
    words = [*pixels.shape[::-1], extended, *kernel, *numbers, *np.dstack([pixels, valid]).ravel()]
    output = subprocess.check_output(
        [build / "braggart_reference_threshold"], input=" ".join(map(str, words)).encode()
    )
    return (np.frombuffer(output, np.uint8) == ord("1")).reshape(pixels.shape)


def check_thresholds(build):
    random = np.random.default_rng(1)
    total = 0
    for case in range(300):
        shape = tuple(int(side) for side in random.integers(30, 120, 2))
        pixels = random.poisson(random.choice([0.05, 1, 30, 2000]), shape)
        for y, x in random.integers(0, shape, (15, 2)):
            pixels[y : y + 3, x : x + 2] += random.integers(5, 3000)
        pixels -= random.choice([0, 0, 1])
        pixels[5, 5] = random.choice([1, 2**24 + 5])
        valid = random.random(shape) > random.choice([0, 0.02, 0.5])
        kernel = tuple(int(radius) for radius in random.integers(1, 7, 2))
        choices = [[0, 2.5, 6], [0, 1.5, 3], [0, 2, 5], [0, 1, 10], [0, 0, 0.5, 1, 3]]
        settings = [case % 2, kernel, *(random.choice(values).item() for values in choices)]
        expected = by_dials(pixels, valid, *settings)
        assert (by_reference(build, pixels, valid, *settings) == expected).all(), settings
        total += expected.sum()
    print(f"the reference equals DIALS in 300 settings, with {total} strong pixels")


def check_options(build, files, ours, theirs):
    with tempfile.TemporaryDirectory() as folder:
        for command in (
            ["dials.import", *files],
            ["dials.find_spots", "imported.expt", "nproc=1", *theirs.split()],
            [build / "braggart", "find", *files, "-o", "spots.csv", *ours.split()],
        ):
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        table = flex.reflection_table.from_file(f"{folder}/strong.refl")
        rows = list(csv.DictReader(Path(folder, "spots.csv").read_text().splitlines()))
    found = [[float(row[axis]) for axis in "xyz"] for row in rows]
    np.testing.assert_allclose(found, list(table["xyzobs.px.value"]), atol=1e-6, rtol=0)
    print(f"{ours}: the same {len(rows)} spots")


def main():
    build, *files = (Path(word).resolve() for word in sys.argv[1:])
    check_thresholds(build)
    check_options(build, files, "--d-min 2 --d-max 6", "d_min=2 d_max=6")
    check_options(build, files, "--kernel-size 2 5 --gain 1.5", "kernel_size=2,5 gain=1.5")
    check_options(
        build, files, "--max-separation 1 --min-spot-size 1", "max_separation=1 min_spot_size=1"
    )


if __name__ == "__main__":
    main()
