"""Keeping the best of a stream of scores. The earlier wins a tie."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy


# An entry has a score in its high half and a place in its low half, so it sorts as a number.
cdef struct Best:
    uint64_t* entries  # with room for twice `count`
    Py_ssize_t count, size
    float floor  # what a score must beat


cdef inline Best no_best(uint64_t* entries, Py_ssize_t count) noexcept nogil:
    return Best(entries, count, 0, -INFINITY if count else INFINITY)


cdef inline uint32_t _falling(uint32_t bits) noexcept nogil:
    """A float's bits as a number that falls as the float rises. It is its own inverse."""
    return bits ^ (~(<int32_t>bits >> 31) & 0x7FFFFFFF)


cdef inline void keep_best(Best* best) noexcept nogil:
    """Quickselect, with no branch on a comparison."""
    cdef uint64_t* entries = best.entries
    cdef Py_ssize_t low = 0, high = best.size - 1, last = best.count - 1, below, at
    cdef uint64_t pivot, entry
    cdef uint32_t bits
    if best.size <= best.count:
        return
    while low < high:
        at = low + <Py_ssize_t>(entries[high] * 0x9E3779B97F4A7C15ULL >> 33) % (high - low)
        pivot, below = entries[at], low
        entries[at] = entries[high]
        for at in range(low, high):
            entry = entries[at]
            entries[at] = entries[below]
            entries[below] = entry
            below += entry < pivot
        entries[high] = entries[below]
        entries[below] = pivot
        low, high = (below + 1 if below <= last else low), (below - 1 if below >= last else high)
    bits, best.size = _falling(entries[last] >> 32), best.count
    memcpy(&best.floor, &bits, 4)


cdef inline void offer(Best* best, float score, uint32_t place) noexcept nogil:
    cdef uint32_t bits
    if score > best.floor:
        score = score if score else 0  # Minus zero would sort apart.
        memcpy(&bits, &score, 4)
        best.entries[best.size] = <uint64_t>_falling(bits) << 32 | place
        best.size += 1
        if best.size == 2 * best.count:
            keep_best(best)
