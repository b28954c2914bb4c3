"""The keywords. The manual's page on the command line gives their meanings and defaults."""

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import to_numpy
from ._errors import SettingError

FilePath = str | os.PathLike[str]
Inputs = FilePath | Iterable[FilePath]
Pair = tuple[float, float]


@dataclass(frozen=True)
class Geometry:
    """A flat detector. Any part may be unknown."""

    wavelength: float | None = None  #: Ångström.
    distance: float | None = None  #: mm.
    beam: Pair | None = None  #: (x, y) in pixels, from the outer corner of the first.
    pixel_size: float | Pair | None = None  #: mm.


class Execution(TypedDict, total=False):
    device: str
    threads: int
    batch: int


class Options(Execution, total=False):
    """What decides the spots."""

    algorithm: Literal["dispersion_extended", "dispersion", "adaptive", "peakfinder8"]
    kernel_size: int | tuple[int, int]  #: Radii, y first.
    sigma_background: float
    sigma_strong: float
    min_local: int
    global_threshold: float
    gain: float
    keep_saturated: bool
    false_pixels: float
    ring_width: float
    polarization: float
    profile: bool  #: False is --no-profile.
    threshold: float
    min_snr: float
    local_bg_radius: int
    min_res: float
    max_res: float
    join_frames: bool  #: False is --2d.
    connectivity: Literal[4, 8]
    min_spot_size: int
    max_spot_size: int
    max_separation: float
    exclude_ice: bool
    min_spots: int
    mask: ArrayLike | FilePath | None  #: Non-zero is masked.
    mask_circle: Sequence[tuple[float, float, float]]  #: Each is (x, y, radius).
    mask_rectangle: Sequence[tuple[int, int, int, int]]  #: Each is (x0, x1, y0, y1).
    mask_polygon: Sequence[Sequence[Pair]]
    d_min: float
    d_max: float
    trusted_range: Pair
    geometry: Geometry | FilePath | None  #: A file is a .poni or a .expt.
    wavelength: float
    distance: float
    beam: Pair
    pixel_size: float | Pair


class ReadOptions(TypedDict, total=False):
    """Which frames are read, and how."""

    images: tuple[int, int]  #: The first and the last image number.
    verify: bool
    counts_per_photon: float
    channel: str


class RunOptions(Options, ReadOptions, total=False):
    """Both together."""


class Limits(TypedDict, total=False):
    min_size: int
    max_size: int
    min_charge: float
    max_charge: float
    charge_above: float


class Cut(Limits, total=False):
    """What a cluster on some modules must be like to stay."""

    modules: tuple[int, int | None]  #: The first and the last.


class ClusterOptions(Execution, Limits, total=False):
    """What decides the clusters. Limits that stand by themselves are for all modules."""

    connectivity: Literal[4, 8]
    window: int | None  #: Ticks.
    duplicates: Literal["keep", "drop"]
    invalid_module: int
    cuts: Sequence[Cut]


class HitFileOptions(ClusterOptions, total=False):
    """The same, and how files of hits are read."""

    columns: dict[str, str]
    time_scale: float
    layout: Literal["separate", "quad"]
    gap: int
    trigger: Literal["rise1", "fall1", "rise2", "fall2"]
    max_delay: int  #: Ticks.
    mask: FilePath
    column_offsets: FilePath
    time_walk: FilePath


def _absolute(path: FilePath | bytes) -> bytes:
    """Files are read later, perhaps from another folder or process."""
    name = os.fsencode(path)
    return name if name.startswith(b"/") else bytes(Path.cwd()) + b"/" + name


def paths_of(name: str, paths: Inputs) -> list[bytes]:
    try:
        many = [paths] if isinstance(paths, str | bytes | os.PathLike) else list(paths)
        return [_absolute(path) for path in many]
    except TypeError:
        raise TypeError(f"{name} must be a path or a list of paths") from None


def inputs_of(inputs: Inputs) -> list[bytes]:
    """Raises FileNotFoundError for a plain name that leads nowhere."""
    paths = paths_of("inputs", inputs)
    for path in map(os.fsdecode, paths):
        if not any(mark in path for mark in ("#", "?", "::")):
            Path(path).stat()
    return paths


def _plain(options: Mapping[str, Any]) -> dict[str, Any]:
    """With paths as bytes, NumPy's scalars as Python's, and copies of the caller's lists."""
    plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in options.items()}
    plain |= {name: copy.deepcopy(value) for name, value in plain.items() if name != "mask"}
    for name in ("mask", "geometry", "column_offsets", "time_walk"):
        if isinstance(path := plain.get(name), str | os.PathLike):
            plain[name] = os.fsencode(path) if path == "clock-phase" else _absolute(path)
    return plain


def find_keywords(options: Mapping[str, Any]) -> dict[str, Any]:
    """As the module takes them. They hold nothing of the caller's that could change."""
    keywords = _plain(options)
    if isinstance(keywords.get("geometry"), Geometry):
        for name, value in vars(keywords.pop("geometry")).items():
            if keywords.get(name) is None:
                keywords[name] = value
    for name in ("kernel_size", "pixel_size"):
        if np.isscalar(keywords.get(name)):
            keywords[name] = (keywords[name],) * 2
    if not isinstance(keywords.get("mask"), bytes | None):
        mask = to_numpy(keywords["mask"])
        if mask.ndim != 2 or mask.dtype.kind not in "biuf":
            raise SettingError(f"mask must be 2D numbers, not {mask.dtype} of shape {mask.shape}")
        keywords["mask"] = np.ascontiguousarray(mask != 0)
    return keywords


def cluster_keywords(options: Mapping[str, Any]) -> dict[str, Any]:
    keywords = _plain(options)
    limits = {name: keywords.pop(name) for name in Limits.__annotations__ if name in keywords}
    if limits:
        keywords["cuts"] = [*(keywords.get("cuts") or ()), limits]
    if isinstance(keywords.get("invalid_module"), int):
        keywords["invalid_module"] %= 2**64
    return keywords
