"""Passes over texts as ids. bags.pyi describes the interface."""

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from .hashing cimport GOLDEN, HashTable, find, fnv_key, insert, prefetch_slot, reserve, scramble
from .simd cimport AHEAD, Term, choose_loops, simd

import numpy as np

choose_loops()

cdef enum:
    RUN = 256  # rows that are listed at once


def distinct(const int32_t[::1] ids, const int64_t[::1] offsets, Py_ssize_t size):
    result = np.empty(len(ids) + 1, np.int32), np.zeros(len(offsets), np.int64)
    counts_array = np.zeros(len(ids) + 1, np.int32)
    cdef int32_t[::1] kept = result[0], counts = counts_array
    cdef int64_t[::1] ends = result[1], places = np.full(size, -1, np.int64)
    cdef Py_ssize_t total = 0, bag, at, place, is_new
    with nogil:
        for bag in range(offsets.shape[0] - 1):
            for at in range(offsets[bag], offsets[bag + 1]):
                kept[total], place = ids[at], places[ids[at]]
                is_new = place < ends[bag]
                place = places[ids[at]] = place + ((total - place) & -is_new)
                counts[place] += 1
                total += is_new
            ends[bag + 1] = total
    return result[0][:total], result[1], counts_array[:total]


def transposed(const int32_t[::1] ids, const int64_t[::1] offsets, Py_ssize_t size):
    result = np.empty(len(ids), np.int32), np.zeros(size + 2, np.int64)
    cdef int32_t[::1] bags = result[0]
    cdef int64_t[::1] ends = result[1]
    cdef Py_ssize_t bag, at
    with nogil:
        for at in range(ids.shape[0]):
            ends[ids[at] + 2] += 1
        for at in range(size):
            ends[at + 2] += ends[at + 1]
        for bag in range(offsets.shape[0] - 1):  # Each id's start moves on to its end.
            for at in range(offsets[bag], offsets[bag + 1]):
                bags[ends[ids[at] + 1]] = bag
                ends[ids[at] + 1] += 1
    return result[0], result[1][:size + 1]


def texts_using(blocks, Py_ssize_t size):
    result = np.zeros(size, np.int64)
    cdef int64_t[::1] using = result
    cdef int64_t[::1] last_text = np.zeros(size, np.int64)
    cdef const int32_t[::1] ids
    cdef const int64_t[::1] offsets
    cdef HashTable seen = HashTable(NULL, 0, 0)
    cdef Py_ssize_t text = 0, bag, at
    cdef uint64_t key, is_new
    try:
        reserve(&seen, 1024)
        for ids, offsets in blocks:
            with nogil:
                for bag in range(offsets.shape[0] - 1):
                    key, text = 0, text + 1
                    for at in range(offsets[bag], offsets[bag + 1]):
                        is_new, last_text[ids[at]] = last_text[ids[at]] != text, text
                        using[ids[at]] += is_new
                        key += scramble(ids[at] + GOLDEN) & -is_new
                    if find(&seen, key | 1) < 0:
                        insert(&seen, key | 1, 0)
                        continue
                    for at in range(offsets[bag], offsets[bag + 1]):  # A copy is taken back.
                        using[ids[at]] -= last_text[ids[at]] == text
                        last_text[ids[at]] = 0
    finally:
        free(seen.slots)
    return result


def add_rows(
    const int8_t[:, ::1] codes,
    const float[::1] scales,
    const int32_t[::1] ids,
    const int64_t[::1] offsets,
    float[:, :] out,
):
    if out.shape[1] > 1 and out.strides[1] != sizeof(float):
        raise ValueError("each row of out must lie together")
    cdef Term[RUN + AHEAD] terms
    cdef Py_ssize_t last = ids.shape[0] - 1, bag, start, count, at, row
    with nogil:
        for bag in range(out.shape[0]):
            start = offsets[bag]
            while start < offsets[bag + 1]:
                count = min(offsets[bag + 1] - start, <Py_ssize_t>RUN)
                for at in range(count + AHEAD):
                    row = ids[min(start + at, last)]
                    terms[at] = Term(&codes[row, 0], scales[row])
                simd.add_terms(&out[bag, 0], out.shape[1], terms, count)
                start += count


def cut(values, const int64_t[::1] starts, const int64_t[::1] offsets):
    result = np.empty(offsets[len(offsets) - 1], values.dtype)
    cdef const uint8_t[::1] given = np.ascontiguousarray(values).view(np.uint8)
    cdef uint8_t[::1] out = result.view(np.uint8)
    cdef Py_ssize_t width = values.itemsize, run, size
    with nogil:
        for run in range(starts.shape[0]):
            size = (offsets[run + 1] - offsets[run]) * width
            if size < 0 or starts[run] < 0 or starts[run] * width + size > given.shape[0]:
                raise IndexError("a run lies outside the values")
            if size:
                memcpy(&out[offsets[run] * width], &given[starts[run] * width], size)
    return result


def places_among(const int32_t[::1] keys, const int32_t[::1] ids):
    result = np.empty(len(ids), np.int32)
    cdef int32_t[::1] places = result
    cdef HashTable table = HashTable(NULL, 0, 0)
    cdef Py_ssize_t at
    try:
        with nogil:
            reserve(&table, 2 * keys.shape[0] + 1)
            for at in range(keys.shape[0]):
                insert(&table, scramble(keys[at]) | 1, at)
            for at in range(ids.shape[0]):
                places[at] = find(&table, scramble(ids[at]) | 1)
    finally:
        free(table.slots)
    return result


def number_keys(const uint64_t[::1] keys):
    result = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    cdef int64_t[::1] numbers = result[0], firsts = result[1]
    cdef HashTable seen = HashTable(NULL, 0, 0)
    cdef Py_ssize_t at
    try:
        with nogil:
            reserve(&seen, keys.shape[0] // 4 + 1)
            for at in range(keys.shape[0]):
                prefetch_slot(&seen, scramble(keys[min(at + AHEAD, keys.shape[0] - 1)]))
                numbers[at] = find(&seen, scramble(keys[at]) | 1)
                if numbers[at] < 0:
                    numbers[at], firsts[seen.count] = seen.count, at
                    insert(&seen, scramble(keys[at]) | 1, seen.count)
    finally:
        free(seen.slots)
    return result[0], result[1][:seen.count]


def number_spelled(const uint8_t[::1] spelling):
    result = np.empty(len(spelling), np.int32), np.empty(len(spelling), np.uint8)
    cdef int32_t[::1] numbers = result[0]
    cdef uint8_t[::1] kept = result[1]
    cdef HashTable seen = HashTable(NULL, 0, 0)
    cdef Py_ssize_t start = 0, words = 0, written = 0, at
    cdef uint64_t key
    try:
        with nogil:
            reserve(&seen, 1024)
            for at in range(spelling.shape[0]):
                if spelling[at] != c"\n":
                    continue
                key = fnv_key(&spelling[start], at - start, -1)
                numbers[words] = find(&seen, key)
                if numbers[words] < 0:
                    numbers[words] = seen.count
                    insert(&seen, key, seen.count)
                    memcpy(&kept[written], &spelling[start], at + 1 - start)
                    written += at + 1 - start
                start, words = at + 1, words + 1
    finally:
        free(seen.slots)
    return result[0][:words], result[1][:written].copy()
