"""The types of values that keywords take."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

FilePath = str | os.PathLike[str]
Inputs = FilePath | Iterable[FilePath]
#: A table as a dictionary of arrays, a `Table`, a pandas DataFrame or a structured array.
Columns = Mapping[str, ArrayLike] | Any
Pair = tuple[float, float]


@dataclass(frozen=True)
class Geometry:
    """A flat detector. Any part may be unknown."""

    wavelength: float | None = None  #: Ångström.
    distance: float | None = None  #: mm.
    beam: Pair | None = None  #: (x, y) in pixels, from the outer corner of the first.
    pixel_size: float | Pair | None = None  #: mm.
