"""The loops of neighbourhoods, SCDV and the light tagger. scoring.pyi describes the interface."""

from libc.math cimport INFINITY, exp, log, sqrt
from libc.stdint cimport int8_t, int32_t, int64_t, uint16_t

from .simd cimport choose_loops, prefetch_bytes, simd

import numpy as np

choose_loops()

cdef enum:
    ROWS_AHEAD = 12  # The processor's own prefetching stops at the end of each page.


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


def sparse_products(matrix, Py_ssize_t first, const int32_t[:, ::1] others):
    result = np.empty((others.shape[0], others.shape[1]), np.float32)
    cdef float[:, ::1] out = result
    cdef float[::1] dense = np.zeros(matrix.shape[1], np.float32)
    cdef const float[::1] values = matrix.data
    cdef const int32_t[::1] columns = matrix.indices, offsets = matrix.indptr
    cdef Py_ssize_t row, other, at
    cdef float total
    with nogil:
        for row in range(others.shape[0]):
            for at in range(offsets[first + row], offsets[first + row + 1]):
                dense[columns[at]] = values[at]
            for other in range(others.shape[1]):
                total = 0
                for at in range(offsets[others[row, other]], offsets[others[row, other] + 1]):
                    total += dense[columns[at]] * values[at]
                out[row, other] = total
            for at in range(offsets[first + row], offsets[first + row + 1]):
                dense[columns[at]] = 0
    return result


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
