"""Pooling the weights, their sparse update, and the loops of the bocd objective.

training.pyi describes the interface, and the objective's own file derives its gradient.
"""

from libc.math cimport log, sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from .simd cimport choose_loops, prefetch, prefetch_bytes, simd

import numpy as np

choose_loops()

SHORTEST_NORM = 1e-6
LARGEST_VARIANCE_STEP = 0.5
VARIANCE_RANGE = (1e-4, 1e6)

cdef double NO_DIRECTION = SHORTEST_NORM
cdef float[3] VARIANCE_LIMITS = [LARGEST_VARIANCE_STEP, VARIANCE_RANGE[0], VARIANCE_RANGE[1]]

cdef enum:
    AHEAD = 4  # rows that are prefetched
    NEIGHBOURING_BITS = 3  # Rows whose histories share a line of the cache go to one thread.


cdef inline void _divide(float* row, Py_ssize_t dim, Py_ssize_t width, Py_ssize_t n) noexcept nogil:
    """Divide a row's mean by the number of words, and its variances by the square of that."""
    cdef float share = 1.0 / n
    cdef Py_ssize_t i
    for i in range(dim):
        row[i] *= share
    for i in range(dim, width):
        row[i] = row[i] * share * share


def pool(
    const float[:, ::1] rows,
    Py_ssize_t dim,
    const int32_t[::1] ids,
    const int64_t[::1] offsets,
    float[:, ::1] pooled,
):
    cdef Py_ssize_t width = rows.shape[1], last = ids.shape[0] - 1, bag, at
    with nogil:
        for bag in range(pooled.shape[0]):
            memset(&pooled[bag, 0], 0, width * sizeof(float))
            for at in range(offsets[bag], offsets[bag + 1]):
                prefetch_bytes(&rows[ids[min(at + AHEAD, last)], 0], width * sizeof(float))
                simd.add_scaled(&pooled[bag, 0], 1, &rows[ids[at], 0], width)
            if offsets[bag + 1] > offsets[bag]:
                _divide(&pooled[bag, 0], dim, width, offsets[bag + 1] - offsets[bag])
            else:
                pooled[bag, dim:] = 1


def through_means(float[:, ::1] gradient, Py_ssize_t dim, const int64_t[::1] offsets):
    cdef Py_ssize_t width = gradient.shape[1], bag
    with nogil:
        for bag in range(offsets.shape[0] - 1):
            _divide(&gradient[bag, 0], dim, width, max(offsets[bag + 1] - offsets[bag], 1))


cdef inline float _adagrad_step(
    float* history, const float* gradient, Py_ssize_t size, double rate
) noexcept nogil:
    """With one sum of squares for all the entries."""
    history[0] += <double>simd.dot(gradient, gradient, size) / size
    return rate / sqrt(history[0])


cdef inline void _step_variances(
    float* variances, float* history, float* gradient, Py_ssize_t size, double rate
) noexcept nogil:
    """A step in log σ², taken as a product, so that variances stay positive."""
    cdef Py_ssize_t i
    for i in range(size):
        gradient[i] *= variances[i]
    cdef float step = _adagrad_step(history, gradient, size, rate)
    simd.shrink(variances, step, gradient, size, VARIANCE_LIMITS)


def update(
    float[:, ::1] rows,
    float[:, ::1] history,
    Py_ssize_t dim,
    const int32_t[::1] ids,
    const int64_t[::1] offsets,
    const float[:, ::1] gradient,
    double rate,
    double variance_rate,
    uint32_t share,
    uint32_t shares,
):
    # Occurrences are sorted by word, so that a row is read and written once a batch.
    cdef int32_t[::1] numbers = np.zeros(len(rows), np.int32)  # from 1, in order of first use
    cdef int32_t[::1] words, owners, distinct, ends, bags
    words, owners, distinct, ends, bags = np.zeros((5, len(ids) + 1), np.int32)
    cdef Py_ssize_t width = rows.shape[1], uses = 0, count = 0, first = 0
    cdef Py_ssize_t bag, at, number, word, coming
    cdef float[::1] total = np.empty(width, np.float32)
    cdef float step
    with nogil:
        for bag in range(offsets.shape[0] - 1):
            for at in range(offsets[bag], offsets[bag + 1]):
                words[uses], owners[uses] = ids[at], bag
                uses += <uint32_t>(ids[at] >> NEIGHBOURING_BITS) % shares == share
        for at in range(uses):
            word = distinct[count] = words[at]
            number = numbers[word]
            count += number == 0
            number = numbers[word] = number + (count & -(number == 0))
            ends[number - 1] += 1
        for number in range(count):  # Each count becomes its start, and then its end.
            ends[number], first = first, first + ends[number]
        for at in range(uses):
            number = numbers[words[at]] - 1
            bags[ends[number]] = owners[at]
            ends[number] += 1
        first = 0
        for number in range(count):
            word, coming = distinct[number], distinct[min(number + AHEAD, count - 1)]
            prefetch_bytes(&rows[coming, 0], width * sizeof(float))
            prefetch(&history[coming, 0])
            simd.sum_rows(&total[0], width, &gradient[0, 0], &bags[first], ends[number] - first)
            first = ends[number]
            step = _adagrad_step(&history[word, 0], &total[0], dim, rate)
            simd.add_scaled(&rows[word, 0], -step, &total[0], dim)
            _step_variances(
                &rows[word, dim], &history[word, 1], &total[dim], width - dim, variance_rate
            )


def run_sums(const float[:, ::1] pooled, Py_ssize_t m, double s0):
    cdef Py_ssize_t size = len(pooled) // m, dim = pooled.shape[1] - 1, row, side, passage
    result = (
        np.zeros((2, size, dim), np.float32),
        *np.zeros((2, 2, size), np.float32),
        np.empty(len(pooled), np.float32),
    )
    cdef float[:, :, ::1] pulls = result[0]
    cdef float[:, ::1] squares = result[1], precisions = result[2]
    cdef float[::1] norms = result[3]
    cdef float* pull
    cdef double s
    with nogil:
        for row in range(pooled.shape[0]):
            side, passage, s = row % m >= m // 2, row // m, pooled[row, dim] / s0
            norms[row] = sqrt(simd.dot(&pooled[row, 0], &pooled[row, 0], dim))
            if norms[row] > NO_DIRECTION:
                pull = &pulls[side, passage, 0]
                simd.add_scaled(pull, sqrt(1 + s) / s / norms[row], &pooled[row, 0], dim)
                squares[side, passage] = simd.dot(pull, pull, dim)
                precisions[side, passage] += 1 / s
    return result


cdef inline void _add_up(
    const float* row, Py_ssize_t at, Py_ssize_t size, float* sums
) noexcept nogil:
    """Add a square matrix's row `at` to the sums of its rows and, after those, of its columns."""
    sums[at] = simd.sum(row, size)
    simd.add_scaled(sums + size, 1, row, size)


def bayes_factors(float[:, ::1] products, const float[:, :, ::1] sides, double k):
    cdef Py_ssize_t size = len(products), a
    result = np.empty((size, size), np.float32), np.empty(size), np.zeros((2, size), np.float32)
    cdef float[:, ::1] factors = result[0], sums = result[2]
    cdef double[::1] own = result[1]
    cdef float[3] run
    with nogil:
        for a in range(size):
            run = [sides[0, 0, a], 1 + sides[0, 1, a], sides[0, 2, a]]
            simd.bayes_factors(&factors[a, 0], &products[a, 0], run, &sides[1, 0, 0], size, k)
            own[a] = k / 2 * (products[a, a] - log(run[1] + sides[1, 1, a]))
            own[a] -= k * (run[2] + sides[1, 2, a])
            factors[a, a] = 0
            _add_up(&factors[a, 0], a, size, &sums[0, 0])
    return result


def to_gradient(
    float[:, ::1] fits,
    float[:, ::1] weights,
    const float[:, ::1] precisions,
    const float[::1] d_own,
    const float[:, ::1] d_others,
):
    cdef Py_ssize_t size = fits.shape[0], a, b
    result = np.zeros((3, 2, size), np.float32)
    cdef float[:, :, ::1] sums = result
    cdef float a_a, d_a
    with nogil:
        for a in range(size):
            a_a, d_a = 1 + precisions[0, a], d_others[0, a]
            for b in range(size):
                weights[a, b] *= d_a + d_others[1, b]
            weights[a, a] = d_own[a]
            _add_up(&weights[a, 0], a, size, &sums[2, 0, 0])
            simd.through_factors(&fits[a, 0], &weights[a, 0], &precisions[1, 0], a_a, size)
            _add_up(&fits[a, 0], a, size, &sums[0, 0, 0])
            _add_up(&weights[a, 0], a, size, &sums[1, 0, 0])
    return 0.5 * result[0], -0.5 * result[1], -result[2]


def through_sums(
    const float[:, ::1] pooled,
    const float[::1] norms,
    const float[:, :, ::1] pulls,
    float[:, ::1] d_runs,
    float[:, ::1] d_sequels,
    const float[:, ::1] d_squares,
    const float[:, ::1] d_precisions,
    double s0,
):
    result = np.empty_like(pooled)
    cdef float[:, ::1] gradient = result
    cdef Py_ssize_t m = len(pooled) // pulls.shape[1], dim = pulls.shape[2], row, side, passage
    cdef float* d_pull
    cdef double s, c, along, norm
    with nogil:
        for row in range(pooled.shape[0]):
            side, passage, s = row % m >= m // 2, row // m, pooled[row, dim] / s0
            d_pull = &d_sequels[passage, 0] if side else &d_runs[passage, 0]
            if row % m == side * (m // 2):  # Once for each side, its square's part is added.
                simd.add_scaled(d_pull, 2 * d_squares[side, passage], &pulls[side, passage, 0], dim)
            memset(&gradient[row, 0], 0, (dim + 1) * sizeof(float))
            if norms[row] <= NO_DIRECTION:
                continue
            norm, c = norms[row], sqrt(1 + s) / s
            along = simd.dot(&pooled[row, 0], d_pull, dim) / norm
            simd.add_scaled(&gradient[row, 0], c / norm, d_pull, dim)
            simd.add_scaled(&gradient[row, 0], -c / norm * along / norm, &pooled[row, 0], dim)
            gradient[row, dim] = (
                along * c * (0.5 / (1 + s) - 1 / s) - d_precisions[side, passage] / (s * s)
            ) / s0
    return result
