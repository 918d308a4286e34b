from libc.stdint cimport int32_t

from .lexicon cimport Entries
from .pairs cimport PairTable
from .scanning cimport Word
from .tone cimport Tones
from .words cimport Batch, FoldedTexts, WordIndex


cdef class PairIndex:
    cdef PairTable pairs
    cdef readonly Py_ssize_t first, count


cdef class Reader:
    cdef WordIndex index
    cdef PairIndex pairs
    cdef Entries entries
    cdef const int32_t[::1] priors
    cdef int lead, given
    cdef Tones tones
    cdef object _lexicon, _tone  # what the pointers point into

    cdef int _language(self, const Word* words, Py_ssize_t count) noexcept nogil
    cdef void read(self, FoldedTexts texts, Py_ssize_t first, Batch* batch) noexcept nogil
    cdef Py_ssize_t _find_pairs(self, Word* words, Py_ssize_t count) noexcept nogil
    cdef void tell_tones(self, const Batch* batch, float* out) noexcept nogil
