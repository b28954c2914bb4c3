"""Frames that another library reads, as a sequence of arrays."""

import math
import os
import threading
from typing import Any, Protocol, TypeGuard

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import host_pixels, to_numpy
from ._errors import SettingError
from ._values import Pair


class Arrays(Protocol):
    """Anything with a length whose items are 2D arrays: a list, a stack or an h5py data set."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Any: ...


def holds_arrays(inputs: Any) -> TypeGuard[Arrays]:
    """Whether the inputs of a run are frames, and not the names of files."""
    if isinstance(inputs, np.ndarray):
        return inputs.dtype.kind in "iuf"
    is_indexed = hasattr(inputs, "__len__") and hasattr(inputs, "__getitem__")
    if not is_indexed or isinstance(inputs, str | bytes | dict) or len(inputs) == 0:
        return False
    try:
        first = next(iter(inputs))
    except Exception:  # Only a reader of frames fails here, and the run will report that frame.
        return True
    return not isinstance(first, str | bytes | os.PathLike) and np.ndim(first) > 0


def frames_of(arrays: Arrays, oscillation: Pair | None) -> _core.Frames:
    """The frames are asked for one at a time, as few readers allow several threads."""
    if getattr(arrays, "ndim", None) == 2:
        arrays = [arrays]
    start, width = oscillation or (0, 0)
    if not math.isfinite(start + width):
        raise SettingError(f"oscillation must be a start and a width in degrees, not {oscillation}")
    lock = threading.Lock()

    def read(index: int) -> NDArray[Any]:
        with lock:
            item = arrays[index]
            pixels = host_pixels(item if isinstance(item, np.ndarray) else to_numpy(item))
            if pixels.ndim != 2:
                raise SettingError(f"a frame must have 2 axes, not the shape {pixels.shape}")
            # A reader may use its array again for the next frame.
            return np.array(pixels, order="C")

    return _core.Frames(read, len(arrays), start, width)
