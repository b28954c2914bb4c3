"""Tables and per-frame records."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import Error

SPOT = np.dtype(_core.spot_row)
INDEXED_SPOT = np.dtype(_core.indexed_spot_row)
INDEX = np.dtype(_core.index_row)
PROFILE = np.dtype(_core.profile_row)
CLUSTER = np.dtype(_core.cluster_row)
LOCAL = np.dtype(_core.local_row)
HIT = np.dtype(_core.hit_row)


class Table(dict[str, NDArray[Any]]):
    """Columns of NumPy arrays, as `table["x"]` or `table.x`. `len(table)` counts the rows.

    A slice, a mask or indices choose rows, and a list of names columns.
    `pandas.DataFrame(table)` converts it.
    """

    def __len__(self) -> int:
        return len(next(iter(self.values()), ()))

    @overload
    def __getitem__(self, key: str) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, key: slice | list[int] | list[str] | NDArray[Any]) -> Table: ...
    def __getitem__(self, key: Any) -> NDArray[Any] | Table:
        if isinstance(key, str):
            return super().__getitem__(key)
        if isinstance(key, list) and all(isinstance(name, str) for name in key):
            return Table({name: self[name] for name in key}) if key else self[:0]
        rows = key if isinstance(key, slice) else np.atleast_1d(key)
        return Table({name: column[rows] for name, column in self.items()})

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name not in self:
            raise AttributeError(f"the table has no column {name}")
        return self[name]

    def __setattr__(self, name: str, column: NDArray[Any]) -> None:
        self[name] = column

    def copy(self) -> Table:
        """Returns a table with copies of the columns."""
        return Table({name: column.copy() for name, column in self.items()})

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Table)
            and list(self.keys()) == list(other.keys())
            and all(np.array_equal(self[name], other[name], equal_nan=True) for name in self)
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return f"<Table of {len(self)} rows: {', '.join(self)}>"


def table_of(data: NDArray[np.uint8], row: np.dtype[Any]) -> Table:
    """The columns are views of the module's rows."""
    rows = data.view(row)
    return Table({name: rows[name] for name in row.names or ()})


def clusters_of(parts: _core.ClusterParts) -> Table:
    rows, positions = parts
    table = table_of(rows, CLUSTER)
    if positions is not None:
        table.update(table_of(positions, LOCAL).items())
    return table


@dataclass(frozen=True)
class FrameRecord:
    """One frame by itself, as if no frames were joined.

    `record` is its line of `braggart find --json`, whose other keys are attributes too, such as
    `frame.image` and `frame.strong_pixels`.
    """

    record: dict[str, Any]
    profile: Table | None  #: `q`, `mean`, `spread` and `pixels` of each ring, given the geometry.
    _spots: Table

    @property
    def error(self) -> str | None:
        """Why the frame could not be used, or None."""
        return self.record.get("error")

    @property
    def spots(self) -> Table:
        """Raises `Error` if the frame could not be used, so that it never passes for a blank."""
        if self.error:
            raise Error(f"{self.file}: image {self.image}: {self.error}")
        return self._spots

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["record"][name]
        except KeyError:
            raise AttributeError(f"the frame has no {name}") from None


def frame_of(parts: _core.FrameParts) -> FrameRecord:
    record, spots, profile = parts
    rings = None if profile is None else table_of(profile, PROFILE)
    keys = json.loads(record)
    return FrameRecord(keys, rings, table_of(spots, INDEXED_SPOT if "lattices" in keys else SPOT))
