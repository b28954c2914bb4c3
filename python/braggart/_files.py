"""Frames in files."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import PIXEL_TYPES
from ._errors import DataWarning, SettingError
from ._finder import Finder, _call
from ._options import (
    Geometry,
    Inputs,
    Options,
    ReadOptions,
    RunOptions,
    find_keywords,
    inputs_of,
    paths_of,
)
from ._results import SPOT, FrameRecord, Table, frame_of, table_of

#: The inputs, the files that are no frames, the threads and the options.
_Opening = tuple[list[bytes], list[bytes], int, dict[str, Any]]


class Frames(Sequence[NDArray[Any]]):
    """The frames of some files, which are decoded as they are asked for. See `open`.

    `frames[i]` is a NumPy array of the stored values, and a slice is a stack. The properties are
    those of the first frame. Several threads may read at once.
    """

    def __init__(self, inputs: Inputs, *, threads: int = 0, **options: Unpack[ReadOptions]) -> None:
        if not isinstance(threads, int) or not 0 <= threads <= 1024:
            raise SettingError(f"threads must be from 1 to 1024, or 0 for all cores, not {threads}")
        self.__setstate__((inputs_of(inputs), [], threads, dict(options)))

    def __getstate__(self) -> _Opening:
        return self._opening

    def __setstate__(self, opening: _Opening) -> None:
        inputs, not_frames, self._threads, options = self._opening = opening
        self._frames = _core.Frames(inputs, not_frames, options)

    def __len__(self) -> int:
        return len(self._frames)

    @overload
    def __getitem__(self, index: int) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, index: slice) -> Any: ...
    def __getitem__(self, index: int | slice) -> NDArray[Any]:
        try:
            chosen = range(len(self))[index]
        except IndexError:
            raise IndexError(f"there is no frame {index} among {len(self)}") from None
        except TypeError:
            raise TypeError(f"index must be an integer or a slice, not {index}") from None
        if isinstance(chosen, int):
            data, kind, shape = self._frames.read(chosen, self._threads)
            return data.view(PIXEL_TYPES[kind]).reshape(shape)
        detector, kind = self._frames.describe(chosen[0]) if chosen else self._first
        stack = np.empty((len(chosen), *detector.shape), PIXEL_TYPES[kind])
        for target, i in zip(stack, chosen, strict=True):
            np.copyto(target, self[i], casting="safe")
        return stack

    @cached_property
    def _first(self) -> tuple[_core.Detector, int]:
        return self._frames.describe(0)

    @property
    def shape(self) -> tuple[int, int]:
        """(height, width)."""
        return self._first[0].shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return PIXEL_TYPES[self._first[1]]

    @property
    def trusted_range(self) -> tuple[int, int]:
        """The least and the greatest valid value."""
        return self._first[0].trusted_range

    @property
    def geometry(self) -> Geometry:
        """Without any tilt, panels or parallax. `finder()` keeps those."""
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

    def finder(self, **options: Unpack[Options]) -> Finder:
        """A finder with all that the header says, which gives the spots of the command line."""
        finder = Finder.__new__(Finder)
        finder._recipe = (Frames.finder, (self,))
        finder._set_up(*self._first, find_keywords(options))
        return finder


class Run(Iterator[FrameRecord]):
    """The whole pipeline on some files. See `find`.

    Iterating gives each `FrameRecord` in order, while threads work a little ahead. `spots()` and
    `write()` each make a run of their own. `close()`, or leaving a `with`, ends the iteration.
    A loop over a run that has ended starts again.
    """

    def __init__(self, inputs: Inputs | Frames, **options: Unpack[RunOptions]) -> None:
        self._keywords = find_keywords(options)
        reading = {k: self._keywords.pop(k) for k in ReadOptions.__annotations__ if k in options}
        if isinstance(inputs, Frames) and reading:
            raise TypeError(f"{', '.join(reading)} must go to open(), since the frames are open")
        _core.check_options(self._keywords)
        if not isinstance(inputs, Frames):
            masks = [mask] if isinstance(mask := self._keywords.get("mask"), bytes) else []
            paths, inputs = inputs_of(inputs), Frames.__new__(Frames)
            inputs.__setstate__((paths, masks, 0, reading))
        self._frames = inputs
        self._pass: _Pass | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _call, (Run, (self._frames,), self._keywords)

    def __len__(self) -> int:
        return len(self._frames)

    def __iter__(self) -> Self:
        if self._pass and self._pass.has_ended:
            self._pass = None
        return self

    def __next__(self) -> FrameRecord:
        self._pass = self._pass or _Pass(self._frames, self._keywords, [], gives_frames=True)
        return next(self._pass)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._pass:
            self._pass.close()

    def spots(self) -> Table:
        """All the spots, joined in 3D along sweeps: the table of `braggart find -o spots.csv`."""
        return table_of(self._finish([], keeps_spots=True), SPOT)

    def write(self, outputs: Inputs) -> None:
        """Writes one file or several, as `braggart find -o` does."""
        paths = paths_of("outputs", outputs)
        if len(set(paths)) < len(paths):
            raise SettingError("outputs names a file twice")
        self._finish(paths, keeps_spots=False)

    def _finish(self, outputs: list[bytes], keeps_spots: bool) -> NDArray[np.uint8]:
        whole = _Pass(self._frames, self._keywords, outputs, keeps_spots=keeps_spots)
        try:
            for frame in whole:
                _warn(f"{frame.file}: image {frame.image}: {frame.error}")
        finally:
            whole.close()
        return whole.run.take_spots()


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=4)


class _Pass(Iterator[FrameRecord]):
    """Once through the frames. Without `gives_frames`, it yields only those that are damaged."""

    def __init__(
        self,
        frames: Frames,
        keywords: dict[str, Any],
        outputs: list[bytes],
        gives_frames: bool = False,
        keeps_spots: bool = False,
    ) -> None:
        self.run = _core.Run(frames._frames, keywords, outputs, gives_frames, keeps_spots)
        self.close = weakref.finalize(self, self.run.close)  # also before the interpreter ends

    @property
    def has_ended(self) -> bool:
        return not self.close.alive

    def __next__(self) -> FrameRecord:
        try:
            parts = None if self.has_ended else self.run.next()
            for message in self.run.take_warnings():
                _warn(message)
            if parts is None:
                raise StopIteration
        except BaseException:
            self.close()
            raise
        return frame_of(parts)


def open(inputs: Inputs, *, threads: int = 0, **options: Unpack[ReadOptions]) -> Frames:
    """The frames of files, folders or templates, as `braggart find` reads them.

    `threads` share the decoding of a frame, where its codec allows; 0 is all cores.
    """
    return Frames(inputs, threads=threads, **options)


def find(inputs: Inputs | Frames, **options: Unpack[RunOptions]) -> Run:
    """The spots of files, folders or templates, frame by frame, as by `braggart find`."""
    return Run(inputs, **options)
