"""The vectors of all an index's parts. passage_vectors.pyi describes the interface."""

cimport cython
from libc.math cimport fabs, rint, sqrt
from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from .best cimport Best, keep_best, no_best, offer
from .simd cimport SKETCHED, choose_loops, lowest_bit, prefetch_bytes, simd

import numpy as np

choose_loops()

SKETCHED_TOGETHER = SKETCHED

cdef enum:
    ROWS_AHEAD = 12  # The processor's own prefetching stops at the end of each page.

cdef double LEVEL = 0.65  # in deviations. A query's entries are rounded to 0 to 3 of these.

cdef struct Part:
    const int8_t* codes
    const float* scales
    Py_ssize_t first, end


cdef float _sketch_query(const float[::1] query, uint64_t* words) noexcept nogil:
    """Write its signs and levels, and give the product that is lost with each level's sign."""
    cdef Py_ssize_t dim = query.shape[0], i
    cdef double step = LEVEL * sqrt(simd.dot(&query[0], &query[0], dim) / dim)
    cdef uint64_t level
    for i in range(dim if step else 0):
        level = <uint64_t>min(fabs(query[i]) / step + 0.5, 3)
        words[i // 64 * 3] |= <uint64_t>(query[i] > 0) << i % 64
        words[i // 64 * 3 + 1] |= (level & 1) << i % 64
        words[i // 64 * 3 + 2] |= (level >> 1) << i % 64
    # Signs keep √(2 / π) of a product between normal entries.
    return 2 * step / sqrt(dim) / 0.8


@cython.final
cdef class PassageVectors:
    cdef Part* parts
    cdef Py_ssize_t size, dim
    cdef object _arrays  # what the pointers point into

    def __cinit__(self, list parts):
        cdef uint8_t[::1] room = np.empty(len(parts) * sizeof(Part), np.uint8)
        cdef const int8_t[:, ::1] codes
        cdef const float[::1] scales
        self.parts, self._arrays = <Part*>&room[0], (parts, room)
        for number, own in enumerate(parts):
            codes, scales, self.dim = own.codes, own.scales, own.codes.shape[1]
            self.parts[number] = Part(NULL, NULL, self.size, self.size + len(codes))
            if len(codes):
                self.parts[number].codes, self.parts[number].scales = &codes[0, 0], &scales[0]
            self.size += len(codes)

    cdef inline const Part* _part_of(self, Py_ssize_t row, const Part* near) noexcept nogil:
        while row >= near.end:
            near += 1
        while row < near.first:
            near -= 1
        return near

    def rows(self, const int32_t[::1] rows):
        result = np.empty((len(rows), self.dim), np.float32)
        cdef float[:, ::1] out = result
        cdef const Part* part = self.parts
        cdef Py_ssize_t at, own, i
        with nogil:
            for at in range(rows.shape[0]):
                part = self._part_of(rows[at], part)
                own = rows[at] - part.first
                for i in range(self.dim):
                    out[at, i] = part.codes[own * self.dim + i] * part.scales[own]
        return result

    def products(self, const float[::1] query, const int32_t[::1] rows):
        result = np.empty(len(rows), np.float32)
        cdef float[::1] out = result
        cdef int16_t[::1] whole = np.empty(self.dim, np.int16)
        cdef const Part* part = self.parts
        cdef const Part* later = self.parts
        cdef Py_ssize_t dim = self.dim, at, own
        cdef float step = 0
        with nogil:
            # In whole numbers, which are several times as fast, and as fine as a sum can hold.
            for at in range(dim):
                step = max(step, fabs(query[at]))
            step = step / min(0x7FFF, 0x7FFFFFFF // (128 * dim)) if step else 1
            for at in range(dim):
                whole[at] = <int16_t>rint(query[at] / step)
            for at in range(rows.shape[0]):
                own = rows[min(at + ROWS_AHEAD, rows.shape[0] - 1)]
                later = self._part_of(own, later)
                prefetch_bytes(later.codes + (own - later.first) * dim, dim)
                part = self._part_of(rows[at], part)
                own = rows[at] - part.first
                out[at] = simd.dot_whole(&whole[0], part.codes + own * dim, dim)
                out[at] = out[at] * part.scales[own] * step
        return result

    def likeliest(
        self,
        list sketches,
        const float[:, ::1] queries,
        list bonuses,
        const uint8_t[::1] allowed,
        Py_ssize_t count,
    ):
        cdef Py_ssize_t asked = len(queries), words = (queries.shape[1] + 63) // 64
        entries_array = np.empty((asked, 2 * count), np.uint64)
        cdef uint64_t[:, ::1] entries = entries_array
        cdef uint64_t[:, ::1] levels = np.zeros((asked, 3 * words), np.uint64)
        cdef float[::1] costs = np.empty(asked, np.float32)
        cdef uint8_t[::1] room = np.empty(asked * (sizeof(Best) + sizeof(float*)), np.uint8)
        cdef Best* best = <Best*>&room[0]
        cdef const float** bonus = <const float**>(best + asked)
        cdef const float[::1] own
        cdef const uint64_t[:, :, ::1] signs
        cdef float[SKETCHED] scores, added
        cdef Py_ssize_t number, query, block, first, size, i
        cdef uint64_t beating
        for query in range(asked):
            own = bonuses[query]
            bonus[query], best[query] = &own[0], no_best(&entries[query, 0], count)
            costs[query] = _sketch_query(queries[query], &levels[query, 0])
        for number in range(len(sketches)):
            signs = sketches[number]
            with nogil:
                for block in range(signs.shape[0]):
                    first = self.parts[number].first + block * SKETCHED
                    size = min(self.parts[number].end - first, <Py_ssize_t>SKETCHED)
                    for query in range(asked):
                        if size < SKETCHED:
                            memset(added, 0, sizeof(added))
                            memcpy(added, bonus[query] + first, size * sizeof(float))
                        beating = simd.score_sketches(
                            scores,
                            &signs[block, 0, 0],
                            &levels[query, 0],
                            words,
                            bonus[query] + first if size == SKETCHED else <const float*>added,
                            costs[query],
                            best[query].floor,
                        )
                        while beating:
                            i, beating = lowest_bit(beating), beating & beating - 1
                            if i < size and allowed[first + i]:
                                offer(&best[query], scores[i], first + i)
        found = []
        for query in range(asked):
            keep_best(&best[query])
            found.append(entries_array[query, :best[query].size].astype(np.int32))
        return found
