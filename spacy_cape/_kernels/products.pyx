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

cdef enum:
    CONVERTED = 1024  # rows at once, which make whole panels

choose_loops()

FEWEST_ROUGH_PRODUCTS = 10_000_000


cdef uint32_t[::1] _packed(matrix):
    cdef Py_ssize_t rows = len(matrix), columns = matrix.shape[1], pairs = (columns + 1) // 2, at
    cdef uint32_t[::1] room = np.empty((rows + PANEL - 1) // PANEL * PANEL * pairs + 16, np.uint32)
    cdef const float[:, :] x
    room = room[-<size_t>&room[0] % 64 // 4:]  # A load that straddles two lines costs double.
    if matrix.dtype == np.float32 and matrix.flags.f_contiguous:
        x = matrix
        with nogil:
            pack_columns(&room[0], &x[0, 0], rows, columns, rows)
        return room
    for at in range(0, rows, CONVERTED):
        x = np.ascontiguousarray(matrix[at:at + CONVERTED], np.float32)
        with nogil:
            pack_rows(&room[at * pairs], &x[0, 0], x.shape[0], columns, columns)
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
        elif matrix.dtype == np.int8:
            self.matrix = matrix.astype(np.float32)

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
