"""Clustering files of hits, and a Timepix's packets as they come."""

import contextlib
import json
import sys
import warnings
import weakref
from collections.abc import Iterator
from typing import Any, Literal, Self, Unpack, overload

import numpy as np

from . import _core
from ._errors import DataWarning, SettingError
from ._keywords import HitFileOptions
from ._options import cluster_keywords, cluster_texts, inputs_of
from ._results import HIT, Table, clusters_of, table_of
from ._stand_ins import files_for
from ._values import Inputs


def _tables(batch: "_core.HitBatch", depth: int) -> tuple[Table, Table]:
    """Returns the hits and the clusters. The warnings point at the caller `depth` calls up."""
    clusters, hits, messages = batch
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=depth + 1)
    return table_of(hits, HIT), clusters_of(clusters)


class ClusterRun(Iterator[Table]):
    """One pass over files of hits, which yields their clusters in batches. See `cluster_batches`.

    `close()`, Ctrl-C or leaving a `with` cuts the pass short, and its outputs then hold a part.
    """

    def __init__(
        self, inputs: Inputs, options: HitFileOptions, rows: int, keeps_hits: bool = False
    ) -> None:
        keywords = cluster_keywords(HitFileOptions.__annotations__, options)
        with contextlib.ExitStack() as stack:
            texts = cluster_texts(stack.enter_context(files_for(keywords)))
            self._run = _core.HitRun(inputs_of(inputs), texts, rows, keeps_hits)
            stack.callback(self._run.close)
            self._stack = stack.pop_all()
            self._closer = weakref.finalize(self, self._stack.close)

    def _next(self) -> tuple[Table, Table] | None:
        try:
            batch = self._run.next() if self._closer.alive else None
            if batch is None:
                self.close()
            return None if batch is None else _tables(batch, 3)
        except BaseException as error:
            self._stack.__exit__(type(error), error, error.__traceback__)
            self.close()
            raise

    def __next__(self) -> Table:
        while tables := self._next():
            if len(tables[1]) > 0:
                return tables[1]
        raise StopIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the pass."""
        self._closer()

    def summary(self) -> dict[str, Any]:
        """Passes over any batches that are left, and returns the counts of the whole run.

        The keys are `hits`, `clusters`, `unlabelled`, `duplicates`, `triggers`, `trigger_edge`,
        `trigger_period` in ns, `other_packets`, `is_damaged`, `was_stopped`, `device` and
        `seconds`.
        """
        while self._next():
            pass
        return dict(json.loads(self._run.summary()))


def cluster_batches(
    inputs: Inputs, *, rows: int = 1_000_000, **options: Unpack[HitFileOptions]
) -> ClusterRun:
    """Clusters files of any length in little memory, as `braggart cluster` does.

    A loop over the run gets tables of at least `rows` clusters, except the last, which together
    are the table of `cluster_files`. Its `summary()` gives the counts.
    """
    if rows < 1:
        raise SettingError(f"rows must be 1 or more, not {rows}")
    return ClusterRun(inputs, options, rows)


@overload
def cluster_files(
    inputs: Inputs, *, hits: Literal[False] = False, **options: Unpack[HitFileOptions]
) -> Table: ...
@overload
def cluster_files(
    inputs: Inputs, *, hits: Literal[True], **options: Unpack[HitFileOptions]
) -> tuple[Table, Table]: ...
def cluster_files(
    inputs: Inputs, *, hits: bool = False, **options: Unpack[HitFileOptions]
) -> Table | tuple[Table, Table]:
    """Returns all the clusters of Timepix3 files or tables, as `braggart cluster` finds them.

    With `hits`, it returns the hits with their labels and then the clusters. Data that could not
    be used give a `DataWarning`.
    """
    if not isinstance(hits, bool):
        raise TypeError("hits is True or False; write_hits names a file for them")
    with ClusterRun(inputs, options, sys.maxsize, hits) as run:
        tables = run._next()
    assert tables, "a run that ends well has a last batch"
    return tables if hits else tables[1]


class PacketClusterer:
    """Clusters the bytes of a `.tpx3` file or stream as they come, in pieces of any size.

    The tables that `add()` and `finish()` return are together those of one pass over the whole.
    It takes the keywords of `cluster_files`, except those for tables and local positions.
    """

    def __init__(self, **options: Unpack[HitFileOptions]) -> None:
        for_tables = {"columns", "time_scale", "gains", "gain_rule", "pitch", "origin", "geometry"}
        keywords = cluster_keywords(HitFileOptions.__annotations__.keys() - for_tables, options)
        self._summary: str | None = None
        with files_for(keywords) as named:
            self._clusterer = _core.PacketClusterer(cluster_texts(named))

    def add(self, piece: Any) -> Table:
        """Takes bytes or an array of words, and returns the clusters that can no longer grow."""
        data = np.ascontiguousarray(piece) if isinstance(piece, np.ndarray) else piece
        return _tables(self._clusterer.add(np.frombuffer(data, np.uint8)), 2)[1]

    def finish(self) -> Table:
        """Returns the last clusters, and completes the outputs. Nothing can be added afterwards."""
        batch, self._summary = self._clusterer.finish()
        return _tables(batch, 2)[1]

    def summary(self) -> dict[str, Any]:
        """Returns the counts of the run, as `ClusterRun.summary` does, after `finish()`."""
        if self._summary is None:
            raise SettingError("there is no summary before finish()")
        return dict(json.loads(self._summary))
