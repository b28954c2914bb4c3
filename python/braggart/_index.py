"""Indexing spots that were found earlier."""

from __future__ import annotations

import json
import warnings
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._errors import DataWarning, SettingError
from ._keywords import IndexOptions, LatticeOptions
from ._options import find_keywords, find_texts
from ._results import INDEX, Table, table_of
from ._run import Run
from ._values import Inputs


class _StoredRun(Run):
    _inputs_are_spots = True


def index(inputs: Inputs, **options: Unpack[IndexOptions]) -> Run:
    """Indexes spots that were found earlier, as `braggart index` does. It opens no images.

    The inputs are a DIALS `.expt` file with its `.refl` file, or a `.h5` file of braggart's.
    """
    return _StoredRun(inputs, **find_keywords(IndexOptions.__annotations__, options))


def index_vectors(
    q: ArrayLike,
    intensity: ArrayLike | None = None,
    frame: ArrayLike | None = None,
    **options: Unpack[LatticeOptions],
) -> tuple[list[dict[str, Any]], Table]:
    """Returns the lattices of stills, and the `lattice`, `h`, `k` and `l` of each spot.

    `q` has a row for each spot: s1 - s0 in 1/Angstrom, with the beam along -z. The search starts
    with the spots of greatest `intensity`, or else with those nearest to the beam. `frame` says
    which still each spot is on, if there are several.
    """
    vectors = np.asarray(q, np.float64)
    if vectors.ndim != 2 or vectors.shape[1] != 3:
        raise SettingError(f"q must have the shape (spots, 3), not {vectors.shape}")
    count = len(vectors)
    strengths = np.zeros(count) if intensity is None else np.asarray(intensity, np.float64)
    stills = np.zeros(count, int) if frame is None else np.asarray(frame)
    if strengths.shape != (count,) or stills.shape != (count,):
        raise SettingError(
            f"intensity and frame must each have one value for each of {count} spots"
        )
    order = np.argsort(stills, kind="stable")
    names, sizes = np.unique(stills, return_counts=True)
    texts = find_texts(find_keywords(LatticeOptions.__annotations__, options))
    found, rows, messages = _core.index_vectors(
        np.ascontiguousarray(vectors[order]), strengths[order], sizes.tolist(), texts
    )
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=2)
    lattices = [json.loads(lattice) for lattice in found]
    for lattice in lattices:
        lattice["frame"] = names[lattice["frame"]].item()
        del lattice["rmsd_px"], lattice["shift"]
    return lattices, table_of(rows, INDEX)[np.argsort(order)]
