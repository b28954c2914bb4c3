"""From keywords to the module, which reads them as it reads the command line."""

import copy
import operator
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._arrays import to_numpy
from ._errors import SettingError
from ._keywords import Cut
from ._values import FilePath, Geometry, Inputs

Keywords = dict[str, Any]
_Rows = dict[str, dict[str, Any]]
_FIND: _Rows = {row["keyword"]: row for row in _core.options["find"]}
_CLUSTER: _Rows = {row["keyword"]: row for row in _core.options["cluster"]}


def is_stream(name: FilePath | bytes) -> bool:
    return os.fsencode(name).lower().startswith((b"tcp://", b"ipc://"))


def _absolute(path: FilePath | bytes) -> bytes:
    """Files are read later, perhaps from another folder or process."""
    name = os.fsencode(path)
    is_whole = name.startswith(b"/") or is_stream(name)
    return name if is_whole else bytes(Path.cwd()) + b"/" + name


def paths_of(name: str, paths: Inputs) -> list[bytes]:
    try:
        many = [paths] if isinstance(paths, str | bytes | os.PathLike) else list(paths)
        return [_absolute(path) for path in many]
    except TypeError:
        raise TypeError(f"{name} must be a path or a list of paths") from None


def inputs_of(inputs: Inputs) -> list[bytes]:
    """Raises FileNotFoundError for a plain name that leads nowhere."""
    paths = paths_of("inputs", inputs)
    for path in map(os.fsdecode, paths):
        if not any(mark in path for mark in ("#", "?", "::")) and not is_stream(path):
            Path(path).stat()
    return paths


def _plain(rows: _Rows, known: Collection[str], options: Mapping[str, Any]) -> Keywords:
    """Without None, with paths as bytes, NumPy's scalars as Python's, and copies of lists."""
    plain: Keywords = {}
    for name, value in options.items():
        if name not in known:
            raise TypeError(f"there is no keyword {name}")
        is_path = name in rows and rows[name]["kind"] == "path"
        if value is None:
            continue
        if name == "cell" and isinstance(value, str) and re.fullmatch(r"[\d.,\s]+", value):
            plain[name] = value
        elif is_path and rows[name]["repeats"]:
            plain[name] = paths_of(name, value)
        elif is_path and isinstance(value, str | os.PathLike):
            plain[name] = os.fsencode(value) if value == "clock-phase" else _absolute(value)
        elif isinstance(value, np.generic):
            plain[name] = value.item()
        else:
            plain[name] = value if name == "mask" else copy.deepcopy(value)
    return plain


def find_keywords(known: Collection[str], options: Mapping[str, Any]) -> Keywords:
    """They hold nothing of the caller's that could change."""
    keywords = _plain(_FIND, known, options)
    if isinstance(keywords.get("geometry"), Geometry):
        parts = _plain(_FIND, known, vars(keywords.pop("geometry")))
        keywords = parts | keywords
    if not isinstance(keywords.get("mask"), bytes | None):
        mask = to_numpy(keywords["mask"])
        if mask.ndim != 2 or mask.dtype.kind not in "biuf":
            raise SettingError(f"mask must be 2D numbers, not {mask.dtype} of shape {mask.shape}")
        keywords["mask"] = np.ascontiguousarray(mask != 0)
    return keywords


def cluster_keywords(known: Collection[str], options: Mapping[str, Any]) -> Keywords:
    return _plain(_CLUSTER, known, options)


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes) and np.iterable(value)


def _number(value: Any) -> str:
    try:
        return str(operator.index(value))
    except TypeError:
        if isinstance(value, str | bytes):
            raise
        return repr(float(value))


def _numbers(value: Any) -> str:
    return ",".join(map(_numbers, value)) if _is_list(value) else _number(value)


def _words(row: Mapping[str, Any], value: Any) -> list[str | bytes]:
    """What the option would be given on the command line, each time that it stood there."""
    match row["kind"], value:
        case "flag", bool():
            return [str(value).lower()]
        case ("text" | "other", str()) | ("path", bytes()):
            return [value]
        case "path", list() if row["repeats"]:
            return value
        case "path", _ if row["keyword"] == "cell":
            return [value if isinstance(value, str) else _numbers(value)]
        case "number", _:
            return [_number(value)]
        case "other", (str() | 0 | None, str() | None) if row["keyword"] == "tof_range":
            return [":".join(part or "" for part in value)]
        case "other", Mapping():
            return [
                f"{role}={'+'.join(name) if _is_list(name) else name}"
                for role, name in value.items()
            ]
        case "numbers", _ if row["repeats"]:
            if all(map(_is_list, value)):
                return [_numbers(shape) for shape in value]
        case "numbers" | "other", _:
            return [_numbers(value)]
    raise TypeError


def _texts(row: Mapping[str, Any], value: Any) -> list[bytes]:
    try:
        return [os.fsencode(word) for word in _words(row, value)]
    except TypeError:
        raise TypeError(f"{row['keyword']} cannot be {value!r:.100}") from None


def find_texts(keywords: Keywords) -> Keywords:
    """As the module takes them."""
    return {
        name: value
        if name == "mask" and isinstance(value, np.ndarray)
        else _texts(_FIND[name], value)
        for name, value in keywords.items()
    }


def cluster_texts(keywords: Keywords) -> Keywords:
    """Likewise. Each limit of `cuts` becomes that keyword for some modules."""
    texts = {
        name: _texts(_CLUSTER[name], value) for name, value in keywords.items() if name != "cuts"
    }
    for cut in keywords.get("cuts", ()):
        if not isinstance(cut, Mapping):
            raise TypeError(f"cuts must be dictionaries, not {cut!r:.100}")
        limits = _plain(_CLUSTER, Cut.__annotations__, cut)
        first, last = limits.pop("modules", (0, None))
        modules = f"{first}:{'' if last is None else last}=".encode()
        for name, limit in limits.items():
            texts.setdefault(name, []).extend(
                modules + text for text in _texts(_CLUSTER[name], limit)
            )
    return texts
