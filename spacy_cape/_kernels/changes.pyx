"""The recursion over where the current run began. changes.pyi describes the interface."""

from libc.math cimport INFINITY, exp, lgamma, log
from libc.stdint cimport int64_t

import numpy as np


cdef enum:
    RUNS = 64  # Only the likeliest starts are kept, so that the time is linear in the periods.


cdef inline double _log_gamma(double x) noexcept nogil:
    """Stirling's series takes one logarithm, and from 12 on it is right to 1e-11."""
    cdef double r = 1 / (x * x)
    if x < 12:
        return lgamma(x)
    return (
        (x - 0.5) * log(x) - x + 0.9189385332046727 + (1.0 / 12 - r * (1.0 / 360 - r / 1260)) / x
    )


cdef inline double _log_beta(double a, double b) noexcept nogil:
    return _log_gamma(a) + _log_gamma(b) - _log_gamma(a + b)


cdef inline double _between(
    const double[:, :, ::1] sums, const double[:, ::1] prior, bint shares, int start, int end
) noexcept nogil:
    cdef double total = 0, first, second, spread
    cdef Py_ssize_t stratum
    for stratum in range(sums.shape[0]):
        first = sums[stratum, end + 1, 0] - sums[stratum, start, 0]
        second = sums[stratum, end + 1, 1] - sums[stratum, start, 1]
        if shares:
            total += _log_beta(prior[stratum, 0] + first, prior[stratum, 1] + second)
            total -= prior[stratum, 2]
        else:
            spread = 1 + prior[stratum, 0] * first
            total += (prior[stratum, 0] * second * second / spread - log(spread)) / 2
    return total


cdef inline double _combined(const double* scores, int count, bint summed) noexcept nogil:
    cdef double best = -INFINITY, total = 0
    cdef int i
    for i in range(count):
        best = max(best, scores[i])
    if not (summed and count):
        return best
    for i in range(count):
        total += exp(scores[i] - best)
    return best + log(total)


def forward(
    const double[:, :, :, ::1] sums, const double[:, :, ::1] priors, bint shares, bint summed
):
    cdef int subjects = sums.shape[0], periods = sums.shape[2] - 1, subject, end, count, slot, i
    result = np.empty(subjects), np.empty(subjects), np.zeros((subjects, periods), np.int64)
    cdef double[::1] steady = result[0], changed = result[1]
    cdef int64_t[:, ::1] began = result[2]
    cdef const double[:, :, ::1] own
    cdef const double[:, ::1] prior
    cdef double[RUNS + 1] scores, before  # The first is the run with no change.
    cdef int[RUNS + 1] starts
    with nogil:
        for subject in range(subjects):
            own, prior = sums[subject], priors[subject]
            count, starts[0], before[0] = 1, 0, 0
            scores[0] = _between(own, prior, shares, 0, 0)
            for end in range(1, periods):
                slot = count if count <= RUNS else 1
                for i in range(2, count if count > RUNS else 0):
                    slot = i if scores[i] < scores[slot] else slot
                starts[slot], before[slot] = end, _combined(scores, count, summed) - log(periods)
                count, slot = max(count, slot + 1), 1
                for i in range(count):
                    scores[i] = before[i] + _between(own, prior, shares, starts[i], end)
                    slot = i if i > 1 and scores[i] > scores[slot] else slot
                began[subject, end] = starts[slot] if scores[slot] > scores[0] else -starts[slot]
            steady[subject], changed[subject] = scores[0], _combined(scores + 1, count - 1, summed)
    return result
