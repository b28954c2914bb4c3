"""Spots in arrays."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arrays import (
    PIXEL_TYPES,
    contiguous,
    gpu_of,
    gpu_pixels,
    hand_over,
    host_pixels,
    pixel_type,
    to_numpy,
)
from ._errors import Error, SettingError
from ._keywords import Options
from ._options import find_keywords, find_texts
from ._results import INDEXED_SPOT, PROFILE, SPOT, FrameRecord, Table, frame_of, table_of

Result = TypeVar("Result")


class Finder:
    """Finds the spots of frames of one shape and dtype. Set it up once, and call it often.

    An image is a NumPy array of any stride, or a CuPy or PyTorch array on a GPU, which is read
    where it lies and after the work on that library's current stream. A stack of frames, with the
    shape (n, height, width), is one batch of stills.

    With the device "auto", NumPy arrays go to a GPU if there is one. Calls from several threads
    take turns, so give each thread its own finder.
    """

    def __init__(self, shape: Sequence[int], dtype: DTypeLike, **options: Unpack[Options]) -> None:
        kind = pixel_type("dtype", dtype)
        self._set_up(_plain_detector("shape", shape, kind), kind, options)
        self._recipe: tuple[Any, ...] = (Finder, (self.shape, self.dtype))

    def _set_up(self, detector: _core.Detector, kind: int, options: Mapping[str, Any]) -> None:
        #: (height, width).
        self.shape: tuple[int, int] = detector.shape
        self.dtype: np.dtype[Any] = PIXEL_TYPES[kind]
        self._keywords = find_keywords(Options.__annotations__, options)
        try:
            texts = find_texts(self._keywords)
            self._finder = _core.Finder(detector, kind, texts)
            self._row = INDEXED_SPOT if _core.indexes(texts) else SPOT
        except Error as error:
            # Nothing but the arguments can be to blame, unless it is the device.
            raise (SettingError(*error.args) if type(error) is Error else error) from None

    def __reduce__(self) -> tuple[Any, ...]:
        return _call, (*self._recipe, self._keywords)

    def __call__(self, image: Any) -> Table:
        """Returns the spots, with the columns of the CSV file. `frame` is the place in a stack."""
        return table_of(_apply(self._finder.spots, image), self._row)

    def records(self, image: Any) -> list[FrameRecord]:
        """Returns each frame's spots, counts and metrics, and with a geometry its profile."""
        return [frame_of(parts) for parts in _apply(self._finder.records, image)]

    def threshold(self, image: Any) -> NDArray[np.bool_]:
        """Returns the strong pixels of one frame, before any filter."""
        height, width = self.shape
        bits = np.empty((height, (width + 7) // 8), np.uint8)
        _apply(self._finder.threshold, image, bits)
        return np.unpackbits(bits, axis=1, count=width, bitorder="little").view(bool)

    def label(self, image: Any, strong: ArrayLike) -> Table:
        """Returns the spots that these pixels of one frame make, after the masks and filters."""
        flags = to_numpy(strong)
        if flags.shape != self.shape or flags.dtype.kind not in "biu":
            raise SettingError(f"strong must be booleans of the shape {self.shape}")
        bits = np.ascontiguousarray(np.packbits(flags, axis=1, bitorder="little"))
        return table_of(_apply(self._finder.label, image, bits), SPOT)

    def profile(self, image: Any) -> Table:
        """The azimuthal profile of one frame: `q`, `mean`, `spread` and `pixels` of each ring."""
        return table_of(_apply(self._finder.profile, image), PROFILE)


def _call(
    make: Callable[..., Result], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Result:
    return make(*arguments, **keywords)


def _plain_detector(name: str, shape: Sequence[int], kind: int) -> _core.Detector:
    try:
        height, width = map(operator.index, shape[1:] if len(shape) == 3 else shape)
    except (TypeError, ValueError):
        raise SettingError(f"{name} must have 2 axes, or 3 for a stack, not {shape}") from None
    if min(shape) < 1 or max(height, width) > 2**15 or height * width > 2**28:
        raise SettingError(f"{name} {shape} is empty, or past 32,768 a side or 2^28 pixels")
    return _core.Detector(height, width, kind)


def _apply(method: Callable[..., Result], image: Any, *others: Any) -> Result:
    """The image is copied only if its rows are not contiguous."""
    if gpu_of("image", image) is None:
        image = host_pixels(image)
        give: Callable[[Any], Any] = np.asarray
    else:
        image = gpu_pixels(image)
        give = hand_over
    given = give(image)
    try:
        return method(given, *others)
    except BufferError:
        return method(give(contiguous(image)), *others)


def find_spots(image: Any, **options: Unpack[Options]) -> Table:
    """Returns the spots of a frame or of a stack of stills, as a new `Finder` does.

    With the device "auto", the work is done where the image is.
    """
    if isinstance(image, np.ma.MaskedArray) and image.ndim == 2 and options.get("mask") is None:
        image, options["mask"] = image.data, np.broadcast_to(image.mask, image.shape)
    if gpu_of("image", image) is None:
        image = host_pixels(image)
        if options.get("device", "auto") == "auto":
            options["device"] = "cpu"
    _plain_detector("image", tuple(image.shape), pixel_type("image", image.dtype))
    # The mask is left out here, as it would be read or copied once more.
    _core.check_for_spots(
        find_texts(find_keywords(Options.__annotations__, {**options, "mask": None}))
    )
    return Finder(image.shape, image.dtype, **options)(image)
