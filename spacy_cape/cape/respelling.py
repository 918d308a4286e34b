"""Unknown words under word rule 1: the known words that they resemble, and their hash."""

import numpy as np

from .._util.kernels import kernel, leaf
from ..text.index import empty_index, find, insert, prefetch_slot, scramble, word_key
from ..text.vocabulary import Vocabulary

_CORRECTED_WORDS = 40_000  # Only a common word is a likely source of a typo.
_SHORTEST_PIECE, _SHORTEST_CORRECTED, _LONGEST = 4, 5, 40  # bytes
_TYPO_WEIGHT = 0.8
_SIGNS = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.float32) * 2 - 1


def typo_index(vocabulary: Vocabulary) -> np.ndarray:
    """Common words by each spelling that lacks one of their bytes."""
    return _index_deletions(vocabulary.spelling, vocabulary.starts[: _CORRECTED_WORDS + 1])


@kernel
def _index_deletions(spelling: np.ndarray, starts: np.ndarray) -> np.ndarray:
    index = empty_index(starts[-1] - len(starts))
    for row in range(len(starts) - 1):
        start, end = starts[row], starts[row + 1] - 1
        if end - start >= _SHORTEST_CORRECTED and not _has_digit(spelling, start, end):
            for without in range(start, end):
                insert(index, word_key(spelling, start, end, without), row)
    return index


@leaf
def _has_digit(data: np.ndarray, start: int, end: int) -> bool:
    found = False
    for at in range(start, end):
        found |= 48 <= data[at] <= 57
    return found


@leaf
def resemblance(
    data: np.ndarray, start: int, end: int, index: np.ndarray, typos: np.ndarray
) -> tuple[int, float, int, float]:
    """Up to two known rows that stand in for an unknown word, each with its weight."""
    size = end - start
    if size > 2 and data[end - 2] == ord("$"):  # A sense that the model lacks.
        row = find(index, word_key(data, start, end - 2, -1))
        return max(row, 0), 1.0 if row >= 0 else 0.0, 0, 0.0
    if not _SHORTEST_CORRECTED <= size <= _LONGEST or _has_digit(data, start, end):
        return 0, 0.0, 0, 0.0
    row = _correction(data, start, end, index, typos)
    if row >= 0:
        return row, _TYPO_WEIGHT, 0, 0.0
    head = tail = head_size = tail_size = 0
    for cut in range(end - 1, start + _SHORTEST_PIECE - 1, -1):
        row = find(index, word_key(data, start, cut, -1))
        if row >= 0:
            head, head_size = row, cut - start
            break
    for cut in range(start + max(head_size - 3, 1), end - _SHORTEST_PIECE + 1):
        row = find(index, word_key(data, cut, end, -1))
        if row >= 0:
            tail, tail_size = row, end - cut
            break
    if 5 * (head_size + tail_size) < 3 * size:  # Junk holds a short word here and there.
        return 0, 0.0, 0, 0.0
    return head, (head_size / size) ** 2, tail, (tail_size / size) ** 2


@leaf
def _correction(
    data: np.ndarray, start: int, end: int, index: np.ndarray, typos: np.ndarray
) -> int:
    """The commonest word with one byte more, fewer, changed or moved; or -1."""
    for without in range(start - 1, end):  # The look-ups below would each wait for memory.
        key = word_key(data, start, end, without)
        prefetch_slot(index, key)
        prefetch_slot(typos, key)
    best = find(typos, word_key(data, start, end, -1))
    if end - start > _SHORTEST_CORRECTED:
        for without in range(start, end):
            key = word_key(data, start, end, without)
            for row in (find(index, key), find(typos, key)):
                if row >= 0 and (best < 0 or row < best):
                    best = row
    return best


@leaf
def add_signature(total: np.ndarray, key: np.int64) -> None:
    """Add ±1 in each dimension, by the word's hash. `total` is a multiple of 64 wide."""
    for block in range(len(total) // 64):
        bits = scramble(np.uint64(key) + np.uint64(block) * np.uint64(0x9E3779B97F4A7C15))
        for byte in range(8):
            value, at = bits >> np.uint64(8 * byte) & np.uint64(255), 64 * block + 8 * byte
            for bit in range(8):
                total[np.uint64(at + bit)] += _SIGNS[value, bit]
