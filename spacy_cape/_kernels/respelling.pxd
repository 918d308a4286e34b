"""Unknown words under word rule 1: the known words that they resemble."""

from libc.stdint cimport uint8_t, uint64_t

from .hashing cimport HashTable, find, fnv_key, insert, prefetch_slot
from .scanning cimport is_digit


cdef enum:  # sizes in bytes
    _SHORTEST_PART = 4
    _SHORTEST_CORRECTED = 5
    _LONGEST_CORRECTED = 40

cdef struct Lookalike:
    Py_ssize_t row
    double weight


cdef inline bint _has_digit(const uint8_t* word, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(size):
        if is_digit(word[at]):
            return True
    return False


cdef inline int add_typos(
    HashTable* typos, const uint8_t* word, Py_ssize_t size, Py_ssize_t row
) except -1 nogil:
    """Enter a word under each spelling that lacks one of its bytes."""
    cdef Py_ssize_t without
    if size >= _SHORTEST_CORRECTED and not _has_digit(word, size):
        for without in range(size):
            insert(typos, fnv_key(word, size, without), row)
    return 0


cdef inline Py_ssize_t _commoner(Py_ssize_t row, Py_ssize_t other) noexcept nogil:
    return other if other >= 0 and (row < 0 or other < row) else row


cdef inline Py_ssize_t _correction(
    const HashTable* known, const HashTable* typos, const uint8_t* word, Py_ssize_t size
) noexcept nogil:
    """The commonest word with one byte more, fewer, changed or moved; or -1."""
    cdef uint64_t[_LONGEST_CORRECTED] keys
    cdef Py_ssize_t deletions = size if size > _SHORTEST_CORRECTED else 0, best, at
    for at in range(deletions):  # The look-ups below would each wait for memory.
        keys[at] = fnv_key(word, size, at)
        prefetch_slot(known, keys[at])
        prefetch_slot(typos, keys[at])
    best = find(typos, fnv_key(word, size, -1))
    for at in range(deletions):
        best = _commoner(_commoner(best, find(known, keys[at])), find(typos, keys[at]))
    return best


cdef inline int find_lookalikes(
    const HashTable* known,
    const HashTable* typos,
    const uint8_t* word,
    Py_ssize_t size,
    Lookalike* found,
) noexcept nogil:
    """Write up to two known words that stand in for an unknown one, and count them."""
    cdef Py_ssize_t row, head = 0, tail = 0, cut
    cdef int count = 0
    if size > 2 and word[size - 2] == c"$":  # A sense that the model lacks.
        found[0] = Lookalike(find(known, fnv_key(word, size - 2, -1)), 1.0)
        return found[0].row >= 0
    if not _SHORTEST_CORRECTED <= size <= _LONGEST_CORRECTED or _has_digit(word, size):
        return 0
    found[0] = Lookalike(_correction(known, typos, word, size), 0.8)
    if found[0].row >= 0:
        return 1
    for cut in range(size - 1, _SHORTEST_PART - 1, -1):
        row = find(known, fnv_key(word, cut, -1))
        if row >= 0:
            head = cut
            found[count] = Lookalike(row, (<double>head / size) ** 2)
            count += 1
            break
    for cut in range(max(head - 3, 1), size - _SHORTEST_PART + 1):
        row = find(known, fnv_key(word + cut, size - cut, -1))
        if row >= 0:
            tail = size - cut
            found[count] = Lookalike(row, (<double>tail / size) ** 2)
            count += 1
            break
    return count if 5 * (head + tail) >= 3 * size else 0  # Junk holds a short word here and there.
