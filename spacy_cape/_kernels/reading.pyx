"""A model's reading of a text: its words' rows, and its pairs. reading.pyi has the interface."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free

from .hashing cimport find, insert, prefetch_slot, reserve
from .lookup cimport drop_sense
from .pairs cimport mark_of, may_be_pair, pair_key
from .scanning cimport Word, character_size, code_point
from .words cimport Batch, FoldedTexts, WordIndex

import numpy as np


cdef enum:
    NO_PAUSE, CLAUSE, SENTENCE

cdef enum:
    RUN = 256  # words whose pairs are sought together

NEW_CLAUSE, NEW_SENTENCE = CLAUSE, SENTENCE


cdef inline uint8_t _pause(const Word* word) noexcept nogil:
    """What begins with this word, by the marks between it and the word before."""
    cdef const uint8_t* at = (word - 1).end
    cdef uint8_t found = NO_PAUSE
    cdef int lines = 0, point
    if at + 1 == word.start and at[0] == c" ":
        return NO_PAUSE
    while at < word.start:
        point = code_point(at)
        lines += point == c"\n" or (point == c"\r" and at[1] != c"\n")
        if point in (c".", c"!", c"?", 0x61F, 0x6D4, 0x964, 0x3002) or lines > 1:
            return SENTENCE
        if point in (c",", c";", c":", c"(", c")", 0x60C, 0x2013, 0x2014, 0x3001):
            found = CLAUSE
        at += character_size(at)
    return found


@cython.final
cdef class PairIndex:
    def __cinit__(self, const int32_t[:, ::1] words, Py_ssize_t first):
        cdef Py_ssize_t pair
        cdef uint64_t key
        if words.shape[1] != 2:
            raise ValueError("a pair has two words")
        self.first, self.count = first, len(words)
        reserve(&self.pairs.table, self.count + 1)
        for pair in range(self.count):
            key = pair_key(words[pair, 0], words[pair, 1])
            insert(&self.pairs.table, key, pair)
            self.pairs.marks[mark_of(key) >> 6] |= 1ULL << (mark_of(key) & 63)

    def __dealloc__(self):
        free(self.pairs.table.slots)


@cython.final
cdef class Reader:
    def __cinit__(self, WordIndex index not None, PairIndex pairs not None):
        self.index, self.pairs = index, pairs

    cdef void read(self, FoldedTexts texts, Py_ssize_t first, Batch* batch) noexcept nogil:
        cdef Py_ssize_t text
        self.index.read(texts, first, batch)
        for text in range(batch.size):
            batch.pairs[text] = self._find_pairs(batch.words[text], batch.counts[text])

    cdef Py_ssize_t _find_pairs(self, Word* words, Py_ssize_t count) noexcept nogil:
        """Those that pass the filter are listed first, since a branch on it is a coin toss."""
        cdef Word* likely[RUN]
        cdef Py_ssize_t found = 0, listed = 0, i, j
        cdef Word* word
        for i in range(count):
            words[i].pair = -1
        if self.pairs.count == 0:
            return 0
        for i in range(count if self.index.splitter.rule.senses else 0):
            drop_sense(&self.index.table, &words[i])
        for i in range(1, count):
            likely[listed] = &words[i]
            listed += may_be_pair(&self.pairs.pairs, pair_key(words[i - 1].row, words[i].row))
            if listed < RUN and i < count - 1:
                continue
            for j in range(listed):
                word = likely[j]
                prefetch_slot(&self.pairs.pairs.table, pair_key((word - 1).row, word.row))
            for j in range(listed):
                word = likely[j]
                if _pause(word) != SENTENCE:
                    word.pair = find(&self.pairs.pairs.table, pair_key((word - 1).row, word.row))
                    found += word.pair >= 0
            listed = 0
        return found

    def look_up(self, texts):
        cdef FoldedTexts folded = self.index.splitter.folded(texts)
        rows_array, pairs_array = np.empty((2, folded.offsets[folded.count]), np.int32)
        pauses_array = np.empty(len(rows_array), np.uint8)
        offsets_array = np.zeros(folded.count + 1, np.int64)
        cdef int32_t[::1] rows = rows_array, pairs = pairs_array
        cdef uint8_t[::1] pauses = pauses_array
        cdef int64_t[::1] offsets = offsets_array
        cdef Py_ssize_t total = 0, first = 0, text, i
        cdef const Word* word
        cdef Batch batch
        with nogil:
            while first < folded.count:
                self.read(folded, first, &batch)
                for text in range(batch.size):
                    for i in range(batch.counts[text]):
                        word = &batch.words[text][i]
                        rows[total], pairs[total] = word.row, word.pair
                        pauses[total] = _pause(word) if i else SENTENCE
                        total += 1
                    offsets[first + text + 1] = total
                first += batch.size
        return rows_array[:total], pairs_array[:total], pauses_array[:total], offsets_array
