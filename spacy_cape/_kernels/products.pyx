"""Matrix products that need only be roughly right. products.pyi describes the interface."""

cimport cython
from libc.stdint cimport uint32_t

from .simd cimport choose_loops

import numpy as np


cdef extern from "bfloat16.h" nogil:
    enum: PANEL
    bint multiplies_bfloat16()
    void pack_rows(uint32_t* out, const float* x, Py_ssize_t rows, Py_ssize_t n, Py_ssize_t stride)
    void pack_columns(
        uint32_t* out, const float* x, Py_ssize_t rows, Py_ssize_t n, Py_ssize_t stride
    )
    void multiply(
        float* out, uint32_t* a, uint32_t* b, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t pairs
    )

choose_loops()

FEWEST_ROUGH_PRODUCTS = 10_000_000


cdef uint32_t[::1] _packed(matrix):
    if matrix.dtype != np.float32 or not (matrix.flags.c_contiguous or matrix.flags.f_contiguous):
        matrix = np.ascontiguousarray(matrix, np.float32)
    cdef const float[:, :] x = matrix
    cdef Py_ssize_t rows = x.shape[0], columns = x.shape[1]
    cdef bint by_rows = matrix.flags.c_contiguous
    cdef Py_ssize_t size = (rows + PANEL - 1) // PANEL * PANEL * ((columns + 1) // 2)
    cdef uint32_t[::1] room = np.empty(size + 16, np.uint32)
    room = room[-<size_t>&room[0] % 64 // 4:]  # A load that straddles two lines costs double.
    with nogil:
        if by_rows:
            pack_rows(&room[0], &x[0, 0], rows, columns, columns)
        else:
            pack_columns(&room[0], &x[0, 0], rows, columns, rows)
    return room


@cython.final
cdef class RoughMatrix:
    cdef object matrix
    cdef uint32_t[::1] packed
    cdef bint is_packed

    def __init__(self, matrix, rows):
        self.matrix = matrix
        self.is_packed = multiplies_bfloat16() and rows * matrix.size >= FEWEST_ROUGH_PRODUCTS
        if self.is_packed:
            self.packed = _packed(matrix.T)

    def after(self, left):
        if not self.is_packed or left.shape[1] != len(self.matrix) or not len(left):
            return left @ self.matrix
        result = np.empty((len(left), self.matrix.shape[1]), np.float32)
        cdef float[:, ::1] out = result
        cdef uint32_t[::1] own = _packed(left)
        cdef Py_ssize_t pairs = (len(self.matrix) + 1) // 2
        with nogil:
            multiply(&out[0, 0], &own[0], &self.packed[0], out.shape[0], out.shape[1], pairs)
        return result


def rough_product(left, right):
    return RoughMatrix(right, len(left)).after(left)
