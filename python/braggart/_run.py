"""The whole pipeline, on files or on a detector's stream."""

from __future__ import annotations

import json
import sys
import warnings
import weakref
from collections.abc import Iterator
from typing import Any, Self, Unpack

from . import _core
from ._errors import DataWarning, SettingError
from ._finder import _call
from ._frames import Frames, OpenOptions
from ._keywords import OutputOptions, ReadOptions, RunOptions
from ._options import Keywords, find_keywords, find_texts, inputs_of, is_stream, paths_of
from ._results import INDEXED_SPOT, SPOT, FrameRecord, Table, frame_of, table_of
from ._sequences import Arrays, frames_of, holds_arrays
from ._values import Inputs, Pair


class Run(Iterator[FrameRecord]):
    """A run over some files or a stream, which yields a record for each frame. See `find`.

    Iterating gives each `FrameRecord` in order, while threads work a little ahead. `spots()`,
    `lattices()`, `crystals()` and `write()` each make a pass of their own. Every pass writes the
    outputs that the keywords name. A loop over a run that has ended starts again.

    `close()`, Ctrl-C or leaving a `with` ends a pass. One over a stream or followed files then
    writes what it has; any other writes nothing.
    """

    _inputs_are_spots = False

    def __init__(
        self,
        inputs: Inputs | Frames | Arrays,
        *,
        oscillation: Pair | None = None,
        **options: Unpack[RunOptions],
    ) -> None:
        keywords = self._keywords = find_keywords(RunOptions.__annotations__, options)
        self._pass: _Pass | None = None
        self._passes: weakref.WeakSet[_Pass] = weakref.WeakSet()
        self._frames: _core.Frames | None = None
        self._inputs: list[bytes] = []
        self._given: Any = inputs
        self._oscillation = oscillation
        if not isinstance(inputs, Frames) and holds_arrays(inputs):
            _refuse_reading(keywords, "can only go with files, and these frames are arrays")
            self._frames = frames_of(inputs, oscillation)
        elif oscillation is not None:
            raise TypeError("oscillation is for a sequence of arrays, since files have their own")
        elif isinstance(inputs, Frames):
            self._take_open(inputs)
        else:
            names: Any = inputs
            paths = paths_of("inputs", names) if keywords.get("follow") else inputs_of(names)
            self._given = self._inputs = paths
        self._indexes = self._request(self._keywords, False).indexes
        is_live = keywords.get("follow") or (len(self._inputs) == 1 and is_stream(self._inputs[0]))
        if self._frames is None and not is_live and not self._inputs_are_spots:
            self._frames = _core.Frames(self._inputs, find_texts(keywords))

    def _take_open(self, frames: Frames) -> None:
        """A `.geom` says how frames are read, so another geometry opens them anew."""
        _refuse_reading(self._keywords, "must go to open(), since the frames are open")
        self._inputs, _, opened = frames._opening
        own = {name: opened[name] for name in opened if name not in ReadOptions.__annotations__}
        changes = not self._keywords.keys().isdisjoint(OpenOptions.__annotations__)
        self._keywords = own | self._keywords
        self._frames = frames._frames
        if changes and "geometry" in self._keywords:
            self._frames = _core.Frames(self._inputs, find_texts(opened | self._keywords))

    def _request(self, keywords: Keywords, has_all_outputs: bool) -> _core.Request:
        texts = find_texts(keywords)
        return _core.Request(self._inputs, texts, has_all_outputs, self._inputs_are_spots)

    def __reduce__(self) -> tuple[Any, ...]:
        more = {} if self._oscillation is None else {"oscillation": self._oscillation}
        return _call, (type(self), (self._given,), self._keywords | more)

    def __len__(self) -> int:
        if self._frames is None:
            raise TypeError("a run over live data or stored spots has no length")
        return len(self._frames)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Self:
        if self._pass and self._pass.has_ended:
            self._pass = None
        return self

    def __next__(self) -> FrameRecord:
        self._pass = self._pass or _Pass(self, self._keywords, gives_frames=True)
        return next(self._pass)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends any pass that is under way, and completes its outputs."""
        for under_way in list(self._passes):
            under_way.close()

    def spots(self) -> Table:
        """Returns all the spots, joined in 3D along sweeps, with the columns of the CSV file."""
        rows = _Pass(self, self._keywords, keeps_spots=True).finish().take_spots()
        return table_of(rows, INDEXED_SPOT if self._indexes else SPOT)

    def lattices(self) -> list[dict[str, Any]]:
        """Returns the lattices of all stills and sweeps. A sweep's first has `bravais` too."""
        found = _Pass(self, self._keywords | {"index": True}).finish().take_lattices()
        return [json.loads(lattice) for lattice in found]

    def crystals(self) -> list[dict[str, Any]]:
        """Returns the crystals of a grid scan, the best first, as a `centring` file has them."""
        if "grid" not in self._keywords:
            raise SettingError("crystals() needs a run with a grid")
        _, centring = _Pass(self, self._keywords).finish().reports()
        return list(json.loads(centring)["crystals"]) if centring else []

    def write(self, outputs: Inputs = (), **options: Unpack[OutputOptions]) -> None:
        """Writes one file or several, as `braggart find -o` does."""
        more = find_keywords(OutputOptions.__annotations__, options)
        named = [
            *self._keywords.get("output", ()),
            *more.get("output", ()),
            *paths_of("outputs", outputs),
        ]
        _Pass(self, self._keywords | more | {"output": named}, has_all_outputs=True).finish()


def _refuse_reading(keywords: Keywords, reason: str) -> None:
    if reading := [name for name in keywords if name in ReadOptions.__annotations__]:
        raise TypeError(f"{', '.join(reading)} {reason}")
    if keywords.get("follow"):
        raise TypeError("follow takes the name of the files, not frames that are open")


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=4)


class _Pass(Iterator[FrameRecord]):
    """Once through the frames. Without `gives_frames`, it may yield only those that are damaged."""

    def __init__(
        self,
        run: Run,
        keywords: Keywords,
        gives_frames: bool = False,
        keeps_spots: bool = False,
        has_all_outputs: bool = False,
    ) -> None:
        self._prints_records = keywords.get("json", False)
        request = run._request(keywords, has_all_outputs)
        frames = run._frames
        self._is_live = frames is None and not run._inputs_are_spots
        self._run = _core.Run(request, frames, gives_frames or self._prints_records, keeps_spots)
        self._closer = weakref.finalize(self, self._run.close)  # also before the interpreter ends
        run._passes.add(self)

    @property
    def has_ended(self) -> bool:
        return not self._closer.alive

    def close(self) -> None:
        writes_a_part = self._is_live and not self.has_ended
        self._closer()
        for message in self._run.take_warnings() if writes_a_part else ():
            _warn(message)

    def __next__(self) -> FrameRecord:
        if self.has_ended:
            raise StopIteration
        try:
            parts = self._run.next()
            for message in self._run.take_warnings():
                _warn(message)
            if parts is None:
                sys.stderr.write(self._run.reports()[0])
                raise StopIteration
            if self._prints_records:
                sys.stdout.write(parts[0] + "\n")
                sys.stdout.flush()
        except BaseException:
            self.close()
            raise
        return frame_of(parts)

    def finish(self) -> _core.Run:
        """Goes through all the frames, and warns of those that are damaged."""
        try:
            for frame in self:
                if frame.error:
                    _warn(f"{frame.file}: image {frame.image}: {frame.error}")
        finally:
            self.close()
        return self._run


def find(
    inputs: Inputs | Frames | Arrays,
    *,
    oscillation: Pair | None = None,
    **options: Unpack[RunOptions],
) -> Run:
    """Finds the spots in files, folders, templates or a stream, as `braggart find` does.

    The inputs may also be any sequence of arrays, which is read as the run goes. Those are stills,
    unless `oscillation` gives the first frame's start and each frame's width in degrees.
    """
    return Run(inputs, oscillation=oscillation, **options)
