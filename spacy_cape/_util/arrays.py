"""Checking arrays that come from a file, since kernels read them unchecked; and making some."""

import math

import numpy as np

_CACHE_LINE = 64


def check_array(name: str, array: np.ndarray, dtype: type, *shape: int) -> None:
    """A size of -1 stands for any. The array becomes read-only, as it is when memory-mapped."""
    if (
        array.dtype != dtype
        or array.ndim != len(shape)
        or any(wanted not in (-1, size) for wanted, size in zip(shape, array.shape, strict=True))
    ):
        raise ValueError(f"its {name} do not fit its other arrays")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError(f"its {name} are not all numbers")
    array.flags.writeable = False


def check_numbers(name: str, array: np.ndarray, *shape: int) -> None:
    """That it holds finite floats of any precision, in this shape."""
    check_array(name, array.view(), array.dtype.type if array.dtype.kind == "f" else float, *shape)


def check_below(name: str, array: np.ndarray, limit: int) -> None:
    if array.size and not 0 <= array.min() <= array.max() < limit:
        raise ValueError(f"its {name} are out of range")


def check_offsets(name: str, offsets: np.ndarray, parts: int, total: int) -> None:
    """That they divide `total` entries into so many parts."""
    check_array(name, offsets, np.int64, parts + 1)
    if offsets[0] != 0 or offsets[-1] != total or (offsets[1:] < offsets[:-1]).any():
        raise ValueError(f"its {name} are out of order")


def distinct(numbers: np.ndarray) -> np.ndarray:
    """As `np.unique`, whose hash table takes many times as long as sorting does."""
    numbers, is_new = np.sort(numbers), np.ones(len(numbers), bool)
    is_new[1:] = numbers[1:] != numbers[:-1]
    return numbers[is_new]


def aligned_empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An array that starts on a cache line, so that its rows lie across as few as they can."""
    size = math.prod(shape) * dtype.itemsize
    room = np.empty(size + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    return room[start : start + size].view(dtype).reshape(shape)


def aligned_copy(array: np.ndarray) -> np.ndarray:
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy
