"""From Python's strings to words and their rows. words.pyi describes the interface."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc, PyMem_Realloc
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memchr, memcpy, memset

from .hashing cimport find, insert, prefetch_slot, reserve
from .lookup cimport MAX_WORD_BYTES, find_rows, key_of, key_words, written_words
from .scanning cimport PADDING, Rule, Word, byte_before, code_point, is_capital

import numpy as np

LONGEST_WORD = MAX_WORD_BYTES


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)

cdef enum:
    CODE_POINTS = 0x110000
    NOT_ASKED = 0  # in place of what a character folds to


cdef void* _allocated(void* memory) except NULL:
    if memory == NULL:
        raise MemoryError()
    return memory


cdef inline uint8_t* _write_utf8(uint8_t* out, unsigned int point) noexcept nogil:
    cdef int size = 1 if point < 0x80 else 2 if point < 0x800 else 3 if point < 0x10000 else 4
    cdef int at
    for at in range(size - 1, 0, -1):
        out[at] = 0x80 | point & 0x3F
        point >>= 6
    out[0] = point | (0xF00 >> size if size > 1 else 0)
    return out + size


cdef inline void _make_small(uint8_t* data, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(size):
        data[at] += 32 * is_capital(data[at])


cdef inline uint8_t _gap(const uint8_t* start, const uint8_t* end) noexcept nogil:
    """What lies between two words, as words.pyi describes it."""
    while end - start > 1 and start[0] == c" " and start[1] == c" ":
        start += 1
    if end - start <= 1:
        return start[0] if start < end else 0
    if end - start == 3 and code_point(start) == 0x2019:
        return c"'"
    return 0x80 | min(byte_before(end), 0x7F)


cdef list _spelled(const Word* words, Py_ssize_t count):
    cdef Py_ssize_t i
    spelled = []
    for i in range(count):
        _make_small(words[i].start, words[i].end - words[i].start)
        spelled.append(words[i].start[:words[i].end - words[i].start].decode("utf8"))
    return spelled


@cython.final
cdef class FoldedTexts:
    """Texts end to end, as valid UTF-8 with padding after it. Kernels may change the bytes."""

    def __dealloc__(self):
        PyMem_Free(self.data)
        PyMem_Free(self.offsets)
        PyMem_Free(self.words)

    cdef uint8_t* _room(self, Py_ssize_t used, Py_ssize_t more) except NULL:
        if used + more + PADDING > self.capacity:
            self.capacity = used + used // 2 + more + PADDING
            self.data = <uint8_t*>_allocated(PyMem_Realloc(self.data, self.capacity))
        return self.data + used


@cython.final
cdef class Splitter:
    def __cinit__(self, int rule, bint senses, const uint8_t[::1] kinds, fold_text, fold_character):
        if len(kinds) != CODE_POINTS:
            raise ValueError("there must be a kind for every code point")
        self.rule = Rule(rule, senses, &kinds[0])
        self._kinds, self._folds = kinds, np.zeros(CODE_POINTS, np.int32)
        self._fold_text, self._fold_character = fold_text, fold_character

    cdef Py_ssize_t _write_folded(self, str text, uint8_t* out) except -2:
        """Fold a text character by character, and give its size, or -1 if that will not do."""
        cdef const void* characters = PyUnicode_DATA(text)
        cdef int kind = PyUnicode_KIND(text)
        cdef uint8_t* end = out
        cdef Py_ssize_t at
        cdef unsigned int point
        for at in range(len(text)):
            point = PyUnicode_READ(kind, <void*>characters, at)
            if point < 0x80:
                end[0] = point
                end += 1
                continue
            if point == 0xDF:  # ß is the one common letter that folds to two.
                memcpy(end, b"ss", 2)
                end += 2
                continue
            if self._folds[point] == NOT_ASKED:
                self._folds[point] = self._fold_character(point)
            if self._folds[point] < 0:
                return -1
            end = _write_utf8(end, self._folds[point])
        return end - out

    cdef FoldedTexts folded(self, texts):
        cdef tuple given = tuple(texts)
        cdef FoldedTexts folded = FoldedTexts.__new__(FoldedTexts)
        cdef Py_ssize_t used = 0, longest = 0, size
        cdef str text
        cdef bytes encoded
        folded.offsets = <Py_ssize_t*>_allocated(PyMem_Malloc((len(given) + 1) * sizeof(used)))
        folded.offsets[0] = 0
        for item in given:
            text = item if type(item) is str else str.__str__(item)
            if PyUnicode_IS_ASCII(text):
                size = len(text)
                memcpy(folded._room(used, size), PyUnicode_DATA(text), size)
            else:
                size = self._write_folded(text, folded._room(used, 4 * len(text)))
            if size < 0:
                encoded = self._fold_text(text).encode("utf8", "replace")
                size = len(encoded)
                memcpy(folded._room(used, size), <const char*>encoded, size)
            used, longest = used + size, max(longest, size)
            folded.count += 1
            folded.offsets[folded.count] = used
        memset(folded._room(used, 0), 0, PADDING)
        if self.rule.number == 1:
            _make_small(folded.data, used)
        size = min(used, longest + BATCH_BYTES) + BATCH_TEXTS  # No text has more words than bytes.
        folded.words = <Word*>_allocated(PyMem_Malloc(size * sizeof(Word)))
        return folded

    cdef Py_ssize_t _split(self, FoldedTexts text) noexcept:
        with nogil:
            return written_words(
                &self.rule, NULL, text.data, text.data + text.offsets[1], text.words
            )

    def split(self, text):
        cdef FoldedTexts folded = self.folded((text,))
        return _spelled(folded.words, self._split(folded))

    def longest_word(self, text):
        cdef FoldedTexts folded = self.folded((text,))
        cdef Py_ssize_t longest = 0, i
        for i in range(self._split(folded)):
            longest = max(longest, folded.words[i].end - folded.words[i].start)
        return longest

    def number_words(self, texts):
        cdef FoldedTexts folded = self.folded(texts)
        numbered = self._numbered(folded, NULL)
        if self.rule.number == 1 or not _may_have_breaks(folded):
            return numbered
        # A word that is broken at a line's end is mended if the texts also have it whole.
        cdef WordIndex whole = WordIndex(self, numbered[2])
        return self._numbered(folded, &whole.table)

    cdef tuple _numbered(self, FoldedTexts texts, const HashTable* known):
        cdef Py_ssize_t room = texts.offsets[texts.count] + 1
        ids_array, offsets_array = np.empty(room, np.int32), np.zeros(texts.count + 1, np.int64)
        gaps_array = np.empty(room, np.uint8)
        spelling_array = np.empty(4 * room, np.uint8)  # Pairs repeat each character's bytes.
        cdef int32_t[::1] ids = ids_array
        cdef int64_t[::1] offsets = offsets_array
        cdef uint8_t[::1] spelling = spelling_array, gaps = gaps_array
        cdef HashTable seen = HashTable(NULL, 0, 0)
        cdef Py_ssize_t total = 0, written = 0, text, count, size, i
        cdef const uint8_t* last = NULL  # where the word before ended
        cdef uint64_t key
        try:
            with nogil:
                reserve(&seen, 1024)
                for text in range(texts.count):
                    count = written_words(
                        &self.rule,
                        known,
                        texts.data + texts.offsets[text],
                        texts.data + texts.offsets[text + 1],
                        texts.words,
                    )
                    for i in range(count):
                        size = texts.words[i].end - texts.words[i].start
                        texts.words[i].key = key_of(&self.rule, texts.words[i].start, size)
                        prefetch_slot(&seen, texts.words[i].key)
                    for i in range(count):
                        size, key = texts.words[i].end - texts.words[i].start, texts.words[i].key
                        if size > MAX_WORD_BYTES:
                            continue
                        ids[total], gaps[total] = find(&seen, key), 0xFF
                        if total > offsets[text]:
                            gaps[total] = _gap(last, texts.words[i].start)
                        elif texts.words[i].start > texts.data + texts.offsets[text]:
                            gaps[total] = 0x80 | min(byte_before(texts.words[i].start), 0x7F)
                        last = texts.words[i].end
                        if ids[total] < 0:
                            ids[total] = seen.count
                            insert(&seen, key, seen.count)
                            memcpy(&spelling[written], texts.words[i].start, size)
                            spelling[written + size] = c"\n"
                            written += size + 1
                        total += 1
                    offsets[text + 1] = total
                _make_small(&spelling[0], written)
        finally:
            free(seen.slots)
        kept = ids_array[:total], offsets_array, spelling_array[:written], gaps_array[:total]
        return tuple(map(np.copy, kept))


cdef bint _may_have_breaks(FoldedTexts texts) noexcept:
    """Whether some line ends in a hyphen."""
    cdef const uint8_t* at = texts.data
    cdef const uint8_t* end = at + texts.offsets[texts.count]
    with nogil:
        while True:
            at = <const uint8_t*>memchr(at, c"-", end - at)
            if at == NULL:
                return False
            at += 1
            while at[0] in b" \t":
                at += 1
            if at[0] in b"\r\n":
                return True


@cython.final
cdef class WordIndex:
    def __cinit__(self, Splitter splitter not None, spelling):
        cdef bytes padded = bytes(spelling) + bytes(PADDING)
        cdef const uint8_t* data = padded
        cdef Py_ssize_t size = len(padded) - PADDING, start = 0, row = 0, at
        self.splitter = splitter
        reserve(&self.table, padded.count(b"\n"))
        with nogil:
            for at in range(size):
                if data[at] == c"\n":
                    insert(&self.table, key_of(&splitter.rule, data + start, at - start), row)
                    start, row = at + 1, row + 1

    def __dealloc__(self):
        free(self.table.slots)

    cdef void read(self, FoldedTexts texts, Py_ssize_t first, Batch* batch) noexcept nogil:
        """Find the words of this text, and of as many after it as make a batch."""
        cdef const Rule* rule = &self.splitter.rule
        cdef const Py_ssize_t* offsets = texts.offsets + first
        cdef Py_ssize_t most = min(texts.count - first, <Py_ssize_t>BATCH_TEXTS), i = 0
        cdef uint8_t* data = texts.data
        while i < most and offsets[i] - offsets[0] < BATCH_BYTES:
            batch.words[i] = texts.words + (offsets[i] - offsets[0]) + i
            batch.counts[i] = key_words(
                rule, &self.table, data + offsets[i], data + offsets[i + 1], batch.words[i]
            )
            i += 1
        batch.size = i
        for i in range(batch.size):
            batch.counts[i] = find_rows(rule, &self.table, batch.words[i], batch.counts[i])

    def split(self, text):
        cdef FoldedTexts folded = self.splitter.folded((text,))
        cdef Batch batch
        self.read(folded, 0, &batch)
        return _spelled(batch.words[0], batch.counts[0])

    def look_up(self, texts):
        cdef FoldedTexts folded = self.splitter.folded(texts)
        rows_array = np.empty(folded.offsets[folded.count], np.int32)
        offsets_array = np.zeros(folded.count + 1, np.int64)
        cdef int32_t[::1] rows = rows_array
        cdef int64_t[::1] offsets = offsets_array
        cdef Py_ssize_t total = 0, first = 0, text, i
        cdef Batch batch
        with nogil:
            while first < folded.count:
                self.read(folded, first, &batch)
                for text in range(batch.size):
                    for i in range(batch.counts[text]):
                        rows[total] = batch.words[text][i].row
                        total += 1
                    offsets[first + text + 1] = total
                first += batch.size
        return rows_array[:total].copy(), offsets_array
