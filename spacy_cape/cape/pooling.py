"""The kernel behind `encode`: from folded bytes to the mean of the words' vectors.

An unknown word is the sum of its pieces and of a vector from its hash. Junk gives itself away by
falling into many short pieces, and two limits keep it from swamping a text.
"""

import numpy as np

from .._util.kernels import inlined, kernel, leaf
from .._util.simd import AHEAD, LANES, entry_at, prefetch, sum_columns, write_signs
from ..text.index import GOLDEN, find, scramble
from ..text.reading import END, MAX_WORD_BYTES, ROW, START, folded_key, read_words, word_buffer
from .pieces import split_word

MOST_PIECES = 6  # The pieces of a word with more fade, by the square of the excess.
SOUND_PIECE = 2.25  # A word is sound if its pieces average this many letters.
# Unless most are sound, a text's unknown words together weigh as this many words, or as this share
# of the known ones if that is more.
FREE_WORDS, UNKNOWN_SHARE = 3, 0.6
_BLOCK = 256  # rows that are summed in single precision
_SIGNED_WORDS = 32  # hashed vectors that wait to be summed
_FIRST_TERMS = 16


@kernel
def pool_texts(data: np.ndarray, offsets: np.ndarray, table: tuple, out: np.ndarray) -> None:
    # Plain tuples, since Numba takes longer to recognise a named one than to pool a sentence.
    dim, room = out.shape[1], _BLOCK + MAX_WORD_BYTES + 1
    # Terms are rows that wait to be summed: the address and the weight of each.
    known = np.empty(room, np.int64), np.empty(room, np.float32)
    unknown = np.empty(room, np.int64), np.empty(room, np.float32)
    signs = np.empty((_SIGNED_WORDS, -(-dim // LANES) * LANES), np.int8)
    scratch = word_buffer(offsets), np.empty(MAX_WORD_BYTES, np.int32), signs, np.zeros((2, dim))
    _pool(data, offsets, table, out, known, unknown, scratch)


@leaf
def _pool(
    data: np.ndarray,
    offsets: np.ndarray,
    table: tuple,
    out: np.ndarray,
    known: tuple,
    unknown: tuple,
    scratch: tuple,
) -> None:
    kinds, senses, index, trie, letters, codes, scales, own_codes, own_scales, signature = table
    words, pieces, signs, sums = scratch
    for text in range(len(out)):
        count = read_words(data, offsets[text], offsets[text + 1], kinds, senses, index, words)
        vector, share = out[text], np.float32(1 / max(count, 1))
        known_terms = unknown_terms = signed = unknown_words = sound_words = 0
        spilled = False
        for word in range(count):
            start, end, row = words[word, START], words[word, END], words[word, ROW]
            if row < 0 and end - start > 2 and data[end - 2] == ord("$"):  # A sense that it lacks.
                end -= 2
                row = find(index, folded_key(data, start, end))
            if row >= 0 and unknown_words > FREE_WORDS and _is_glued(data, words, word):
                _put_row(unknown, unknown_terms, codes, scales, row, share)
                unknown_terms += 1
            elif row >= 0:
                _put_row(known, known_terms, codes, scales, row, share)
                known_terms += 1
            else:
                size = split_word(data, start, end, trie, letters, pieces, True)
                weight = np.float32(share * min(1.0, MOST_PIECES / max(size, 1)) ** 2)
                for piece in range(size):
                    row, at = pieces[piece], unknown_terms + piece
                    if row < len(codes):
                        _put_row(unknown, at, codes, scales, row, weight)
                    else:
                        _put_row(unknown, at, own_codes, own_scales, row - len(codes), weight)
                _sign(signs[signed], folded_key(data, start, end))
                at = unknown_terms + size
                unknown[0][at], unknown[1][at] = signs[signed].ctypes.data, share * signature
                unknown_terms, signed, unknown_words = at + 1, signed + 1, unknown_words + 1
                sound_words += 0 < SOUND_PIECE * size <= _length(data, start, end)
            if known_terms + unknown_terms >= _BLOCK or signed == len(signs):
                _spill(sums[0], known, known_terms, vector)
                _spill(sums[1], unknown, unknown_terms, vector)
                known_terms, unknown_terms, signed, spilled = 0, 0, 0, True
        trust = _trust(unknown_words, sound_words)
        if spilled or trust < 1:
            _spill(sums[0], known, known_terms, vector)
            _spill(sums[1], unknown, unknown_terms, vector)
            _combine(vector, sums[0], sums[1], trust)
        else:
            for at in range(unknown_terms):
                known[0][known_terms + at], known[1][known_terms + at] = (
                    unknown[0][at],
                    unknown[1][at],
                )
            _sum_terms(vector, known, known_terms + unknown_terms)


@inlined
def _is_glued(data: np.ndarray, words: np.ndarray, word: int) -> bool:
    """Whether a known word may be a chance part of base64, and so shares the unknown ones' fate."""
    start = words[word, START]
    return start == words[word - 1, END] or data[start - 1] in (ord("+"), ord("/"))


@leaf
def _trust(unknown: int, sound: int) -> float:
    """The least weight of the unknown words. It is full once two in three are sound."""
    return 1.0 if unknown <= FREE_WORDS else max(FREE_WORDS, 3 * sound - unknown) / unknown


@inlined
def _put_row(
    terms: tuple, at: int, codes: np.ndarray, scales: np.ndarray, row: int, weight: np.float32
) -> None:
    address = np.int64(codes.ctypes.data) + row * codes.shape[1]
    for offset in range(0, AHEAD, LANES):
        prefetch(address + offset)
    if at < _FIRST_TERMS:  # A short sum is over before its own prefetching can help.
        for offset in range(AHEAD, codes.shape[1] + 1, LANES):
            prefetch(address + offset)
    terms[0][np.uint64(at)], terms[1][np.uint64(at)] = address, scales[np.uint64(row)] * weight


@leaf
def _sign(signs: np.ndarray, key: np.int64) -> None:
    """Write ±1 in each dimension, by the word's hash."""
    for block in range(len(signs) // LANES):
        write_signs(signs, block * LANES, scramble(np.uint64(key) + np.uint64(block) * GOLDEN))


@leaf
def _length(data: np.ndarray, start: int, end: int) -> int:
    """A word's length in letters, where a syllable or an ideograph counts as its three bytes."""
    length = end - start
    for at in range(start, end):
        length -= 0xC0 <= data[at] < 0xE0
    return length


@inlined
def _sum_terms(out: np.ndarray, terms: tuple, count: int) -> None:
    rows, weights = terms
    dim = len(out)
    if dim >= LANES:
        for column in range(0, dim, LANES):  # The last columns may overlap those before.
            sum_columns(out, min(column, dim - LANES), rows, weights, count)
        return
    out[:] = 0
    for at in range(count):
        for i in range(dim):
            out[i] += weights[at] * np.float32(entry_at(rows[at] + i))


@leaf
def _spill(total: np.ndarray, terms: tuple, count: int, scratch: np.ndarray) -> None:
    """Add the terms to a total of double precision, which does not drift over a giant text."""
    _sum_terms(scratch, terms, count)
    for i in range(len(total)):
        total[i] += scratch[i]


@leaf
def _combine(out: np.ndarray, known: np.ndarray, unknown: np.ndarray, trust: float) -> None:
    """Write the sum of both totals, with the unknown one held to its limit, and clear them."""
    known_squares, unknown_squares = 0.0, 1e-100
    for i in range(len(out)):
        known_squares += known[i] * known[i]
        unknown_squares += unknown[i] * unknown[i]
    weight = min(1.0, max(trust, UNKNOWN_SHARE * np.sqrt(known_squares / unknown_squares)))
    for i in range(len(out)):
        out[i] = known[i] + weight * unknown[i]
    known[:], unknown[:] = 0, 0
