"""Splitting a word into WordPiece's pieces, by greedy longest match."""

from libc.stdint cimport int32_t, uint8_t, uint64_t

from .hashing cimport GOLDEN, HashTable, find, insert, prefetch_slot
from .lookup cimport MAX_WORD_BYTES
from .scanning cimport character_size, code_point


cdef enum:
    ACCENTED = 0x3100  # No later letter has an accent to lose.
    _STARTING = 1  # the key of the root of the pieces that start a word,
    _CONTINUING = 3  # and of those that continue one
    _PREFIX = -2  # in place of a row, for what only leads to longer pieces
    _USUAL_START = 6  # letters in a word's first piece,
    _USUAL_REST = 4  # and in a later one

cdef struct Trie:
    HashTable nodes
    int32_t[ACCENTED] bare  # each letter without its accents
    uint8_t[ACCENTED] used  # whether some piece has the letter


cdef inline uint64_t _child(uint64_t key, int point) noexcept nogil:
    key = (key + 4 * <uint64_t>point) * GOLDEN
    return key ^ key >> 32 | 1


cdef inline const uint8_t* add_piece(
    Trie* trie, const uint8_t* at, Py_ssize_t row, bint prefixes
) except NULL nogil:
    """Add the piece that ends at a newline, or else its prefixes. Return where the next starts."""
    cdef uint64_t key = _STARTING
    cdef int point
    if at[0] == c"#" and at[1] == c"#":
        key, at = _CONTINUING, at + 2
    while at[0] != c"\n":
        point = code_point(at)
        key, at = _child(key, point), at + character_size(at)
        if point < ACCENTED:
            trie.used[point] = True
        if prefixes or at[0] == c"\n":
            insert(&trie.nodes, key, <Py_ssize_t>_PREFIX if prefixes else row)
    return at + 1


cdef inline void prefetch_pieces(
    const Trie* trie, const uint8_t* start, const uint8_t* end
) noexcept nogil:
    """Ask for the nodes that a word of plain letters is likely to need."""
    cdef Py_ssize_t size = min(end - start, 2 * _USUAL_START), first, at
    cdef uint64_t key
    for first in range(size):
        key = _CONTINUING if first else _STARTING
        for at in range(first, min(first + (_USUAL_REST if first else _USUAL_START), size)):
            key = _child(key, start[at] | 32)
            prefetch_slot(&trie.nodes, key)


cdef inline Py_ssize_t _longest(
    const Trie* trie, uint64_t key, const int32_t* points, Py_ssize_t size, Py_ssize_t* length
) noexcept nogil:
    """The row of the longest piece that these characters start with, or -1, and its length."""
    cdef Py_ssize_t best = -1, row, last
    length[0] = 1
    for last in range(size):
        key = _child(key, points[last])
        row = find(&trie.nodes, key)
        if row == -1:
            break
        if row != _PREFIX:
            best, length[0] = row, last + 1
    return best


cdef inline Py_ssize_t split_word(
    const Trie* trie, const uint8_t* start, const uint8_t* end, bint whole, int32_t* rows
) noexcept nogil:
    """Write the rows of the word's pieces, and count them. An overlong word has none.

    Unless `whole`, no word is a single piece of several characters.
    """
    cdef int32_t[MAX_WORD_BYTES] points
    cdef Py_ssize_t size = 0, at = 0, count = 0, row, length, limit
    cdef int point
    if end - start > MAX_WORD_BYTES:
        return 0
    while start < end:
        point = code_point(start)
        point += 32 if c"A" <= point <= c"Z" else 0
        points[size] = trie.bare[point] if point < ACCENTED and not trie.used[point] else point
        start, size = start + character_size(start), size + 1
    while at < size:
        limit = size - at if whole or at else max(size - 1, 1)
        row = _longest(trie, _CONTINUING if count else _STARTING, &points[at], limit, &length)
        if row < 0:
            limit = size - at
            row = _longest(trie, _STARTING if count else _CONTINUING, &points[at], limit, &length)
        if row >= 0:
            rows[count] = row
            count += 1
        elif points[at] < ACCENTED and trie.bare[points[at]] != points[at]:
            points[at], length = trie.bare[points[at]], 0
        at += length
    return count
