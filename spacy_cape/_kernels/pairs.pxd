"""Pairs of neighbouring words, found by their two rows."""

from libc.stdint cimport uint32_t, uint64_t

from .hashing cimport GOLDEN, HashTable, find


cdef enum:
    FILTER_BITS = 18

cdef struct PairTable:
    HashTable table
    uint64_t[1 << FILTER_BITS >> 6] marks  # Most neighbours are no pair, and stop at this filter.


cdef inline uint64_t pair_key(Py_ssize_t first, Py_ssize_t second) noexcept nogil:
    cdef uint64_t state = (<uint64_t><uint32_t>first << 32 | <uint32_t>second) * GOLDEN
    return (state ^ state >> 32) | 1


cdef inline size_t mark_of(uint64_t key) noexcept nogil:
    return key >> (64 - FILTER_BITS)


cdef inline bint may_be_pair(const PairTable* pairs, uint64_t key) noexcept nogil:
    return pairs.marks[mark_of(key) >> 6] >> (mark_of(key) & 63) & 1


cdef inline Py_ssize_t find_pair(
    const PairTable* pairs, Py_ssize_t first, Py_ssize_t second
) noexcept nogil:
    cdef uint64_t key = pair_key(first, second)
    return find(&pairs.table, key) if may_be_pair(pairs, key) else -1
