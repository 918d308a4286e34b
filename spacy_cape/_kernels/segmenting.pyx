"""The segmenter's searches. segmenting.pyi describes the interface."""

cimport cython
from libc.math cimport INFINITY, exp, expf, log, logf, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from .simd cimport choose_loops, simd

import numpy as np

choose_loops()

UNDERSIZED = 1e4

cdef enum:
    BEAM = 32  # The most starts that stay open at once, which keeps time and memory linear.
    PROTECTED = 8  # The newest starts have had no time to prove themselves.
    MEMORY = 100  # sentences, of a stream's running means
    PRIOR_SENTENCES = 10

# A sliding maximum: starts in order, each of which is better than those after it.
cdef struct Window:
    int32_t* starts
    Py_ssize_t head, tail, admitted


cdef inline double _log_evidence(double squared_pull, double precision) noexcept nogil:
    """As in `likelihood.py`."""
    return (squared_pull / (1 + precision) - logf(1 + precision)) / 2


cdef inline Py_ssize_t _lowest(const double* values, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t lowest = 0, i
    for i in range(size):
        lowest = i if values[i] < values[lowest] else lowest
    return lowest


def accumulate(float[:, ::1] x, const float[::1] weights):
    cdef double[::1] total = np.zeros(x.shape[1])
    cdef Py_ssize_t row, i
    cdef float weight
    with nogil:
        for row in range(x.shape[0]):
            weight = weights[row]
            for i in range(x.shape[1]):
                total[i] += weight * x[row, i]
                x[row, i] = total[i]


def likeliest_of_each_cell(const int32_t[::1] lengths, const double[:] layout, int64_t cell_size):
    result = np.zeros(np.sum(lengths, dtype=np.int64) // cell_size + 2, np.int64)
    cdef int64_t[::1] firsts = result
    cdef int64_t offset = 0, cell = -1
    cdef Py_ssize_t used = 0, unit
    with nogil:
        for unit in range(1, lengths.shape[0]):
            offset += lengths[unit - 1]
            if offset // cell_size > cell:
                used, cell = used + 1, offset // cell_size
                firsts[used] = unit
            elif layout[unit] >= layout[firsts[used]]:
                firsts[used] = unit
    return result[:used + 1]


def boundary_probabilities(
    evidence, const double[::1] odds, double sharpness, double shortness, double unity
):
    cdef const float[:, ::1] pulls = evidence.pulls
    cdef const double[::1] precisions = evidence.precisions, words = evidence.words
    cdef Py_ssize_t count = pulls.shape[0], dim = pulls.shape[1], unit, held, slot, start
    cdef double[::1] forward = np.zeros(count + 1)
    # Given a segment that ends with unit t, shares[t] are the probabilities of starts[t].
    cdef int32_t[:, ::1] starts = np.zeros((count, BEAM), np.int32)
    cdef float[:, ::1] shares = np.zeros((count, BEAM), np.float32)
    cdef float[:, ::1] before = np.zeros((BEAM, dim), np.float32)
    result = np.zeros(count + 1)
    cdef double[::1] probabilities = result
    cdef int32_t[BEAM] beam
    cdef double[BEAM] standing, terms
    cdef double largest, total, score
    with nogil:
        for unit in range(count):
            held = min(unit + 1, <Py_ssize_t>BEAM)
            slot = unit if unit < BEAM else _lowest(standing, BEAM)
            beam[slot] = unit
            if unit:
                memcpy(&before[slot, 0], &pulls[unit - 1, 0], dim * sizeof(float))
            largest, total = -INFINITY, 0
            for slot in range(held):
                terms[slot] = simd.squared_distance(&pulls[unit, 0], &before[slot, 0], dim)
            for slot in range(held):
                start = beam[slot]
                score = _log_evidence(terms[slot], precisions[unit + 1] - precisions[start])
                score = forward[start] + odds[start] + sharpness * score
                standing[slot] = score if unit - start >= PROTECTED else INFINITY
                terms[slot] = score - shortness / (words[unit + 1] - words[start])
                terms[slot] += unity * (unit + 1 - start == count)
                largest = max(largest, terms[slot])
            for slot in range(held):
                terms[slot] = expf(terms[slot] - largest)
                total += terms[slot]
            for slot in range(held):
                starts[unit, slot], shares[unit, slot] = beam[slot], terms[slot] / total
            forward[unit + 1] = largest + log(total)
        probabilities[count] = 1
        for unit in range(count - 1, -1, -1):
            for slot in range(BEAM):
                probabilities[starts[unit, slot]] += probabilities[unit + 1] * shares[unit, slot]
        probabilities[0] = 1
    return np.minimum(result[:count], 1.0)


def gathered(
    const double[::1] probabilities, const int64_t[:] order, const double[::1] words, double reach
):
    result = np.zeros(len(probabilities))
    cdef double[::1] left = np.array(probabilities), held = result
    cdef Py_ssize_t count = left.shape[0], turn, unit, low, high, other
    cdef double own, near, share
    with nogil:
        left[0] = 0
        for turn in range(order.shape[0]):
            unit = order[turn]
            low, high = max(unit - 1, 0), min(unit + 2, count)
            while low > 0 and words[unit] - words[low - 1] <= reach:
                low -= 1
            while high < count and words[high] - words[unit] <= reach:
                high += 1
            own, near, left[unit] = left[unit], 0, 0
            if own > probabilities[unit] / 2:  # Otherwise it is the flank of a higher peak.
                for other in range(low, high):
                    near += left[other]
                share = min((1 - own) / (near + 1e-12), 1.0)
                own += share * near
                for other in range(low, high):
                    left[other] *= 1 - share
            held[unit] = own
    return result


cdef inline Py_ssize_t _best_start(
    Window* window,
    const double* best,
    const double* sizes,
    Py_ssize_t end,
    double least,
    double most,
) noexcept nogil:
    """Of the starts whose segment up to `end` is within the limits; or -1."""
    while window.admitted < end and sizes[end] - sizes[window.admitted] >= least:
        while (
            window.tail > window.head
            and best[window.starts[window.tail - 1]] <= best[window.admitted]
        ):
            window.tail -= 1
        window.starts[window.tail] = window.admitted
        window.tail += 1
        window.admitted += 1
    while window.tail > window.head and sizes[end] - sizes[window.starts[window.head]] > most:
        window.head += 1
    return window.starts[window.head] if window.tail > window.head else -1


def best_path(
    const double[::1] gains, double shift, const double[::1] sizes, double least, double most
):
    cdef Py_ssize_t count = gains.shape[0], first = count, end, start
    cdef double[::1] best = np.zeros(count + 1)
    cdef int32_t[::1] back = np.zeros(count + 1, np.int32)
    queues_array = np.empty((2, count + 1), np.int32)
    cdef int32_t[:, ::1] queues = queues_array
    cdef Window fitting = Window(&queues[0, 0], 0, 0, 0), large = Window(&queues[1, 0], 0, 0, 0)
    cdef double undersized = UNDERSIZED
    with nogil:
        for end in range(1, count + 1):
            best[end], back[end] = best[end - 1] - undersized, end - 1
            start = _best_start(&fitting, &best[0], &sizes[0], end, 0, most)
            if start >= 0 and best[start] - undersized > best[end]:
                best[end], back[end] = best[start] - undersized, start
            start = _best_start(&large, &best[0], &sizes[0], end, least, most)
            if start >= 0 and best[start] > best[end]:
                best[end], back[end] = best[start], start
            if end < count:
                best[end] += gains[end] + shift
        end = count
        while end > 0:
            first, end = first - 1, back[end]
            queues[0, first] = end
    return queues_array[0, first:count].copy()


@cython.final
cdef class OpenRuns:
    cdef float[:, ::1] pulls
    cdef float[::1] centre, x
    cdef int64_t[BEAM] starts
    cdef double[BEAM] precisions, evidences, log_q
    cdef double noise, usual_words, usual_precision
    cdef int64_t seen

    def __cinit__(self, Py_ssize_t dim, double noise):
        self.pulls, self.noise = np.zeros((BEAM, dim), np.float32), noise
        self.centre, self.x = np.zeros((2, dim), np.float32)

    cdef double _weigh(self, const float* direction, double words, double precision) noexcept nogil:
        """Set `x` to a sentence's pull and return its precision, both against the stream's own."""
        cdef Py_ssize_t dim = self.x.shape[0], memory = min(self.seen + 1, <int64_t>MEMORY), i
        cdef float* x = &self.x[0]
        cdef float length
        self.usual_words += (words - self.usual_words) / memory
        self.usual_precision += (precision - self.usual_precision) / memory
        precision *= self.usual_words / (self.noise * self.usual_precision + 1e-9)
        for i in range(dim):
            x[i] = direction[i] - self.centre[i]
        if precision > 0:
            memory = min(self.seen + 1 + PRIOR_SENTENCES, <int64_t>MEMORY)
            simd.add_scaled(&self.centre[0], 1.0 / memory, x, dim)
        length = sqrt(precision * (1 + precision) / (simd.dot(x, x, dim) + 1e-12))
        for i in range(dim):
            x[i] *= length
        return precision

    def observe(
        self,
        const float[::1] direction,
        double words,
        double precision,
        double log_odds,
        double sharpness,
    ):
        cdef Py_ssize_t dim = self.x.shape[0], top = 0, slot
        cdef Py_ssize_t held = min(self.seen + 1, <int64_t>BEAM)
        cdef double evidence, total = 0, near = 0, largest
        cdef float* pull
        if direction.shape[0] != dim:
            raise ValueError("the direction has another width")
        with nogil:
            precision = self._weigh(&direction[0], words, precision)
            slot = self.seen if self.seen < BEAM else _lowest(self.log_q, BEAM)
            self.starts[slot], self.precisions[slot], self.evidences[slot] = self.seen, 0, 0
            self.log_q[slot] = log(self.usual_words) + log_odds
            memset(&self.pulls[slot, 0], 0, dim * sizeof(float))
            for slot in range(held):
                pull = &self.pulls[slot, 0]
                simd.add_scaled(pull, 1, &self.x[0], dim)
                self.precisions[slot] += precision
                evidence = _log_evidence(simd.dot(pull, pull, dim), self.precisions[slot])
                self.log_q[slot] += sharpness * (evidence - self.evidences[slot])
                self.evidences[slot] = evidence
                top = slot if self.log_q[slot] > self.log_q[top] else top
            largest = self.log_q[top]
            for slot in range(held):
                total += exp(self.log_q[slot] - largest)
            for slot in range(held):
                self.log_q[slot] -= largest + log(total)
                if -1 <= self.starts[slot] - self.starts[top] <= 1:
                    near += exp(self.log_q[slot])
            self.seen += 1
        return self.starts[top], near
