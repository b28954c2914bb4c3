"""Frames with a chosen number of spots, and grid scans of them."""

import h5py
import numpy as np

GEOMETRY = ("--wavelength", 1, "--distance", 20, "--beam", 0, 0, "--pixel-size", 0.2)


def frame_with(spots):
    """Up to 49."""
    pixels = np.ones((96, 96), np.uint16)
    for spot in range(spots):
        y, x = 12 + 12 * (spot // 7), 12 + 12 * (spot % 7)
        pixels[y : y + 2, x : x + 2] = 100
    return pixels


def write_frames(braggart, counts):
    with h5py.File(braggart.folder / "scan.h5", "w") as file:
        file["data"] = np.array([frame_with(count) for count in counts])
    return "scan.h5::/data", *GEOMETRY


def spots_of(nx, ny, *crystals):
    """Each crystal is a ball of x, y and radius, and diffracts as much as it is thick."""
    y, x = np.mgrid[:ny, :nx] + 0.5
    squares = [1 - ((x - cx) ** 2 + (y - cy) ** 2) / radius**2 for cx, cy, radius in crystals]
    return sum(np.rint(40 * np.sqrt(square.clip(0))).astype(int) for square in squares)


def in_scan_order(cells, *flags):
    lines = cells.T if "--vertical" in flags else cells
    backwards = "--snake" in flags
    return [
        cell for i, line in enumerate(lines) for cell in line[:: -1 if backwards and i % 2 else 1]
    ]
