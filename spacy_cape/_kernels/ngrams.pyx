"""The hashes of words and of their runs of characters. ngrams.pyi describes the interface."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from .scanning cimport character_size

from zlib import crc32

import numpy as np


cdef uint32_t[256] STEPS  # CRC-32's table
for _byte in range(256):
    STEPS[_byte] = crc32(bytes([_byte]), 0xFFFFFFFF) ^ 0xFFFFFFFF


cdef inline uint32_t _crc(const uint8_t* start, const uint8_t* end) noexcept nogil:
    cdef uint32_t state = ~0U
    while start < end:
        state, start = STEPS[(state ^ start[0]) & 255] ^ state >> 8, start + 1
    return ~state


@cython.cdivision(False)
def word_hashes(bytes spelling, uint32_t buckets):
    result = np.empty(spelling.count(b"\n"), np.int32)
    cdef int32_t[::1] hashes = result
    cdef const uint8_t* start = spelling
    cdef const uint8_t* end
    cdef Py_ssize_t word
    with nogil:
        for word in range(hashes.shape[0]):
            end = start
            while end[0] != c"\n":
                end += 1
            hashes[word], start = _crc(start, end) % buckets, end + 1
    return result


@cython.cdivision(False)
def run_hashes(bytes spelling, const int64_t[::1] sizes, uint32_t buckets):
    result = np.empty(len(spelling) * len(sizes), np.int32)
    offsets_array = np.zeros(spelling.count(b"\n") + 1, np.int64)
    cdef int32_t[::1] hashes = result
    cdef int64_t[::1] offsets = offsets_array
    cdef const uint8_t* at = spelling
    cdef const uint8_t* start
    cdef const uint8_t* end = at
    cdef Py_ssize_t total = 0, word, kind, characters
    with nogil:
        for word in range(offsets.shape[0] - 1):
            for kind in range(sizes.shape[0]):
                start, end, characters = at, at, 0
                while end[0] != c"\n":
                    end, characters = end + character_size(end), characters + 1
                    if characters >= sizes[kind]:
                        hashes[total] = _crc(start, end) % buckets
                        start, total = start + character_size(start), total + 1
            at, offsets[word + 1] = end + 1, total
    return result[:total], offsets_array
