"""The kernels behind `encode`. pooling.pyi describes the interface."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport sqrt
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from .hashing cimport GOLDEN, HashTable, reserve, scramble
from .lexicon cimport ENGLISH, FIRST_ENTRY, MIXED_ROWS, Entries
from .lookup cimport MAX_WORD_BYTES, drop_sense
from .pieces cimport ACCENTED, Trie, add_piece, prefetch_pieces, split_word
from .reading cimport Reader
from .respelling cimport Lookalike, add_typos, find_lookalikes
from .scanning cimport Word, byte_before
from .simd cimport AHEAD, Term, choose_loops, prefetch, prefetch_bytes, simd
from .words cimport BATCH_TEXTS, Batch, FoldedTexts

import numpy as np

choose_loops()

cdef enum:
    MOST_PIECES = 6  # The pieces of a word with more fade, by the square of the excess.
    FREE_WORDS = 3  # See `_trust`.
    CORRECTED_WORDS = 40_000  # Only a common word is a likely source of a typo.
    BLOCK = 256  # terms that are summed in single precision
    SIGNED_WORDS = 32  # hashed vectors that wait to be summed
    ROOM = BLOCK + MAX_WORD_BYTES + 1
    QUEUED = 4 * BLOCK
    RECENT = 1024

cdef double SOUND_PIECE = 2.25  # A word is sound if its pieces average this many letters.
cdef double UNKNOWN_SHARE = 0.6  # Junk never outweighs this share of the known words.
cdef float FOREIGN_UNKNOWN = 0.4  # English pieces say little about a word of another language.
cdef float WEIGHT_STEPS = 128  # An entry keeps the root of each weight, in so many steps to 1.

cdef int8_t[256][8] SIGNS  # each byte's bits, as -1 and 1
for _byte in range(256):
    for _bit in range(8):
        SIGNS[_byte][_bit] = 1 if _byte >> _bit & 1 else -1

cdef struct Rows:
    const int8_t* codes
    const float* scales
    Py_ssize_t count, dim

# A weighted sum of int8 rows. They wait as terms, and many spill into double precision, which
# does not drift over a giant text.
cdef struct Sum:
    Term[ROOM + AHEAD] terms
    Py_ssize_t count
    double* spilled

# Several texts' terms end to end, so that one's rows come from memory while another is summed.
cdef struct Queue:
    Term[QUEUED + ROOM + AHEAD] terms
    float* outs[BATCH_TEXTS]
    Py_ssize_t[BATCH_TEXTS + 1] offsets
    Py_ssize_t texts, signed

# The two parts of a text's vector.
cdef struct Sums:
    Sum known, unknown
    Queue queue
    uint16_t[RECENT] recent  # by the end of a row's number, the known term that last had it
    int8_t* signs  # the hashed vectors among the queue's terms, and then among these
    Py_ssize_t signed, dim
    bint has_spilled


cdef inline void _add_row(
    Sum* total, const Rows* rows, Py_ssize_t row, float weight
) noexcept nogil:
    cdef const int8_t* codes = rows.codes + row * rows.dim
    total.terms[total.count] = Term(codes, rows.scales[row] * weight)
    total.count += 1


cdef inline void _add_known(
    Sums* sums, const Rows* rows, size_t row, float weight
) noexcept nogil:
    """A repeated word adds to its earlier term. A branch on that would often be mispredicted."""
    cdef const int8_t* codes = rows.codes + row * rows.dim
    cdef Py_ssize_t count = sums.known.count, at = sums.recent[row % RECENT]
    cdef Py_ssize_t is_new = (at >= count) | (sums.known.terms[at].row != codes)
    sums.known.terms[count] = Term(codes, 0)
    at += (count - at) & -is_new
    sums.known.terms[at].weight += rows.scales[row] * weight
    sums.recent[row % RECENT], sums.known.count = at, count + is_new


cdef inline void _add_pair(
    Sum* total, const Rows* rows, Py_ssize_t pair, float weight
) noexcept nogil:
    """Or nothing, for -1. A branch on that would be a coin toss."""
    _add_row(total, rows, pair & ~(pair >> 31), weight)
    total.count -= pair < 0


cdef inline void _add_hashed(Sums* sums, uint64_t key, float weight) noexcept nogil:
    """Add ±1 in each dimension, by the word's hash."""
    cdef Py_ssize_t blocks = (sums.dim + 63) // 64, block, byte
    cdef int8_t* signs = sums.signs + (sums.queue.signed + sums.signed) * 64 * blocks
    cdef uint64_t bits
    for block in range(blocks):
        bits = scramble(key + block * GOLDEN)
        for byte in range(8):
            memcpy(signs + 64 * block + 8 * byte, SIGNS[bits >> 8 * byte & 255], 8)
    sums.unknown.terms[sums.unknown.count] = Term(signs, weight)
    sums.unknown.count += 1
    sums.signed += 1


cdef inline void _flush(Sum* total, float* out, Py_ssize_t dim) noexcept nogil:
    simd.add_terms(out, dim, total.terms, total.count)
    total.count = 0


cdef void _sum_queue(Queue* queue, Py_ssize_t dim) noexcept nogil:
    cdef const Py_ssize_t* starts = queue.offsets
    cdef Py_ssize_t i
    for i in range(min(starts[queue.texts], <Py_ssize_t>AHEAD)):
        prefetch_bytes(queue.terms[i].row, dim)
    for i in range(queue.texts):
        prefetch_bytes(queue.outs[min(i + 2, queue.texts - 1)], dim * sizeof(float))
        memset(queue.outs[i], 0, dim * sizeof(float))
        simd.add_terms(queue.outs[i], dim, &queue.terms[starts[i]], starts[i + 1] - starts[i])
    queue.texts = queue.signed = 0


cdef void _enqueue(Sums* sums, float* out) noexcept nogil:
    cdef Queue* queue = &sums.queue
    cdef Py_ssize_t end = queue.offsets[queue.texts]
    memcpy(&queue.terms[end], sums.known.terms, sums.known.count * sizeof(Term))
    end += sums.known.count
    memcpy(&queue.terms[end], sums.unknown.terms, sums.unknown.count * sizeof(Term))
    end += sums.unknown.count
    queue.outs[queue.texts], queue.offsets[queue.texts + 1] = out, end
    queue.texts += 1
    queue.signed += sums.signed
    if queue.texts == BATCH_TEXTS or end >= QUEUED or queue.signed >= SIGNED_WORDS:
        _sum_queue(queue, sums.dim)


cdef void _spill(Sums* sums, float* scratch) noexcept nogil:
    cdef Sum* total
    cdef Py_ssize_t part, i
    for part in range(2):
        total = &sums.unknown if part else &sums.known
        memset(scratch, 0, sums.dim * sizeof(float))
        _flush(total, scratch, sums.dim)
        for i in range(sums.dim):
            total.spilled[i] = scratch[i] + (total.spilled[i] if sums.has_spilled else 0.0)
    sums.signed, sums.has_spilled = 0, True


cdef void _finish(Sums* sums, double trust, float* out) noexcept nogil:
    """Write or queue the sum of both parts, and clear them. The unknown weighs `trust` or more."""
    cdef double known_squares = 0, unknown_squares = 1e-100, weight = 1
    cdef const double* known = sums.known.spilled
    cdef const double* unknown = sums.unknown.spilled
    cdef Py_ssize_t i
    if trust >= 1 and not sums.has_spilled:
        _enqueue(sums, out)
    else:
        _spill(sums, out)
        if trust < 1:
            for i in range(sums.dim):
                known_squares += known[i] * known[i]
                unknown_squares += unknown[i] * unknown[i]
            weight = min(1.0, max(trust, UNKNOWN_SHARE * sqrt(known_squares / unknown_squares)))
        for i in range(sums.dim):
            out[i] = known[i] + weight * unknown[i]
    sums.known.count = sums.unknown.count = sums.signed = 0
    sums.has_spilled = False


cdef inline double _trust(Py_ssize_t unknown, Py_ssize_t sound) noexcept nogil:
    """Unknown words together weigh as FREE_WORDS at least, and fully if two in three are sound."""
    if unknown <= FREE_WORDS:
        return 1
    return <double>max(<Py_ssize_t>FREE_WORDS, 3 * sound - unknown) / unknown


cdef inline bint _is_glued(const Word* word) noexcept nogil:
    """Whether a known word may be a chance part of base64, and so shares the unknown ones' fate."""
    return word.start == (word - 1).end or byte_before(word.start) in b"+/"


cdef inline Py_ssize_t _letters(const uint8_t* word, Py_ssize_t size) noexcept nogil:
    """A word's length, where a syllable or an ideograph counts as its three bytes."""
    cdef Py_ssize_t letters = size, at
    for at in range(size):
        letters -= 0xC0 <= word[at] < 0xE0
    return letters


cdef Rows _rows_of(const int8_t[:, ::1] codes, const float[::1] scales) except *:
    if len(codes) != len(scales):
        raise ValueError("each row needs a scale")
    if len(codes) == 0:
        return Rows(NULL, NULL, 0, codes.shape[1])
    return Rows(&codes[0, 0], &scales[0], len(codes), codes.shape[1])


@cython.final
cdef class PieceFinder:
    cdef Trie trie

    def __cinit__(self, const uint8_t[::1] spelling, const int32_t[::1] rows, bare_letter):
        cdef const uint8_t* at
        cdef Py_ssize_t point, piece, prefixes
        for point in range(ACCENTED):
            self.trie.bare[point] = bare_letter(point) if point >= 0xC0 else point
        with nogil:
            reserve(&self.trie.nodes, 2 * rows.shape[0])
            for prefixes in range(2 if rows.shape[0] else 0):
                at = &spelling[0]
                for piece in range(rows.shape[0]):
                    at = add_piece(&self.trie, at, rows[piece], prefixes)

    def __dealloc__(self):
        free(self.trie.nodes.slots)

    def split(self, const uint8_t[::1] spelling, bint whole):
        rows_array = np.empty(len(spelling), np.int32)
        offsets_array = np.zeros(len(spelling) + 1, np.int64)
        cdef int32_t[::1] rows = rows_array
        cdef int64_t[::1] offsets = offsets_array
        cdef Py_ssize_t start = 0, words = 0, at
        with nogil:
            for at in range(spelling.shape[0]):
                if spelling[at] == c"\n":
                    offsets[words + 1] = offsets[words] + split_word(
                        &self.trie, &spelling[start], &spelling[at], whole, &rows[offsets[words]]
                    )
                    start, words = at + 1, words + 1
        return rows_array[:offsets[words]].copy(), offsets_array[:words + 1].copy()


cdef class Pooler:
    cdef Reader reader
    cdef Rows rows
    cdef double hashed_size
    cdef list _arrays  # what the pointers point into

    def __init__(self, Reader reader not None, codes, scales, double hashed_size):
        self.reader, self.hashed_size = reader, hashed_size
        self.rows, self._arrays = _rows_of(codes, scales), [codes, scales]

    def pool(self, texts, float[:, ::1] out, float[::1] tones=None):
        cdef FoldedTexts folded = self.reader.index.splitter.folded(texts)
        cdef Py_ssize_t dim = self.rows.dim, first = 0, i
        cdef Batch batch
        cdef Sums sums
        if out.shape[0] != folded.count or out.shape[1] != dim:
            raise ValueError("out must have a row for each text")
        if tones is not None and tones.shape[0] != folded.count:
            raise ValueError("tones must have a place for each text")
        memset(&sums, 0, sizeof(Sums))
        sums.known.spilled = <double*>PyMem_Malloc(
            2 * dim * sizeof(double) + 2 * SIGNED_WORDS * (dim + 63)
        )
        if sums.known.spilled == NULL:
            raise MemoryError()
        sums.unknown.spilled = sums.known.spilled + dim
        sums.signs, sums.dim = <int8_t*>(sums.unknown.spilled + dim), dim
        with nogil:
            while first < folded.count:
                self.reader.read(folded, first, &batch)
                self._prefetch(&batch)
                if tones is not None:
                    self.reader.tell_tones(&batch, &tones[first])
                for i in range(batch.size):
                    self._pool(&batch, i, &sums, &out[first + i, 0])
                first += batch.size
            _sum_queue(&sums.queue, dim)
        PyMem_Free(sums.known.spilled)

    cdef void _prefetch(self, const Batch* batch) noexcept nogil:
        """Ask early for what `_pool` would wait for."""

    cdef void _pool(self, Batch* batch, Py_ssize_t text, Sums* sums, float* out) noexcept nogil:
        """Write the mean of the text's rows."""
        memset(out, 0, sums.dim * sizeof(float))


@cython.final
cdef class PiecePooler(Pooler):
    cdef PieceFinder pieces
    cdef Rows piece_rows, pair_rows

    def __init__(
        self, reader, codes, scales, hashed_size, PieceFinder pieces not None, piece_rows, pair_rows
    ):
        super().__init__(reader, codes, scales, hashed_size)
        self.pieces, self.piece_rows = pieces, _rows_of(piece_rows[0], piece_rows[1])
        self.pair_rows = _rows_of(pair_rows[0], pair_rows[1])
        self._arrays += [piece_rows, pair_rows]

    cdef void _prefetch(self, const Batch* batch) noexcept nogil:
        cdef const Word* word
        cdef Py_ssize_t text, i
        for text in range(batch.size):
            for i in range(batch.counts[text]):
                word = &batch.words[text][i]
                prefetch(self.pair_rows.scales + word.pair)
                if word.row >= 0:
                    prefetch(self.rows.scales + word.row)
                else:
                    prefetch_pieces(&self.pieces.trie, word.start, word.end)

    cdef void _pool(self, Batch* batch, Py_ssize_t text, Sums* sums, float* out) noexcept nogil:
        cdef Py_ssize_t count = batch.counts[text], unknown = 0, sound = 0, size, i
        cdef float share = 1.0 / max(count + batch.pairs[text], 1)
        cdef const Word* words = batch.words[text]
        cdef bint foreign = ENGLISH < batch.languages[text] < self.reader.entries.readable
        cdef float unknown_share = share * FOREIGN_UNKNOWN if foreign else share
        cdef Word word
        for i in range(count):
            word = words[i]
            drop_sense(&self.reader.index.table, &word)
            if batch.pairs[text]:
                _add_pair(&sums.known, &self.pair_rows, word.pair, share)
            if word.row >= FIRST_ENTRY:
                self._add_entry(sums, word.row - FIRST_ENTRY, share)
            elif word.row < 0:
                size = self._add_pieces(&sums.unknown, &word, unknown_share)
                _add_hashed(sums, word.key, unknown_share * self.hashed_size)
                unknown += 1
                sound += 0 < SOUND_PIECE * size <= _letters(word.start, word.end - word.start)
            elif unknown > FREE_WORDS and _is_glued(&words[i]):
                _add_row(&sums.unknown, &self.rows, word.row, share)
            else:
                _add_known(sums, &self.rows, word.row, share)
            if (
                sums.known.count + sums.unknown.count >= BLOCK
                or sums.signed == SIGNED_WORDS
                or (i + 1) % BLOCK == 0
            ):
                _spill(sums, out)
        _finish(sums, _trust(unknown, sound), out)

    cdef void _add_entry(self, Sums* sums, Py_ssize_t entry, float share) noexcept nogil:
        cdef const Entries* entries = &self.reader.entries
        cdef Py_ssize_t at
        cdef float root
        for at in range(entry * MIXED_ROWS, (entry + 1) * MIXED_ROWS):
            root = entries.weights[at] / WEIGHT_STEPS
            _add_known(sums, &self.rows, entries.rows[entries.anchors[at]], share * root * root)

    cdef Py_ssize_t _add_pieces(self, Sum* total, const Word* word, float share) noexcept nogil:
        cdef int32_t[MAX_WORD_BYTES] rows
        cdef Py_ssize_t count = split_word(&self.pieces.trie, word.start, word.end, True, rows), i
        cdef float weight = share * min(1.0, <double>MOST_PIECES / max(count, 1)) ** 2
        for i in range(count):
            if rows[i] < self.rows.count:
                _add_row(total, &self.rows, rows[i], weight)
            else:
                _add_row(total, &self.piece_rows, rows[i] - self.rows.count, weight)
        return count


@cython.final
cdef class RespellingPooler(Pooler):
    cdef HashTable typos

    def __init__(self, reader, codes, scales, hashed_size, const uint8_t[::1] spelling):
        super().__init__(reader, codes, scales, hashed_size)
        cdef Py_ssize_t start = 0, row = 0, at
        with nogil:
            reserve(&self.typos, 6 * min(self.rows.count, <Py_ssize_t>CORRECTED_WORDS))
            for at in range(spelling.shape[0]):
                if spelling[at] == c"\n" and row < CORRECTED_WORDS:
                    add_typos(&self.typos, &spelling[start], at - start, row)
                    start, row = at + 1, row + 1

    def __dealloc__(self):
        free(self.typos.slots)

    cdef void _pool(self, Batch* batch, Py_ssize_t text, Sums* sums, float* out) noexcept nogil:
        # Stored vectors depend on the order of these sums, and on their single precision.
        cdef const HashTable* known = &self.reader.index.table
        cdef const Word* words = batch.words[text]
        cdef Py_ssize_t count = batch.counts[text]
        cdef float* hashed = <float*>sums.unknown.spilled
        cdef float share = 1.0 / max(count, 1), squares
        cdef Lookalike[2] found
        cdef Py_ssize_t dim = sums.dim, size, i, j
        cdef double limit
        memset(out, 0, dim * sizeof(float))
        memset(hashed, 0, dim * sizeof(float))
        for i in range(count):
            if words[i].row < 0:
                size = words[i].end - words[i].start
                for j in range(find_lookalikes(known, &self.typos, words[i].start, size, found)):
                    self._add(&sums.known, found[j].row, found[j].weight, out)
                _add_hashed(sums, words[i].key, 1)
                _flush(&sums.unknown, hashed, dim)
                sums.signed = 0
        for i in range(count):
            if words[i].row >= 0:
                self._add(&sums.known, words[i].row, 1, out)
        _flush(&sums.known, out, dim)
        squares = simd.dot(hashed, hashed, dim)
        if squares > 0:
            limit = UNKNOWN_SHARE * sqrt(simd.dot(out, out, dim) / squares)
            simd.add_scaled(out, min(self.hashed_size, limit), hashed, dim)
        for i in range(dim):
            out[i] *= share

    cdef void _add(self, Sum* total, Py_ssize_t row, float weight, float* out) noexcept nogil:
        _add_row(total, &self.rows, row, weight)
        if total.count == BLOCK:
            _flush(total, out, self.rows.dim)


def instruction_set():
    return simd.name.decode()
