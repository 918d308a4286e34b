"""A hash table from a word's bytes to its row, which kernels can read."""

import numpy as np

from .._util.kernels import kernel, leaf
from .._util.simd import prefetch

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ / φ, the usual multiplier of a hash
_FNV_OFFSET = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)


@leaf
def scramble(state: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@leaf
def word_key(data: np.ndarray, start: int, end: int, without: int) -> np.int64:
    """A 64-bit hash of data[start:end], less the byte at `without`. Never 0, the empty slot."""
    state = _FNV_OFFSET
    for at in range(start, end):
        if at != without:
            state = (state ^ np.uint64(data[np.uint64(at)])) * _FNV_PRIME
    return np.int64(scramble(state) | np.uint64(1))


@kernel
def empty_index(capacity: int) -> np.ndarray:
    """Slots of (key, row), at most half full."""
    size = 2
    while size < 2 * capacity:
        size *= 2
    return np.zeros((size, 2), dtype=np.int64)


@leaf
def _slot(index: np.ndarray, key: np.int64) -> int:
    mask = len(index) - 1
    slot = int(key >> 1 & mask)
    while index[slot, 0] != key and index[slot, 0] != 0:
        slot = (slot + 1) & mask
    return slot


@leaf
def prefetch_slot(index: np.ndarray, key: np.int64) -> None:
    prefetch(np.int64(index.ctypes.data) + (key >> 1 & len(index) - 1) * index.strides[0])


@leaf
def find(index: np.ndarray, key: np.int64) -> int:
    """The key's row, or -1."""
    slot = _slot(index, key)
    return index[slot, 1] if index[slot, 0] else -1


@kernel
def insert(index: np.ndarray, key: np.int64, row: int) -> int:
    """Add the key unless it is there, and return its row."""
    slot = _slot(index, key)
    if index[slot, 0] == 0:
        index[slot, 0], index[slot, 1] = key, row
    return index[slot, 1]


@kernel
def doubled(index: np.ndarray) -> np.ndarray:
    larger = empty_index(len(index))
    for slot in range(len(index)):
        if index[slot, 0]:
            insert(larger, index[slot, 0], index[slot, 1])
    return larger
