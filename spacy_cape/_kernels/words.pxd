from libc.stdint cimport int32_t, uint8_t

from .hashing cimport HashTable
from .scanning cimport Rule, Word


cdef enum:
    BATCH_TEXTS = 32
    BATCH_BYTES = 2048

# Short texts are looked up together, so that they wait for memory together.
cdef struct Batch:
    Word* words[BATCH_TEXTS]
    Py_ssize_t counts[BATCH_TEXTS]
    Py_ssize_t pairs[BATCH_TEXTS]  # how many each text has
    int languages[BATCH_TEXTS]
    Py_ssize_t size


cdef class FoldedTexts:
    cdef uint8_t* data
    cdef Py_ssize_t* offsets  # Text i lies from offsets[i] up to offsets[i + 1].
    cdef Py_ssize_t count, capacity
    cdef Word* words  # room for those of any one text, and of BATCH_BYTES more

    cdef uint8_t* _room(self, Py_ssize_t used, Py_ssize_t more) except NULL


cdef class Splitter:
    cdef Rule rule
    cdef const uint8_t[::1] _kinds
    cdef int32_t[::1] _folds
    cdef object _fold_text, _fold_character

    cdef FoldedTexts folded(self, texts)
    cdef Py_ssize_t _write_folded(self, str text, uint8_t* out) except -2
    cdef Py_ssize_t _split(self, FoldedTexts text) noexcept
    cdef tuple _numbered(self, FoldedTexts texts, const HashTable* known)


cdef class WordIndex:
    cdef Splitter splitter
    cdef HashTable table

    cdef void read(self, FoldedTexts texts, Py_ssize_t first, Batch* batch) noexcept nogil
