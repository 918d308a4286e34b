"""The keyword lists of all an index's parts. postings.pyi describes the interface."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memset
from cpython.mem cimport PyMem_Free, PyMem_Malloc

from .simd cimport prefetch

import numpy as np


cdef enum:
    SCANNED_A_ROW = 24  # Going through so many of a list's entries costs as much as seeking one.
    TRIES = 2  # at guessing a place, which spare a binary search most of its trips to memory
    SOUGHT = 256  # keys in parts, whose trips overlap
    LISTS_AHEAD = 4

cdef struct Part:
    const int64_t* keys
    const int32_t* lists
    const int64_t* offsets
    const int32_t* rows
    const uint16_t* counts
    Py_ssize_t key_count, first, size

cdef struct List:
    int32_t part, number

# A term's lists, in the order of their parts.
cdef struct Term:
    const List* next
    const List* end

ctypedef fused Sorted:
    int32_t
    int64_t


cdef const void* _data(array) except? NULL:
    cdef const uint8_t[::1] data = array.view(np.uint8)
    return &data[0] if len(data) else NULL


cdef inline Term _term(bytes found):
    cdef const char* data = found
    return Term(<const List*>data, <const List*>(data + len(found)))


cdef uint8_t[::1] _terms(list found):
    cdef uint8_t[::1] room = np.empty((len(found) + 1) * sizeof(Term), np.uint8)
    cdef Py_ssize_t number
    for number in range(len(found)):
        (<Term*>&room[0])[number] = _term(found[number])
    return room


cdef inline Py_ssize_t _size(const Part* part, int32_t number) noexcept nogil:
    return part.offsets[number + 1] - part.offsets[number]


cdef inline Py_ssize_t _guess(
    const Sorted* values, Py_ssize_t size, int64_t wanted, double lowest, double span, int tries
) noexcept nogil:
    """Where a value lies among some that are spread over the span about evenly.

    Each try reads the place of the one before, so many searches can ask for theirs in advance.
    """
    cdef double density = size / span
    cdef Py_ssize_t at = <Py_ssize_t>max(min((wanted - lowest) * density, size - 1), 0)
    for _ in range(tries - 1 if size else 0):
        at = <Py_ssize_t>max(min(at + (<double>wanted - values[at]) * density, size - 1), 0)
    return at


cdef inline Py_ssize_t _first_from(
    const Sorted* values, Py_ssize_t size, int64_t wanted, Py_ssize_t guess
) noexcept nogil:
    """The place of the first value that is no less."""
    cdef Py_ssize_t low = guess, high = guess, step = 4, middle
    while low > 0 and values[low - 1] >= wanted:
        low, high, step = max(low - step, 0), low, 4 * step
    while high < size and values[high] < wanted:
        low, high, step = high + 1, min(high + step, size), 4 * step
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] < wanted else (low, middle)
    return low


cdef inline Py_ssize_t _guess_key(const Part* part, int64_t key, int tries) noexcept nogil:
    return _guess(part.keys, part.key_count, key, -2.0 ** 63, 2.0 ** 64, tries)


cdef inline Py_ssize_t _guess_row(
    const Part* part, int32_t number, Py_ssize_t row, int tries
) noexcept nogil:
    cdef Py_ssize_t start = part.offsets[number], size = part.offsets[number + 1] - start
    return start + _guess(part.rows + start, size, row, 0, part.size, tries)


cdef inline int _uses(const Part* part, int32_t number, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t start = part.offsets[number], size = part.offsets[number + 1] - start
    cdef Py_ssize_t guess = _guess_row(part, number, row, TRIES) - start
    cdef Py_ssize_t at = _first_from(part.rows + start, size, row, guess)
    return part.counts[start + at] if at < size and part.rows[start + at] == row else 0


cdef inline void _prefetch_uses(
    const Part* part, Term term, const int32_t* rows, Py_ssize_t count, int tries
) noexcept nogil:
    """Ask for what seeking some rows will read in the term's lists that are of its first's part."""
    cdef const List* one = term.next
    cdef Py_ssize_t at, place
    while one < term.end and one.part == term.next.part:
        for at in range(count if _size(part, one.number) >= SCANNED_A_ROW * count else 1):
            place = _guess_row(part, one.number, rows[at] - part.first, tries)
            prefetch(part.rows + place)
            if tries == TRIES:
                prefetch(part.counts + place)
        one += 1


@cython.final
cdef class Postings:
    cdef Part* parts
    cdef Py_ssize_t count, size, largest
    cdef object _arrays  # what the pointers point into

    def __cinit__(self, list parts):
        self.parts, self._arrays = <Part*>PyMem_Malloc((len(parts) + 1) * sizeof(Part)), parts
        if self.parts == NULL:
            raise MemoryError()
        for own in parts:
            self.parts[self.count] = Part(
                <const int64_t*>_data(own.keys),
                <const int32_t*>_data(own.lists),
                <const int64_t*>_data(own.list_offsets),
                <const int32_t*>_data(own.rows),
                <const uint16_t*>_data(own.counts),
                len(own.keys),
                self.size,
                len(own.lengths),
            )
            self.count, self.size = self.count + 1, self.size + len(own.lengths)
            self.largest = max(self.largest, len(own.lengths))

    def __dealloc__(self):
        PyMem_Free(self.parts)

    def find(self, const int64_t[::1] keys):
        cdef uint8_t[::1] room = np.empty(SOUGHT * sizeof(List), np.uint8)
        cdef List* found = <List*>&room[0]
        cdef const Part* part
        cdef Py_ssize_t together = SOUGHT // self.count + 1, term, number, at, size
        terms = []
        for term in range(keys.shape[0]):
            if term % together == 0:
                self._prefetch_keys(&keys[term], min(together, keys.shape[0] - term))
            size = 0
            for number in range(self.count):
                part = &self.parts[number]
                at = _guess_key(part, keys[term], TRIES)
                at = _first_from(part.keys, part.key_count, keys[term], at)
                while at < part.key_count and part.keys[at] == keys[term]:
                    if size * sizeof(List) == <size_t>room.shape[0]:
                        room = np.tile(room, 4)
                        found = <List*>&room[0]
                    prefetch(part.offsets + part.lists[at])
                    found[size] = List(number, part.lists[at])
                    at, size = at + 1, size + 1
            terms.append((<const char*>found)[:size * sizeof(List)])
        return terms

    cdef void _prefetch_keys(self, const int64_t* keys, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t term, number, at
        cdef int tries
        for tries in range(1, TRIES + 1):
            for term in range(count):
                for number in range(self.count):
                    at = _guess_key(&self.parts[number], keys[term], tries)
                    prefetch(self.parts[number].keys + at)
                    if tries == TRIES:
                        prefetch(self.parts[number].lists + at)

    cdef inline void _prefetch_list(self, Term term) noexcept nogil:
        cdef const List* later = min(term.next + <int>LISTS_AHEAD, term.end - 1)
        cdef const Part* part = &self.parts[later.part]
        prefetch(part.rows + part.offsets[later.number])
        prefetch(part.counts + part.offsets[later.number])

    def count_holders(self, bytes found):
        cdef Term term = _term(found)
        cdef uint8_t[::1] marks = np.empty(self.largest + 1, np.uint8)
        cdef const List* one
        cdef const Part* part
        cdef Py_ssize_t total = 0, at
        with nogil:
            while term.next < term.end:
                one, part = term.next, &self.parts[term.next.part]
                while term.next < term.end and term.next.part == one.part:
                    term.next += 1
                if term.next == one + 1:
                    total += _size(part, one.number)
                    continue
                memset(&marks[0], 1, part.size)
                while one < term.next:
                    self._prefetch_list(Term(one, term.end))
                    for at in range(part.offsets[one.number], part.offsets[one.number + 1]):
                        total += marks[part.rows[at]]
                        marks[part.rows[at]] = 0
                    one += 1
        return total

    def have(self, list terms, const int32_t[::1] rows):
        result = np.zeros((len(terms), len(rows)), np.uint8)
        cdef uint8_t[:, ::1] had = result
        cdef const Part* part
        cdef Py_ssize_t number, at
        cdef Term term
        for number in range(had.shape[0]):
            term = _term(terms[number])
            while term.next < term.end:
                part = &self.parts[term.next.part]
                for at in range(rows.shape[0]):
                    if <size_t>(rows[at] - part.first) < <size_t>part.size and not had[number, at]:
                        had[number, at] = _uses(part, term.next.number, rows[at] - part.first) > 0
                term.next += 1
        return result.view(bool)

    def rough_bm25(self, list terms, const float[::1] weights, const float[::1] norms):
        result = np.empty(self.size, np.float32)
        cdef float[::1] scores = result
        cdef uint8_t[::1] room = _terms(terms)
        cdef Term* each = <Term*>&room[0]
        cdef const Part* part
        cdef Py_ssize_t own, number, at, row
        cdef float uses, best = 0
        cdef Term* term
        with nogil:
            for own in range(self.count):  # A part's scores stay in the cache.
                part = &self.parts[own]
                for row in range(part.first, part.first + part.size):
                    scores[row] = 0
                for number in range(weights.shape[0]):
                    term = &each[number]
                    while term.next < term.end and term.next.part == own:
                        self._prefetch_list(term[0])
                        for at in range(
                            part.offsets[term.next.number], part.offsets[term.next.number + 1]
                        ):
                            row, uses = part.first + part.rows[at], part.counts[at]
                            scores[row] += weights[number] * uses / (uses + norms[row])
                            best = max(best, scores[row])
                        term.next += 1
        return result, best

    def bm25(
        self,
        list terms,
        const float[::1] weights,
        const int32_t[::1] rows,
        const float[::1] norms,
        const int32_t[::1] owners,
        const float[::1] record_norms,
    ):
        result = np.zeros(len(rows), np.float32), np.zeros(len(record_norms), np.float32)
        cdef float[::1] scores = result[0], record_scores = result[1]
        cdef float[::1] uses = np.zeros(len(rows) + 1, np.float32)
        cdef int32_t[::1] holders = np.empty(len(rows) + 1, np.int32)
        cdef int32_t[::1] places = np.full(self.largest + 1, -1, np.int32)  # of a part's rows
        cdef float[::1] record_uses = np.zeros(len(record_norms), np.float32)
        cdef uint8_t[::1] room = _terms(terms)
        cdef Term* each = <Term*>&room[0]
        cdef const Part* part
        cdef Py_ssize_t low, high = 0, own, number, found, start, end, place, at
        cdef float total
        cdef int tries
        with nogil:
            for own in range(self.count):
                part, low = &self.parts[own], high
                while high < rows.shape[0] and rows[high] < part.first + part.size:
                    places[rows[high] - part.first], high = high, high + 1
                for tries in range(1, TRIES + 1 if 0 < high - low < SOUGHT else 0):
                    for number in range(weights.shape[0]):
                        if each[number].next < each[number].end and each[number].next.part == own:
                            _prefetch_uses(part, each[number], &rows[low], high - low, tries)
                for number in range(weights.shape[0]):
                    found = 0
                    while each[number].next < each[number].end and each[number].next.part == own:
                        start = part.offsets[each[number].next.number]
                        end = part.offsets[each[number].next.number + 1]
                        if end - start < SCANNED_A_ROW * (high - low):
                            for at in range(start, end):
                                place = holders[found] = places[part.rows[at]]
                                if place >= 0:
                                    found += uses[place] == 0
                                    uses[place] += part.counts[at]
                        else:
                            for place in range(low, high):
                                at = _uses(part, each[number].next.number, rows[place] - part.first)
                                holders[found] = place
                                found += (uses[place] == 0) & (at > 0)
                                uses[place] += at
                        each[number].next += 1
                    for at in range(found):
                        place = holders[at]
                        total, uses[place] = uses[place], 0
                        scores[place] += weights[number] * total / (total + norms[place])
                        if owners[place] >= 0:
                            record_uses[owners[place]] += total
                    for at in range(found if record_norms.shape[0] else 0):
                        place = owners[holders[at]]
                        if place >= 0 and record_uses[place]:
                            total, record_uses[place] = record_uses[place], 0
                            record_scores[place] += (
                                weights[number] * total / (total + record_norms[place])
                            )
                for place in range(low, high):
                    places[rows[place] - part.first] = -1
        return result
