"""Finds and indexes Bragg spots in X-ray frames and clusters hits, on GPUs and CPUs.

These are the usual calls::

    spots = braggart.find_spots(image, trusted_range=(0, 115897))
    for frame in braggart.find("x_master.h5"): ...
    lattices = braggart.find("x_master.h5", index=True).lattices()
    pixels = braggart.open("x_master.h5")[0]
    labels, clusters = braggart.cluster(module, x, y, charge=q)

Keywords have the names of the command line's options; see `Options`.
"""

# First, so that in a conda environment its C++ library is the one loaded, which DIALS needs.
import numpy  # noqa: F401

from . import _core
from ._errors import DataWarning, DeviceError, Error, SettingError
from ._finder import Finder, find_spots
from ._frames import Frames, open
from ._hit_runs import ClusterRun, PacketClusterer, cluster_batches, cluster_files
from ._hits import Clusterer, cluster
from ._index import index, index_vectors
from ._keywords import ClusterOptions, Cut, Options
from ._results import FrameRecord, Table
from ._run import Run, find
from ._values import Geometry

__version__: str = _core.version

__all__ = [
    "ClusterOptions",
    "ClusterRun",
    "Clusterer",
    "Cut",
    "DataWarning",
    "DeviceError",
    "Error",
    "Finder",
    "FrameRecord",
    "Frames",
    "Geometry",
    "Options",
    "PacketClusterer",
    "Run",
    "SettingError",
    "Table",
    "cluster",
    "cluster_batches",
    "cluster_files",
    "find",
    "find_spots",
    "gpus",
    "index",
    "index_vectors",
    "open",
]


def gpus() -> dict[str, str]:
    """The GPUs that braggart can use: the name of each, by its `device`."""
    return {f"cuda:{index}": name for index, name in _core.gpus()}
