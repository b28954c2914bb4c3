"""Clustering hits that are held in arrays."""

import warnings
from typing import Any, Unpack

import numpy as np

from . import _core
from ._arrays import gpu_of, hand_over, library_of, native
from ._errors import DataWarning, SettingError
from ._keywords import ClusterOptions
from ._options import cluster_keywords, cluster_texts
from ._results import Table, clusters_of
from ._stand_ins import files_for


class Clusterer:
    """Clusters hits, and keeps its work space from call to call.

    With the device "auto", the work is done where the arrays are.
    """

    def __init__(self, **options: Unpack[ClusterOptions]) -> None:
        self.__setstate__((cluster_keywords(ClusterOptions.__annotations__, options),))

    def __getstate__(self) -> tuple[dict[str, Any]]:
        return (self._keywords,)

    def __setstate__(self, state: tuple[dict[str, Any]]) -> None:
        (self._keywords,) = state
        self._clusterers: dict[int | None, _core.Clusterer] = {None: _make(self._keywords)}

    def __call__(
        self, module: Any, x: Any, y: Any, charge: Any = None, time: Any = None, event: Any = None
    ) -> tuple[Any, Table]:
        """Clusters the hits, which have a 1D array for each column.

        All are of integers, except the charge, and x and y if there is a `radius` or a `reach`.
        `module` may be None, and so may `y` for strips.

        Returns an int32 label for each hit, which is -1 outside any cluster, and the table of
        clusters. For CuPy or PyTorch arrays on a GPU, the labels are such an array too.
        """
        columns = {"module": module, "x": x, "y": y, "charge": charge, "time": time, "event": event}
        given = [_column(name, array) for name, array in columns.items()]
        gpu = gpu_of("x", x)
        library = None if gpu is None else library_of(x.__class__)
        if library is None:
            labels = target = np.empty(np.shape(x), np.int32).ravel()
        else:
            labels = library.empty_like(x, dtype=library.int32).reshape(-1)
            target = hand_over(labels)
        # The module checks the charges in host memory.
        if library is not None and charge is not None and not library.isfinite(charge).all():
            raise SettingError("a charge is not finite")
        table = clusters_of(self._on(gpu).cluster(*given, target))
        if event is None and self._keywords.get("window") is None and _varies(time):
            message = "the hits have times, and without a window they link at any distance in time"
            warnings.warn(message, DataWarning, stacklevel=2)
        return labels, table

    def _on(self, gpu: int | None) -> _core.Clusterer:
        if gpu is None:
            return self._clusterers[None]
        if gpu not in self._clusterers:
            own = f"cuda:{gpu}"
            if self._keywords.get("device", "auto") not in ("auto", "cuda", own):
                raise SettingError(
                    f"x is on {own}, out of reach of device {self._keywords['device']}"
                )
            self._clusterers[gpu] = _make(self._keywords | {"device": own})
        return self._clusterers[gpu]


def _make(keywords: dict[str, Any]) -> _core.Clusterer:
    with files_for(keywords) as named:
        return _core.Clusterer(cluster_texts(named))


def _varies(array: Any) -> bool:
    """False too for an array on a GPU whose library we cannot compute with."""
    is_on_gpu = gpu_of("time", array) is not None
    if array is None or (is_on_gpu and library_of(array.__class__) is None):
        return False
    values = array if is_on_gpu else native("time", array)
    return len(values) > 0 and bool((values != values[0]).any())


def _column(name: str, array: Any) -> Any:
    if array is None and name != "x":
        return None
    if gpu_of(name, array) is not None:
        return hand_over(array)
    values = native(name, array)
    if values.size == 0 and not isinstance(array, np.ndarray):
        return values.astype(int)  # an empty list
    if values.dtype.kind not in "iuf" or values.itemsize > 8:
        raise TypeError(f"{name} must be an array of numbers, not of {values.dtype}")
    return values


def cluster(
    module: Any,
    x: Any,
    y: Any,
    charge: Any = None,
    time: Any = None,
    event: Any = None,
    **options: Unpack[ClusterOptions],
) -> tuple[Any, Table]:
    """Returns a label for each hit and the table of clusters, as a new `Clusterer` does."""
    return Clusterer(**options)(module, x, y, charge, time, event)
