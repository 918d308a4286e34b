"""A text's tone, from its words as they were read. cape/model/tone.py explains it."""

from libc.math cimport fabs, sqrt, tanh
from libc.stdint cimport uint8_t

from .lexicon cimport FIRST_ENTRY, MIXED_ROWS, Entries
from .scanning cimport NO_PAUSE, SENTENCE, Word, pause_before


cdef enum:
    PLAIN, NEGATOR, CONTRAST

# Words and pairs each end in an entry for what is not listed.
cdef struct Tones:
    const float* words  # a weight when plain, and one when negated
    const float* pairs
    const uint8_t* word_roles
    const uint8_t* pair_roles
    Py_ssize_t last_word, last_pair
    double reach, conceded, stressed, prior_words, faint


cdef inline float _mixed_weight(
    const Tones* tones, const Entries* entries, Py_ssize_t entry, bint negated
) noexcept nogil:
    cdef float total = 0, shares = 0, share
    cdef Py_ssize_t at
    for at in range(entry * MIXED_ROWS, (entry + 1) * MIXED_ROWS):
        share = entries.weights[at] * entries.weights[at]
        total += share * tones.words[2 * entries.rows[entries.anchors[at]] + negated]
        shares += share
    return total / shares if shares else 0


cdef inline float tone_of(
    const Tones* tones, const Entries* entries, const Word* words, Py_ssize_t count
) noexcept nogil:
    cdef double total = 0, conceded = 0, clause = 0  # The last two are of this sentence.
    cdef Py_ssize_t negator = -1, entry, row, pair, i
    cdef bint has_turned = False, negated
    cdef uint8_t pause, role
    for i in range(count):
        row, entry = words[i].row, words[i].row - FIRST_ENTRY
        if entry >= 0:
            row = entries.rows[entries.anchors[entry * MIXED_ROWS]]
        row = min(<size_t>row, <size_t>tones.last_word)
        pair = min(<size_t>words[i].pair, <size_t>tones.last_pair)
        role = max(tones.word_roles[row], tones.pair_roles[pair])
        pause = pause_before(&words[i]) if i else SENTENCE
        if pause == SENTENCE:
            total += tones.conceded * conceded + (tones.stressed if has_turned else 1) * clause
            conceded, clause, has_turned = 0, 0, False
        if role == CONTRAST:
            conceded, clause, has_turned = conceded + clause, 0, True
        if pause != NO_PAUSE or role == CONTRAST:
            negator = -1
        negated = negator >= 0 and i - negator <= tones.reach
        if entry >= 0:
            clause += _mixed_weight(tones, entries, entry, negated)
        else:
            clause += tones.words[2 * row + negated] + tones.pairs[2 * pair + negated]
        if role == NEGATOR:
            negator = i
    total += tones.conceded * conceded + (tones.stressed if has_turned else 1) * clause
    total /= sqrt(count + tones.prior_words) if count else 1
    return tanh(total * fabs(total) / (fabs(total) + tones.faint)) if total else 0
