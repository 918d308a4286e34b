"""A model's reading of a text: its language, rows and pairs. reading.pyi has the interface."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free

from .hashing cimport caseless_key, find, insert, prefetch_slot, reserve
from .lexicon cimport (
    ENDING_BYTES,
    ENDINGS,
    ENGLISH,
    FILTER_BITS,
    FIRST_ENTRY,
    MIXED_ROWS,
    MOST_LANGUAGES,
    Entries,
    language_of,
    place_in_filter,
    translate,
)
from .lookup cimport drop_sense
from .pairs cimport mark_of, may_be_pair, pair_key
from .scanning cimport CLAUSE, PADDING, SENTENCE, Word, pause_before
from .tone cimport Tones, tone_of
from .words cimport Batch, FoldedTexts, WordIndex

import numpy as np


cdef enum:
    RUN = 256  # words whose pairs are sought together

NEW_CLAUSE, NEW_SENTENCE = CLAUSE, SENTENCE
ENTRIES_FROM, MIX, LANGUAGES = FIRST_ENTRY, MIXED_ROWS, MOST_LANGUAGES
ENDINGS_SHAPE = ENDINGS, ENDING_BYTES


cdef const void* _data(array) except NULL:
    cdef const uint8_t[::1] data = array.reshape(-1).view(np.uint8)
    return &data[0]


cdef Entries _entries_of(lexicon) except *:
    return Entries(
        <const uint8_t*>_data(lexicon.filters),
        <const uint32_t*>_data(lexicon.buckets),
        <const uint16_t*>_data(lexicon.tails),
        <const uint8_t*>_data(lexicon.languages),
        <const uint8_t*>_data(lexicon.costs),
        <const uint16_t*>_data(lexicon.anchors),
        <const uint8_t*>_data(lexicon.weights),
        <const int32_t*>_data(lexicon.rows),
        <const uint8_t*>_data(lexicon.endings),
        <const uint8_t*>_data(lexicon.row_costs),
        <const int32_t*>_data(lexicon.unlisted),
        len(lexicon.priors),
        len(lexicon.endings),
        len(lexicon.row_costs) - 1,
        lexicon.borrowed.item(),
    )


cdef Tones _tones_of(words, pairs, word_roles, pair_roles, grammar) except *:
    reach, conceded, stressed, prior_words, faint = grammar
    return Tones(
        <const float*>_data(words),
        <const float*>_data(pairs),
        <const uint8_t*>_data(word_roles),
        <const uint8_t*>_data(pair_roles),
        len(words) - 1,
        len(pairs) - 1,
        reach,
        conceded,
        stressed,
        prior_words,
        faint,
    )


def key_filters(lexicon):
    cdef const uint32_t[::1] buckets = lexicon.buckets
    cdef const uint16_t[::1] tails = lexicon.tails
    cdef const uint8_t[::1] languages = lexicon.languages
    result = np.zeros(len(lexicon.priors) << FILTER_BITS >> 3, np.uint8)
    cdef uint8_t[::1] filters = result
    cdef uint64_t bucket, at, place
    with nogil:
        for bucket in range(<size_t>buckets.shape[0] - 1):
            for at in range(buckets[bucket], buckets[bucket + 1]):
                place = place_in_filter(bucket << 48 | <uint64_t>tails[at] << 32, languages[at])
                filters[place >> 3] |= 1 << (place & 7)
    return result


def word_keys(words):
    cdef bytes padded
    keys = np.empty(len(words), np.uint64)
    for number, word in enumerate(words):
        padded = word.encode() + bytes(PADDING)
        keys[number] = caseless_key(padded, len(padded) - PADDING)
    return keys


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
    def __cinit__(
        self,
        WordIndex index not None,
        PairIndex pairs not None,
        lexicon=None,
        int given=-1,
        tuple tone=None,
    ):
        self.index, self.pairs, self.given, self._tone = index, pairs, ENGLISH, tone
        if tone is not None:
            self.tones = _tones_of(tone[0], tone[1], tone[2], tone[3], tone[4])
        if lexicon is None:
            return
        self.entries, self._lexicon = _entries_of(lexicon), lexicon
        self.priors, self.given = lexicon.priors, given
        self.lead = lexicon.priors[1:].min() - lexicon.priors[ENGLISH]

    cdef int _language(self, const Word* words, Py_ssize_t count) noexcept nogil:
        if self.given >= 0:
            return self.given
        return language_of(&self.entries, &self.priors[0], self.lead, words, count)

    cdef void read(self, FoldedTexts texts, Py_ssize_t first, Batch* batch) noexcept nogil:
        cdef Py_ssize_t text, count, room, i
        cdef Word* words
        self.index.read(texts, first, batch)
        for text in range(batch.size):
            words, count = batch.words[text], batch.counts[text]
            batch.languages[text] = self._language(words, count)
            if not ENGLISH < batch.languages[text] < self.entries.readable:
                batch.pairs[text] = self._find_pairs(words, count)
                continue
            for i in range(count):
                words[i].pair = -1
            room = texts.offsets[first + text + 1] - texts.offsets[first + text] + 1
            batch.counts[text] = translate(&self.entries, batch.languages[text], words, count, room)
            batch.pairs[text] = 0

    def languages(self, spelling, const int32_t[::1] ids, const int64_t[::1] offsets):
        cdef bytearray padded = bytearray(spelling) + bytes(PADDING)
        cdef uint8_t* data = padded
        cdef Py_ssize_t kinds = padded.count(b"\n"), start = 0, number = 0, text, at
        cdef Py_ssize_t longest = np.diff(offsets).max(initial=0)
        cdef uint8_t[::1] room = np.empty((kinds + longest + 1) * sizeof(Word), np.uint8)
        cdef Word* each = <Word*>&room[0]
        cdef Word* words = each + kinds
        cdef uint64_t key
        result = np.empty(len(offsets) - 1, np.uint8)
        cdef uint8_t[::1] found = result
        for at in range(len(padded)):
            if data[at] == c"\n":
                key = caseless_key(data + start, at - start)
                each[number] = Word(data + start, data + at, key, find(&self.index.table, key), -1)
                start, number = at + 1, number + 1
        with nogil:
            for text in range(found.shape[0]):
                for at in range(offsets[text], offsets[text + 1]):
                    words[at - offsets[text]] = each[ids[at]]
                found[text] = self._language(words, offsets[text + 1] - offsets[text])
        return result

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
                if pause_before(word) != SENTENCE:
                    word.pair = find(&self.pairs.pairs.table, pair_key((word - 1).row, word.row))
                    found += word.pair >= 0
            listed = 0
        return found

    cdef void tell_tones(self, const Batch* batch, float* out) noexcept nogil:
        cdef Py_ssize_t text
        for text in range(batch.size if self.tones.words else 0):
            out[text] = tone_of(&self.tones, &self.entries, batch.words[text], batch.counts[text])

    def tone(self, texts):
        cdef FoldedTexts folded = self.index.splitter.folded(texts)
        result = np.zeros(folded.count, np.float32)
        cdef float[::1] out = result
        cdef Py_ssize_t first = 0
        cdef Batch batch
        with nogil:
            while first < folded.count:
                self.read(folded, first, &batch)
                self.tell_tones(&batch, &out[first])
                first += batch.size
        return result

    def look_up(self, texts):
        cdef FoldedTexts folded = self.index.splitter.folded(texts)
        rows_array, pairs_array = np.empty((2, folded.offsets[folded.count]), np.int32)
        pauses_array = np.empty(len(rows_array), np.uint8)
        offsets_array = np.zeros(folded.count + 1, np.int64)
        languages_array = np.empty(folded.count, np.uint8)
        cdef int32_t[::1] rows = rows_array, pairs = pairs_array
        cdef uint8_t[::1] pauses = pauses_array, languages = languages_array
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
                        pauses[total] = pause_before(word) if i else SENTENCE
                        total += 1
                    offsets[first + text + 1] = total
                    languages[first + text] = batch.languages[text]
                first += batch.size
        each = rows_array[:total], pairs_array[:total], pauses_array[:total]
        return *each, offsets_array, languages_array
