"""Random draws from a packed corpus. sampling.pyi describes the interface."""

cimport cython
from libc.math cimport pow, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t

from .hashing cimport GOLDEN, scramble
from .pairs cimport find_pair
from .reading cimport PairIndex
from .simd cimport prefetch

import numpy as np


cdef enum:
    SHORTEST_SPAN = 3  # words
    SPAN_RANGE = 8  # Lengths are log-uniform, up to so many times the shortest.
    RARE = 100  # Words with fewer uses than this are all about equally favoured.
    AHEAD = 8  # stretches

cdef struct Place:
    int64_t sentence
    int64_t start, end  # of its context


cdef inline uint64_t _next(uint64_t* state) noexcept nogil:
    """SplitMix64."""
    state[0] += GOLDEN
    return scramble(state[0])


cdef inline int64_t _below(uint64_t* state, int64_t limit) noexcept nogil:
    cdef int64_t drawn = _next(state) >> 1
    return drawn % limit if limit else 0


cdef inline bint _chance(uint64_t* state, double probability) noexcept nogil:
    return _below(state, 1 << 30) < probability * (1 << 30)


cdef inline Py_ssize_t _last_up_to(const int64_t[::1] ordered, int64_t value) noexcept nogil:
    """The place of the last entry that is no more than the value, or 0."""
    cdef Py_ssize_t low = 0, size = ordered.shape[0], half
    while size > 1:
        half = size // 2
        low += half if ordered[low + half] <= value else 0
        size -= half
    return low


@cython.final
cdef class ContextSampler:
    cdef readonly const int64_t[::1] offsets, firsts, held_out
    cdef readonly int64_t shortest
    cdef const int64_t[::1] documents

    def __init__(self, offsets, documents, firsts, held_out, shortest):
        self.offsets, self.documents, self.firsts = offsets, documents, firsts
        self.held_out, self.shortest = held_out, shortest

    cdef Place _draw(self, uint64_t* state, double evenness) noexcept nogil:
        cdef int64_t start, end, place, first, size
        cdef Py_ssize_t document, context
        while True:
            start, end = 0, self.offsets[self.offsets.shape[0] - 1]
            if _chance(state, evenness):
                document = _below(state, self.documents.shape[0] - 1)
                start, end = self.documents[document], self.documents[document + 1]
            place = start + _below(state, end - start)
            context = _last_up_to(self.offsets, place)
            first, size = self.firsts[context], self.offsets[context + 1] - self.offsets[context]
            if (
                size >= self.shortest
                and self.held_out[_last_up_to(self.held_out, context)] != context
            ):
                return Place(first + place - self.offsets[context], first, first + size)

    def changes(self, uint64_t[::1] state, Py_ssize_t count, Py_ssize_t m):
        result = np.empty((2 * count * m, 2), np.int64)
        cdef int64_t[:, ::1] stretches = result
        cdef Place place = Place(-1, -1, -1)
        cdef int64_t previous, first
        cdef Py_ssize_t half, i
        with nogil:
            for half in range(2 * count):
                previous = place.start
                while place.start == previous:
                    place = self._draw(&state[0], 0)
                first = place.start + _below(&state[0], place.end - place.start - m + 1)
                for i in range(m):
                    stretches[half * m + i, 0] = first + i
                    stretches[half * m + i, 1] = first + i + 1
        return result

    def pairs(
        self,
        uint64_t[::1] state,
        Py_ssize_t count,
        Py_ssize_t m,
        double evenness,
        double reach,
        const int64_t[::1] documents,
        int64_t farthest,
    ):
        result = np.empty((2 * count, 2), np.int64)
        cdef int64_t[:, ::1] stretches = result
        cdef int64_t other, earlier, later
        cdef Py_ssize_t passage, document
        cdef Place one
        with nogil:
            for passage in range(count):
                one = self._draw(&state[0], evenness)
                if _chance(&state[0], reach):
                    document = _last_up_to(documents, one.sentence)
                    one.start = max(documents[document], one.sentence - farthest)
                    one.end = min(documents[document + 1], one.sentence + farthest)
                other = one.start + _below(&state[0], one.end - one.start - 1)
                other += other >= one.sentence
                # Each stretch grows away from the other, so that they never overlap.
                earlier, later = min(one.sentence, other), max(one.sentence, other)
                stretches[2 * passage, 0] = max(one.start, earlier + 1 - m // 2)
                stretches[2 * passage, 1] = earlier + 1
                stretches[2 * passage + 1, 0] = later
                stretches[2 * passage + 1, 1] = min(one.end, later + m - m // 2)
        return result


def gather(
    const int32_t[::1] words,
    const int64_t[:, ::1] spans,
    const int32_t[::1] rows,
    PairIndex pairs not None,
):
    ids_array = np.empty(2 * np.diff(spans).sum(), np.int32)
    offsets_array = np.zeros(len(spans) + 1, np.int64)
    cdef int32_t[::1] ids = ids_array
    cdef int64_t[::1] offsets = offsets_array
    cdef Py_ssize_t total = 0, span, at, row, previous, pair
    with nogil:
        for span in range(spans.shape[0]):
            prefetch(&words[0] + spans[min(span + AHEAD, spans.shape[0] - 1), 0])
            row = -1
            for at in range(spans[span, 0], spans[span, 1]):
                previous, row = row, rows[words[at]]
                ids[total] = row
                total += row >= 0
                pair = find_pair(&pairs.pairs, previous, row)
                ids[total] = pairs.first + pair
                total += pair >= 0
            offsets[span + 1] = total
    return ids_array[:total], offsets_array


def span_in_each(
    const int32_t[::1] words,
    const int64_t[::1] sentences,
    const uint64_t[::1] hashes,
    const int64_t[::1] counts,
    uint64_t seed,
):
    spans_array = np.empty((len(sentences) - 1, 2), np.int64)
    ranks_array = np.empty(len(sentences) - 1)
    cdef int64_t[:, ::1] spans = spans_array
    cdef double[::1] ranks = ranks_array
    cdef double[4] uniform
    cdef int64_t start, end, anchor, size, at
    cdef Py_ssize_t sentence, draw
    cdef uint64_t state
    with nogil:
        for sentence in range(ranks.shape[0]):
            start, end, state = sentences[sentence], sentences[sentence + 1], seed
            for at in range(start, end):
                state += hashes[words[at]]
            for draw in range(4):
                state = _next(&state)
                uniform[draw] = (state >> 11) / 2.0 ** 53
            anchor = start + <int64_t>(uniform[0] * (end - start))
            size = min(<int64_t>(SHORTEST_SPAN * pow(SPAN_RANGE, uniform[1])), end - start)
            spans[sentence, 0] = min(max(anchor - <int64_t>(uniform[2] * size), start), end - size)
            spans[sentence, 1] = spans[sentence, 0] + size
            ranks[sentence] = uniform[3] * sqrt(counts[words[anchor]] + RARE)
    return spans_array, ranks_array
