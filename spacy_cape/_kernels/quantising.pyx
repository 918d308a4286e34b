"""Rows of floats as rows of bytes. quantising.pyi describes the interface."""

from libc.stdint cimport int8_t

from .simd cimport choose_loops, simd

import numpy as np

choose_loops()


def quantised(vectors, int levels=127):
    result = np.zeros(vectors.shape, np.int8), np.zeros(len(vectors), np.float32)
    if vectors.dtype != np.float32 or vectors.strides[1] != sizeof(float):
        vectors = np.array(vectors, np.float32, order="C")
    cdef const float[:, :] rows = vectors
    cdef int8_t[:, ::1] codes = result[0]
    cdef float[::1] scales = result[1]
    cdef Py_ssize_t dim = rows.shape[1], row
    with nogil:
        for row in range(rows.shape[0] if dim else 0):
            scales[row] = simd.quantise(&codes[row, 0], &rows[row, 0], dim, levels)
    return result
