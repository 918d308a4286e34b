"""The loops of search, SCDV and the light tagger. scoring.pyi describes the interface."""

cimport cython
from libc.math cimport INFINITY, exp, log, log1p, sqrt
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t

from .simd cimport choose_loops, prefetch_bytes, simd

import numpy as np

choose_loops()

cdef enum:
    ROWS_AHEAD = 12  # The processor's own prefetching stops at the end of each page.


@cython.final
cdef class Postings:
    cdef const int64_t[::1] offsets
    cdef const int32_t[::1] rows, owners
    cdef const uint16_t[::1] counts
    cdef const float[::1] norms, record_norms

    def __init__(self, offsets, rows, counts, owners, norms, record_norms):
        self.offsets, self.rows, self.counts = offsets, rows, counts
        self.owners, self.norms, self.record_norms = owners, norms, record_norms

    def __reduce__(self):
        arrays = [self.offsets, self.rows, self.counts, self.owners, self.norms, self.record_norms]
        return Postings, tuple(map(np.asarray, arrays))

    def bm25(
        self,
        const int32_t[::1] lists,
        const int64_t[::1] offsets,
        const float[::1] weights,
        const int64_t[::1] elsewhere,
        Py_ssize_t passages,
    ):
        cdef Py_ssize_t size = len(self.norms), records = len(self.record_norms)
        result = np.zeros(size, np.float32), np.zeros(records, np.float32), np.array(elsewhere)
        cdef int64_t[::1] using = result[2]
        cdef float[::1] scores = result[0], record_scores = result[1]
        cdef float[::1] uses = np.zeros_like(scores), record_uses = np.zeros_like(record_scores)
        cdef int32_t[::1] holders = np.empty(size + 1, np.int32)
        cdef Py_ssize_t term, found, one, at, row
        cdef float weight, total
        with nogil:
            for term in range(weights.shape[0]):
                found = 0
                for one in range(offsets[term], offsets[term + 1]):
                    for at in range(self.offsets[lists[one]], self.offsets[lists[one] + 1]):
                        row = holders[found] = self.rows[at]
                        found += uses[row] == 0
                        uses[row] += self.counts[at]
                using[term] += found
                weight = weights[term] * log1p((passages - using[term] + 0.5) / (using[term] + 0.5))
                for at in range(found):
                    row = holders[at]
                    total, uses[row] = uses[row], 0
                    scores[row] += weight * total / (total + self.norms[row])
                    if self.owners[row] >= 0:
                        record_uses[self.owners[row]] += total
                for row in range(records):
                    total, record_uses[row] = record_uses[row], 0
                    record_scores[row] += weight * total / (total + self.record_norms[row])
        return result

    def holders(self, const int32_t[::1] lists, const int64_t[::1] offsets):
        result = np.zeros(len(offsets) - 1, np.int64)
        cdef int64_t[::1] using = result
        cdef int32_t[::1] last_term = np.full(len(self.norms), -1, np.int32)
        cdef Py_ssize_t term, one, at, start, end
        with nogil:
            for term in range(using.shape[0]):
                for one in range(offsets[term], offsets[term + 1]):
                    start, end = self.offsets[lists[one]], self.offsets[lists[one] + 1]
                    if offsets[term + 1] - offsets[term] == 1:
                        using[term] = end - start
                        continue
                    for at in range(start, end):
                        using[term] += last_term[self.rows[at]] != term
                        last_term[self.rows[at]] = term
        return result

    def have(self, const int32_t[::1] lists, const int64_t[::1] offsets, const int64_t[::1] rows):
        result = np.zeros((len(offsets) - 1, len(rows)), np.uint8)
        cdef uint8_t[:, ::1] had = result
        cdef Py_ssize_t term, one, at
        with nogil:
            for term in range(had.shape[0]):
                for one in range(offsets[term], offsets[term + 1]):
                    for at in range(rows.shape[0]):
                        had[term, at] |= self.holds(lists[one], rows[at])
        return result.view(bool)

    cdef bint holds(self, Py_ssize_t one, int64_t row) noexcept nogil:
        cdef Py_ssize_t low = self.offsets[one], high = self.offsets[one + 1], middle
        while low < high:
            middle = (low + high) // 2
            if self.rows[middle] == row:
                return True
            low, high = (middle + 1, high) if self.rows[middle] < row else (low, middle)
        return False


def whole_products(
    const int8_t[:, ::1] codes, const int16_t[::1] query, const uint8_t[::1] wanted
):
    result = np.zeros(len(codes), np.float32)
    cdef float[::1] out = result
    cdef Py_ssize_t row
    with nogil:
        for row in range(codes.shape[0]):
            if row + ROWS_AHEAD < codes.shape[0] and wanted[row + ROWS_AHEAD]:
                prefetch_bytes(&codes[row + ROWS_AHEAD, 0], query.shape[0])
            if wanted[row]:
                out[row] = simd.dot_whole(&query[0], &codes[row, 0], query.shape[0])
    return result


def row_products(const int8_t[:, ::1] codes, const float[::1] query, const int32_t[::1] rows):
    result = np.empty(len(rows), np.float32)
    cdef float[::1] out = result
    cdef Py_ssize_t at
    with nogil:
        for at in range(rows.shape[0]):
            if at + ROWS_AHEAD < rows.shape[0]:
                prefetch_bytes(&codes[rows[at + ROWS_AHEAD], 0], query.shape[0])
            out[at] = simd.dot_int8(&query[0], &codes[rows[at], 0], query.shape[0])
    return result


def best_places(const float[::1] scores, count):
    result = np.empty(min(count, len(scores)), np.intp)
    cdef Py_ssize_t[::1] heap = result  # with the worst on top
    cdef Py_ssize_t size = 0, place, at
    cdef float floor = -INFINITY if len(result) else INFINITY
    with nogil:
        for place in range(scores.shape[0]):
            if not scores[place] > floor:
                continue
            if size < heap.shape[0]:
                at, size = size, size + 1
                while at and worse(&scores[0], place, heap[(at - 1) // 2]):
                    heap[at], at = heap[(at - 1) // 2], (at - 1) // 2
                heap[at] = place
            else:
                replace_top(&scores[0], &heap[0], size, place)
            if size == heap.shape[0]:
                floor = scores[heap[0]]
        for at in range(size - 1, 0, -1):
            place, heap[at] = heap[at], heap[0]
            replace_top(&scores[0], &heap[0], at, place)
    return result[:size]


cdef inline bint worse(const float* scores, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return scores[a] < scores[b] or (scores[a] == scores[b] and a > b)


cdef void replace_top(
    const float* scores, Py_ssize_t* heap, Py_ssize_t size, Py_ssize_t place
) noexcept nogil:
    cdef Py_ssize_t at = 0, child = 1
    while child < size:
        child += child + 1 < size and worse(scores, heap[child + 1], heap[child])
        if worse(scores, place, heap[child]):
            break
        heap[at], at, child = heap[child], child, 2 * child + 1
    heap[at] = place


def compose(
    const int32_t[::1] ids,
    const int64_t[::1] offsets,
    const float[:, ::1] vectors,
    const uint16_t[:, :] clusters,
    const float[:, :] shares,
    bint sublinear,
    float[:, :, ::1] blocks,
    float[:, ::1] weights,
):
    cdef int32_t[::1] counts = np.zeros(len(vectors), np.int32)
    cdef Py_ssize_t dim = vectors.shape[1], text, at, word, rank, cluster
    cdef float count, weight
    with nogil:
        for text in range(blocks.shape[0]):
            for at in range(offsets[text], offsets[text + 1]):
                counts[ids[at]] += 1
            for at in range(offsets[text], offsets[text + 1]):
                word = ids[at]
                if counts[word] == 0:
                    continue
                count = 1 + log(counts[word]) if sublinear else counts[word]
                counts[word] = 0
                for rank in range(clusters.shape[1]):
                    cluster, weight = clusters[word, rank], count * shares[word, rank]
                    if weight > 0:
                        weights[text, cluster] += weight
                        simd.add_scaled(&blocks[text, cluster, 0], weight, &vectors[word, 0], dim)


def sum_neighbours(
    const float[:, ::1] means,
    const int64_t[::1] ids,
    const int64_t[::1] places,
    const int64_t[::1] starts,
    const int64_t[::1] ends,
    double beyond,
    float[:, ::1] out,
):
    cdef Py_ssize_t dim = means.shape[1], row, place, at, low, high
    cdef double weight
    with nogil:
        for row in range(places.shape[0]):
            # From low to high, words are no nearer to another use of this word than to this one.
            place, low, high = places[row], starts[row], ends[row]
            for at in range(starts[row], ends[row]):
                if ids[at] == ids[place] and at < place:
                    low = (at + place + 1) // 2
                elif ids[at] == ids[place] and at > place:
                    high = min(high, (at + place) // 2)
            for at in range(starts[row], ends[row]):
                if ids[at] != ids[place]:
                    weight = 1 if low <= at <= high else beyond
                    weight /= sqrt(max(at - place, place - at))
                    simd.add_scaled(&out[row, 0], weight, &means[ids[at], 0], dim)


def best_rules(
    const float[:, ::1] contexts,
    const float[::1] signs,
    const int64_t[::1] firsts,
    const int64_t[::1] ends,
    const int8_t[:, ::1] codes,
    const float[::1] scales,
    const float[::1] biases,
    const float[::1] capitals,
):
    result = np.zeros(len(contexts), np.int64), np.zeros(len(contexts))
    cdef int64_t[::1] senses = result[0]
    cdef double[::1] probabilities = result[1]
    cdef Py_ssize_t use, row
    cdef float best, score
    cdef double total
    with nogil:
        for use in range(contexts.shape[0]):
            best, total = -INFINITY, 0
            for row in range(firsts[use], ends[use]):
                score = simd.dot_int8(&contexts[use, 0], &codes[row, 0], contexts.shape[1])
                score = score * scales[row] + biases[row] + signs[use] * capitals[row]
                if score > best:
                    total = total * exp(best - score) + 1
                    best, senses[use] = score, row - firsts[use]
                else:
                    total += exp(score - best)
            probabilities[use] = 1 / total
    return result
