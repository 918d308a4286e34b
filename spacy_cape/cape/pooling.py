"""The kernel behind `encode`: from folded bytes to the mean of the words' vectors.

An unknown word is the sum of its pieces and of a vector from its hash. Junk gives itself away by
falling into many short pieces, and two limits keep it from swamping a text.
"""

import numpy as np

from .._util.kernels import kernel, leaf, prefetch_row
from ..text.index import find, scramble
from ..text.reading import END, KEY, MAX_WORD_BYTES, ROW, START, folded_key, read_words, word_buffer
from .pieces import split_word

MOST_PIECES = 6  # The pieces of a word with more fade, by the square of the excess.
SOUND_PIECE = 2.25  # A word whose pieces are shorter than this on average is doubtful.
# Doubtful words together weigh as this many words, or as this share of the rest if that is more.
FREE_WORDS, DOUBTFUL_SHARE = 3, 0.6
_BLOCK = 256  # rows that are summed in single precision
_SIGNS = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.float64) * 2 - 1


@kernel
def pool_texts(data: np.ndarray, offsets: np.ndarray, table: tuple, out: np.ndarray) -> None:
    # A plain tuple, since Numba takes longer to recognise a named one than to pool a sentence.
    kinds, senses, index, trie, letters, codes, scales, own_codes, own_scales, signature = table
    dim = out.shape[1]
    words = word_buffer(offsets)
    rows, pieces = np.empty(len(words), np.int32), np.empty(MAX_WORD_BYTES, np.int32)
    sums = np.zeros((2, -(-dim // 64) * 64))
    sound, doubtful, block = sums[0], sums[1], np.empty(dim, np.float32)
    for text in range(len(out)):
        count = read_words(data, offsets[text], offsets[text + 1], kinds, senses, index, words)
        known = doubts = 0
        for word in range(count):
            start, end, key, row = (
                words[word, START],
                words[word, END],
                words[word, KEY],
                words[word, ROW],
            )
            if row < 0 and end - start > 2 and data[end - 2] == ord("$"):  # A sense that it lacks.
                end -= 2
                key = folded_key(data, start, end)
                row = find(index, key)
            if row >= 0:
                rows[known] = row
                known += 1
                prefetch_row(codes, row)
                continue
            size = split_word(data, start, end, trie, letters, pieces, True)
            in_doubt = size == 0 or _length(data, start, end) < SOUND_PIECE * size
            doubts += in_doubt
            total, weight = sums[int(in_doubt)], min(1.0, MOST_PIECES / max(size, 1)) ** 2
            _add_signature(total, key, signature)
            for piece in pieces[:size]:
                if piece < len(codes):
                    _add_row(total, codes[piece], weight * scales[piece])
                else:
                    piece -= len(codes)
                    _add_row(total, own_codes[piece], weight * own_scales[piece])
        for first in range(0, known, _BLOCK):
            _add_rows(sound, block, codes, scales, rows[first : min(first + _BLOCK, known)])
        if doubts:
            _add_doubtful(sound[:dim], doubtful[:dim], doubts)
            doubtful[:] = 0
        share = 1 / max(count, 1)
        for i in range(dim):
            out[text, i] = sound[i] * share
        sound[:] = 0


@leaf
def _length(data: np.ndarray, start: int, end: int) -> int:
    """A word's length in letters, where a syllable or an ideograph counts as its three bytes."""
    length = end - start
    for at in range(start, end):
        length -= 0xC0 <= data[at] < 0xE0
    return length


@leaf
def _add_row(total: np.ndarray, codes: np.ndarray, scale: float) -> None:
    for i in range(len(codes)):
        total[i] += scale * codes[i]


@leaf
def _add_rows(
    total: np.ndarray, block: np.ndarray, codes: np.ndarray, scales: np.ndarray, rows: np.ndarray
) -> None:
    block[:] = 0
    for row in rows:
        for i in range(len(block)):
            block[i] += scales[row] * np.float32(codes[row, i])
    for i in range(len(block)):
        total[i] += block[i]


@leaf
def _add_signature(total: np.ndarray, key: np.int64, size: float) -> None:
    """Add ±size in each dimension, by the word's hash. `total` is a multiple of 64 wide."""
    for block in range(len(total) // 64):
        bits = scramble(np.uint64(key) + np.uint64(block) * np.uint64(0x9E3779B97F4A7C15))
        for byte in range(8):
            value, at = bits >> np.uint64(8 * byte) & np.uint64(255), 64 * block + 8 * byte
            for bit in range(8):
                total[np.uint64(at + bit)] += size * _SIGNS[value, bit]


@leaf
def _add_doubtful(sound: np.ndarray, doubtful: np.ndarray, count: int) -> None:
    sound_squares = doubtful_squares = 0.0
    for i in range(len(sound)):
        sound_squares += sound[i] * sound[i]
        doubtful_squares += doubtful[i] * doubtful[i]
    if doubtful_squares > 0:
        share = DOUBTFUL_SHARE * np.sqrt(sound_squares / doubtful_squares)
        weight = min(1.0, max(FREE_WORDS / count, share))
        for i in range(len(sound)):
            sound[i] += weight * doubtful[i]
