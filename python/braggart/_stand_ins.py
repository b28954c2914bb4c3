"""Arrays in place of the files that the keywords for hits name.

Each is written to a temporary file, so that one reader checks arrays and files alike.
"""

import contextlib
import csv
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import to_numpy
from ._errors import Error, SettingError
from ._options import Keywords

#: For a plain array, the column that its last axis stands for.
_AXES = {"column_offsets": "x", "time_walk": "tot"}
_TAKE_ARRAYS = ("mask", "energy", "gains", "geometry", *_AXES)


def _columns(value: Any) -> dict[str, NDArray[Any]] | None:
    """None unless the value is a table of some kind."""
    if isinstance(value, np.ndarray):
        names = value.dtype.names
    else:
        names = value.keys() if hasattr(value, "keys") else None
    return None if names is None else {str(name): to_numpy(value[name]) for name in names}


def _write_table(name: str, columns: Mapping[str, NDArray[Any]], path: Path) -> None:
    if len({column.shape for column in columns.values()}) != 1 or any(
        column.ndim != 1 for column in columns.values()
    ):
        raise SettingError(f"the columns of {name} must be 1D arrays of one length")
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        csv.writer(file).writerows([columns.keys(), *rows])


def _table_of_ticks(name: str, ticks: NDArray[Any]) -> dict[str, NDArray[Any]]:
    if ticks.ndim not in (1, 2):
        raise SettingError(f"{name} must have ticks by {_AXES[name]}, or by chip and {_AXES[name]}")
    axes = ["chip", _AXES[name]][-ticks.ndim :]
    places = np.indices(ticks.shape).reshape(ticks.ndim, -1)
    return dict(zip(axes, places, strict=True)) | {"ticks": ticks.ravel()}


def _write_energy(value: Any, folder: Path) -> None:
    matrices = [value[letter] for letter in "abct"] if isinstance(value, Mapping) else list(value)
    if len(matrices) != 4 or any(np.ndim(matrix) not in (2, 3) for matrix in matrices):
        raise SettingError("energy must be the four matrices a, b, c and t")
    folder.mkdir()
    for letter, matrix in zip("abct", map(to_numpy, matrices), strict=True):
        np.savetxt(folder / f"{letter}.txt", matrix.reshape(-1, matrix.shape[-1]), "%.17g")


def _write(name: str, value: Any, folder: Path) -> Path:
    if name == "energy":
        _write_energy(value, folder / name)
        return folder / name
    columns = _columns(value)
    if columns is None and name == "mask":
        mask = to_numpy(value)
        if mask.ndim not in (2, 3) or mask.dtype.kind not in "biuf":
            raise SettingError(f"mask must be 2D numbers, not {mask.dtype} of shape {mask.shape}")
        np.save(folder / "mask.npy", (mask != 0).astype(np.uint8).reshape(-1, mask.shape[-1]))
        return folder / "mask.npy"
    if columns is None and name not in _AXES:
        raise TypeError(f"{name} must be the name of a file, or a table of named columns")
    table = _table_of_ticks(name, to_numpy(value)) if columns is None else columns
    _write_table(name, table, folder / f"{name}.csv")
    return folder / f"{name}.csv"


@contextlib.contextmanager
def files_for(keywords: Keywords) -> Iterator[Keywords]:
    """Gives the keywords with a file in place of each array. The files last for the context."""
    arrays = [name for name in _TAKE_ARRAYS if not isinstance(keywords.get(name, b""), bytes)]
    if not arrays:
        yield keywords
        return
    with tempfile.TemporaryDirectory(prefix="braggart-") as folder:
        files = {name: _write(name, keywords[name], Path(folder)) for name in arrays}
        try:
            yield keywords | {name: bytes(path) for name, path in files.items()}
        except Error as error:
            for path in files.values():
                error.args = (str(error).replace(str(path), "the array"),)
            raise
