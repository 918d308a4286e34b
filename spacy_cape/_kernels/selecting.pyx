"""The highest of some scores. selecting.pyi describes the interface."""

from libc.stdint cimport int32_t, uint64_t

from .best cimport Best, keep_best, no_best, offer

import numpy as np


cdef enum:
    RUN = 32  # scores that are passed over together if none is good enough


cdef Py_ssize_t _select(
    const float* scores, Py_ssize_t size, uint64_t* entries, Py_ssize_t count
) noexcept nogil:
    cdef Best best = no_best(entries, count)
    cdef Py_ssize_t run, at
    cdef int32_t beaten
    for run in range(size // RUN):
        beaten = 0
        for at in range(RUN):
            beaten |= scores[run * RUN + at] > best.floor
        for at in range(run * RUN, run * RUN + RUN * beaten):
            offer(&best, scores[at], at)
    for at in range(size // RUN * RUN, size):
        offer(&best, scores[at], at)
    keep_best(&best)
    return best.size


def best_places(const float[::1] scores, count):
    cdef Py_ssize_t size = min(count, len(scores))
    if size <= 0:
        return np.zeros(0, np.int32)
    result = np.empty(2 * size, np.uint64)
    cdef uint64_t[::1] entries = result
    with nogil:
        size = _select(&scores[0], scores.shape[0], &entries[0], size)
    return np.sort(result[:size]).astype(np.int32)


def best_in_rows(const float[:, ::1] scores, Py_ssize_t count):
    if not 0 < count <= scores.shape[1]:
        raise ValueError("a row has too few scores")
    result = np.zeros((len(scores), 2 * count), np.uint64)
    cdef uint64_t[:, ::1] entries = result
    cdef Py_ssize_t row
    with nogil:
        for row in range(scores.shape[0]):
            _select(&scores[row, 0], scores.shape[1], &entries[row, 0], count)
    return np.sort(result[:, :count]).astype(np.int32)
