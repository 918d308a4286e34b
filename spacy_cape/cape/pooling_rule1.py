"""`encode` under word rule 1. Saved models pin its every bit, so it does not change."""

import numpy as np

from .._util.kernels import kernel, leaf, prefetch_row
from ..text.index import find, prefetch_slot, word_key
from ..text.reading import word_buffer
from ..text.spans import find_words
from .respelling import add_signature, resemblance

# Signatures together never outweigh this share of the rest, so that junk cannot swamp a text.
_LARGEST_UNKNOWN_SHARE = 0.6


@kernel
def pool_texts(data: np.ndarray, offsets: np.ndarray, table: tuple, out: np.ndarray) -> None:
    # A plain tuple, since Numba takes longer to recognise a named one than to pool a sentence.
    kinds, senses, index, typos, codes, scales, signature = table
    dim = out.shape[1]
    spans = word_buffer(offsets)
    keys, rows = np.empty(len(spans), dtype=np.int64), np.empty(len(spans), dtype=np.int64)
    total = np.empty(dim, dtype=np.float32)
    unknown = np.empty(-(-dim // 64) * 64, dtype=np.float32)
    for text in range(len(out)):
        count = find_words(data, offsets[text], offsets[text + 1], kinds, senses, 1, spans)
        # Three passes, so that each one's cache misses overlap.
        for word in range(count):
            keys[word] = word_key(data, spans[word, 0], spans[word, 1], -1)
            prefetch_slot(index, keys[word])
        known = 0
        total[:] = 0
        for word in range(count):
            row = find(index, keys[word])
            if row >= 0:
                rows[known] = row
                known += 1
                prefetch_row(codes, row)
                continue
            if known == word:
                unknown[:] = 0
            add_signature(unknown, keys[word])
            pieces = resemblance(data, spans[word, 0], spans[word, 1], index, typos)
            for row, weight in (pieces[:2], pieces[2:]):
                if weight:
                    _add_row(total, codes, row, np.float32(weight * scales[row]))
        _add_rows(total, codes, scales, rows, known)
        if known < count:
            _add_capped(total, unknown, signature)
        share = np.float32(1 / max(count, 1))
        for i in range(dim):
            out[text, i] = total[i] * share


@leaf
def _add_row(total: np.ndarray, codes: np.ndarray, row: int, scale: np.float32) -> None:
    for i in range(len(total)):
        total[i] += scale * np.float32(codes[row, i])


@leaf
def _add_rows(
    total: np.ndarray, codes: np.ndarray, scales: np.ndarray, rows: np.ndarray, count: int
) -> None:
    """Four rows at a time, so that the total is read and written a quarter as often."""
    for at in range(0, count - 3, 4):
        a, b, c, d = rows[at], rows[at + 1], rows[at + 2], rows[at + 3]
        of_a, of_b, of_c, of_d = scales[a], scales[b], scales[c], scales[d]
        for i in range(len(total)):
            first = of_a * np.float32(codes[a, i]) + of_b * np.float32(codes[b, i])
            total[i] += first + of_c * np.float32(codes[c, i]) + of_d * np.float32(codes[d, i])
    for at in range(count - count % 4, count):
        _add_row(total, codes, rows[at], scales[rows[at]])


@leaf
def _add_capped(total: np.ndarray, unknown: np.ndarray, signature: float) -> None:
    known_squares = unknown_squares = np.float32(0)
    for i in range(len(total)):
        known_squares += total[i] * total[i]
        unknown_squares += unknown[i] * unknown[i]
    if unknown_squares > 0:
        limit = _LARGEST_UNKNOWN_SHARE * np.sqrt(known_squares / unknown_squares)
        scale = np.float32(min(signature, limit))
        for i in range(len(total)):
            total[i] += scale * unknown[i]
