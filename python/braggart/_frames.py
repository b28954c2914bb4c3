"""Frames in files."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import PIXEL_TYPES
from ._errors import SettingError
from ._finder import Finder
from ._keywords import Options, ReadOptions
from ._options import Keywords, find_keywords, find_texts, inputs_of
from ._values import FilePath, Geometry, Inputs

#: The inputs, the threads and the keywords.
_Opening = tuple[list[bytes], int, Keywords]


class OpenOptions(ReadOptions, total=False):
    """The keywords of `open`. A `.geom` file may need the last two, in Ångström and mm."""

    geometry: FilePath
    wavelength: float
    distance: float


class Frames(Sequence[NDArray[Any]]):
    """The frames of some files, which are decoded as they are asked for. See `open`.

    `frames[i]` is a NumPy array of the stored values, and a slice is a stack. The properties are
    those of the first frame. Several threads may read at once.
    """

    def __init__(self, inputs: Inputs, *, threads: int = 0, **options: Unpack[OpenOptions]) -> None:
        if not isinstance(threads, int) or not 0 <= threads <= 1024:
            raise SettingError(f"threads must be from 1 to 1024, or 0 for all cores, not {threads}")
        self.__setstate__(
            (inputs_of(inputs), threads, find_keywords(OpenOptions.__annotations__, options))
        )

    def __getstate__(self) -> _Opening:
        return self._opening

    def __setstate__(self, opening: _Opening) -> None:
        self._inputs, self._threads, keywords = self._opening = opening
        self._frames = _core.Frames(self._inputs, find_texts(keywords))

    def __len__(self) -> int:
        return len(self._frames)

    @overload
    def __getitem__(self, index: int) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, index: slice) -> Any: ...
    def __getitem__(self, index: int | slice) -> NDArray[Any]:
        chosen = self._choose(index)
        if isinstance(chosen, int):
            data, kind, shape = self._frames.read(chosen, self._threads)
            return data.view(PIXEL_TYPES[kind]).reshape(shape)
        detector, kind = self._frames.describe(chosen[0]) if chosen else self._first
        stack = np.empty((len(chosen), *detector.shape), PIXEL_TYPES[kind])
        for target, i in zip(stack, chosen, strict=True):
            np.copyto(target, self[i], casting="safe")
        return stack

    def _choose(self, index: Any) -> Any:
        try:
            return range(len(self))[index]
        except IndexError:
            raise IndexError(f"there is no frame {index} among {len(self)}") from None
        except TypeError:
            raise TypeError(f"index must be an integer or a slice, not {index}") from None

    def info(self, frame: int = 0, /) -> dict[str, Any]:
        """What `braggart info --json` says of one frame, such as its event and its panels."""
        return dict(json.loads(self._frames.info(self._choose(frame))))

    def masked(self, frame: int = 0, /) -> NDArray[np.bool_]:
        """True for each pixel of one frame that is masked, whether by its place or by its value."""
        flags, shape = self._frames.masked(self._choose(frame))
        return flags.view(bool).reshape(shape)

    @cached_property
    def _first(self) -> tuple[_core.Detector, int]:
        return self._frames.describe(0)

    @property
    def shape(self) -> tuple[int, int]:
        """The height and the width of a frame."""
        return self._first[0].shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the pixels."""
        return PIXEL_TYPES[self._first[1]]

    @property
    def trusted_range(self) -> tuple[float, float]:
        """The least and the greatest valid value."""
        return self._first[0].trusted_range

    @property
    def geometry(self) -> Geometry:
        """The geometry, without any tilt, panels or parallax. `finder()` keeps those."""
        return Geometry(*self._first[0].geometry)

    @property
    def mask(self) -> NDArray[np.bool_]:
        """True where the file's own mask or a gap between modules rules a pixel out."""
        detector = self._first[0]
        own = detector.mask
        masked = np.zeros(self.shape, bool) if own is None else own.reshape(self.shape) != 0
        for x0, x1, y0, y1 in detector.gaps:
            masked[y0:y1, x0:x1] = True
        return masked

    def finder(self, frame: int = 0, /, **options: Unpack[Options]) -> Finder:
        """A finder with all that one frame's header says, which gives the command line's spots."""
        if "geometry" in self._opening[2] and options.get("geometry") is not None:
            raise TypeError("geometry has been given to open() already")
        finder = Finder.__new__(Finder)
        finder._recipe = (Frames.finder, (self, frame))
        finder._set_up(*self._frames.describe(self._choose(frame)), options)
        return finder


def open(inputs: Inputs, *, threads: int = 0, **options: Unpack[OpenOptions]) -> Frames:
    """Opens files, folders or templates, and reads their frames as `braggart find` does.

    `threads` share the decoding of a frame, where its codec allows; 0 is all cores.
    """
    return Frames(inputs, threads=threads, **options)
