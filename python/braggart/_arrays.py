"""Arrays of NumPy, and of any GPU library that speaks DLPack."""

import functools
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import SettingError

_HOST = (1, 3)  # DLPack's devices
_CUDA = (2, 13)
_LEGACY_STREAM = 1

#: In the order of the library's PixelType.
PIXEL_TYPES = [np.dtype(code) for code in ("u1", "i1", "u2", "i2", "u4", "i4", "f4")]


def gpu_of(name: str, array: Any) -> int | None:
    """The number of the GPU that holds the array, or None for the host."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return None
    kind, number = array.__dlpack_device__()
    if kind not in _HOST + _CUDA:
        raise SettingError(f"{name} is on a device that is neither the CPU nor an NVIDIA GPU")
    return int(number) if kind in _CUDA else None


def hand_over(array: Any) -> Any:
    """A GPU's array without a copy, and ordered after the work on the library's current stream."""
    library = library_of(array.__class__)
    if library is None:
        return array.__dlpack__(stream=_LEGACY_STREAM)
    with library.cuda.device(array.device) if library.__name__ == "torch" else array.device:
        return array.__dlpack__(stream=_LEGACY_STREAM)


@functools.cache
def library_of(kind: type) -> Any:
    """CuPy or PyTorch, if this type of array is theirs."""
    names = {base.__module__.partition(".")[0] for base in kind.__mro__}
    return next((sys.modules[name] for name in ("cupy", "torch") if name in names), None)


def contiguous(array: Any) -> Any:
    return array.contiguous() if hasattr(array, "contiguous") else array.copy()


def to_numpy(array: Any) -> NDArray[Any]:
    if gpu_of("mask", array) is not None:
        array = array.cpu() if hasattr(array, "cpu") else array.get()
    return np.asarray(array)


def native(name: str, array: Any) -> NDArray[Any]:
    """Aligned and in the machine's byte order, which it usually is already."""
    if isinstance(array, np.ma.MaskedArray) and array.mask.any():
        raise SettingError(f"{name} is a masked array; give its data, and its mask separately")
    values: NDArray[Any] = np.asarray(array)
    if values.dtype.isnative and values.flags.aligned:
        return values
    return values.astype(values.dtype.newbyteorder("="))


def pixel_type(name: str, dtype: Any) -> int:
    """The place in PIXEL_TYPES of a dtype of NumPy, CuPy or PyTorch.

    Integers of 64 bits are taken as int32, and all floats as float32.
    """
    try:
        is_torch = type(dtype).__module__ == "torch"
        kind = np.dtype(str(dtype).removeprefix("torch.") if is_torch else dtype).newbyteorder("=")
        narrower = {"i8": "i4", "u8": "i4", "f2": "f4", "f8": "f4"}
        return PIXEL_TYPES.index(np.dtype(narrower.get(kind.str[1:], kind.str)))
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be of integers or floats, not {dtype}") from None


def host_pixels(image: Any) -> NDArray[Any]:
    pixels = native("image", image)
    if pixels.dtype.kind == "f" and pixels.dtype.itemsize <= 8:
        return pixels.astype(np.float32, copy=False)
    if pixels.dtype not in PIXEL_TYPES:
        narrow = pixels.astype(PIXEL_TYPES[pixel_type("image", pixels.dtype)])
        if not np.array_equal(narrow, pixels):
            raise SettingError("image has values that int32 cannot hold")
        return narrow
    return pixels


def gpu_pixels(image: Any) -> Any:
    """Floats of another width become float32, where they lie."""
    if not str(getattr(image, "dtype", "")).endswith(("float16", "float64")):
        return image
    return image.float() if hasattr(image, "float") else image.astype(np.float32)
