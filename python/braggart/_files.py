"""Frames in files."""

from __future__ import annotations

import operator
import warnings
import weakref
from collections.abc import Generator, Iterator, Sequence
from functools import cached_property
from typing import Any, Self, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import PIXEL_TYPES
from ._errors import DataWarning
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
from ._results import SPOT, Frame, Table, frame_of, table_of


class Frames(Sequence[NDArray[Any]]):
    """The frames of some files, which are decoded as they are asked for. See `open`.

    `frames[i]` is a NumPy array of the stored values, and a slice is a stack. The properties are
    those of the first frame. Several threads may read at once.
    """

    def __init__(self, inputs: Inputs, *, threads: int = 0, **options: Unpack[ReadOptions]) -> None:
        self._inputs = inputs_of(inputs)
        self._keywords = {"threads": threads, **options}
        self._threads = operator.index(threads)
        self._frames = _core.Frames(self._inputs, dict(options))

    def __reduce__(self) -> tuple[Any, ...]:
        return _call, (Frames, (self._inputs,), self._keywords)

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
        if isinstance(chosen, int):
            data, kind, shape = self._frames.read(chosen, self._threads)
            return data.view(PIXEL_TYPES[kind]).reshape(shape)
        stack = np.empty((len(chosen), *self.shape), self.dtype)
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


class Run(Iterator[Frame]):
    """The whole pipeline on some files. See `find`.

    Iterating gives each `Frame` in order, while threads work a little ahead. `spots()` and
    `write()` each make a run of their own. `close()`, or leaving a `with`, ends the iteration.
    """

    def __init__(self, inputs: Inputs | Frames, **options: Unpack[RunOptions]) -> None:
        self._keywords = find_keywords(options)
        reading = {k: self._keywords.pop(k) for k in ReadOptions.__annotations__ if k in options}
        if isinstance(inputs, Frames) and reading:
            raise TypeError(f"{', '.join(reading)} must go to open(), since the frames are open")
        _core.check_options(self._keywords)
        self._frames = inputs if isinstance(inputs, Frames) else Frames(inputs, **reading)
        self._iteration = _run(self._frames, self._keywords, [], gives_frames=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return _call, (Run, (self._frames,), self._keywords)

    def __len__(self) -> int:
        return len(self._frames)

    def __next__(self) -> Frame:
        return next(self._iteration)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._iteration.close()

    def spots(self) -> Table:
        """All the spots, joined in 3D along sweeps: the table of `braggart find -o spots.csv`."""
        return table_of(self._finish([], keeps_spots=True), SPOT)

    def write(self, outputs: Inputs) -> None:
        """Writes one file or several, as `braggart find -o` does."""
        self._finish(paths_of("outputs", outputs), keeps_spots=False)

    def _finish(self, outputs: list[bytes], keeps_spots: bool) -> NDArray[np.uint8]:
        run = _run(self._frames, self._keywords, outputs, keeps_spots=keeps_spots)
        try:
            while True:
                frame = next(run)
                _warn(f"{frame.file}: image {frame.image}: {frame.error}")
        except StopIteration as end:
            spots: NDArray[np.uint8] = end.value
            return spots
        finally:
            run.close()


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=4)


def _run(
    frames: Frames,
    keywords: dict[str, Any],
    outputs: list[bytes],
    gives_frames: bool = False,
    keeps_spots: bool = False,
) -> Generator[Frame, None, NDArray[np.uint8]]:
    """Yields every frame, or only those that are damaged, and returns the spots that it kept."""
    run = _core.Run(frames._frames, keywords, outputs, gives_frames, keeps_spots)
    close = weakref.finalize(frames, run.close)  # also before the interpreter ends
    try:
        while True:
            parts = run.next()
            for message in run.take_warnings():
                _warn(message)
            if parts is None:
                return run.take_spots()
            yield frame_of(parts)
    finally:
        close()


def open(inputs: Inputs, *, threads: int = 0, **options: Unpack[ReadOptions]) -> Frames:
    """The frames of files, folders or templates, as `braggart find` reads them.

    `threads` share the decoding of a frame, where its codec allows; 0 is all cores.
    """
    return Frames(inputs, threads=threads, **options)


def find(inputs: Inputs | Frames, **options: Unpack[RunOptions]) -> Run:
    """The spots of files, folders or templates, frame by frame, as by `braggart find`."""
    return Run(inputs, **options)
