"""The words of other languages: which language a text is in, and its words as their entries."""

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove

from .hashing cimport caseless_key
from .lookup cimport MAX_WORD_BYTES
from .scanning cimport Word, character_size, code_point, is_digit


cdef enum:
    ENGLISH = 0
    MOST_LANGUAGES = 128
    MIXED_ROWS = 4  # in an entry
    FIRST_ENTRY = 1 << 30  # A word's row from here on is an entry.
    ENDINGS = 16  # for each language,
    ENDING_BYTES = 8  # each with zeros after it
    _SAMPLED_WORDS = 128
    _ONE_IN = 6  # words of an English text, at least, are common in no other language
    _KANA = 0x3040  # From here on a character is a syllable or a word.
    _HANGUL = 0xAC00
    _STEM_LETTERS = 4
    _ENDING_LETTERS = 3
    _WORD_CHARACTERS = 8  # at most, in a script without spaces

# A cost is minus the log of a probability, in eighths.
cdef struct Entries:
    const uint32_t* buckets  # by the first 16 bits of a key, where its entries begin
    const uint16_t* tails  # the next 16
    const uint8_t* languages
    const uint8_t* costs
    const uint16_t* anchors  # places in `rows`
    const uint8_t* weights
    const int32_t* rows
    const uint8_t* endings
    const uint8_t* row_costs  # of each English word: in English, and in its likeliest rival
    const int32_t* unlisted  # a word's cost in each language that does not list it
    Py_ssize_t count, readable, english_rows  # languages; the first, which have vectors; rows
    int borrowed  # what an English word costs more in another language


cdef inline Py_ssize_t find_entry(
    const Entries* entries, const uint8_t* start, const uint8_t* end, int language
) noexcept nogil:
    cdef uint64_t key = caseless_key(start, end - start)
    cdef Py_ssize_t at
    for at in range(entries.buckets[key >> 48], entries.buckets[(key >> 48) + 1]):
        if entries.tails[at] == <uint16_t>(key >> 32) and entries.languages[at] == language:
            return at
    return -1


cdef inline bint _has_language(const Word* word) noexcept nogil:
    """Numbers, codes and emoji have none."""
    cdef Py_ssize_t at
    for at in range(word.end - word.start):
        if is_digit(word.start[at]):
            return False
    return word.start[0] != 0xE2 and word.start[0] != 0xF0


cdef inline bint _credit(
    const Entries* entries, uint64_t key, const int* usual, int* totals
) noexcept nogil:
    """Take off what each language that lists this key saves on the usual cost, if any does."""
    cdef bint listed = False, matches
    cdef Py_ssize_t at, language
    cdef int saved
    for at in range(entries.buckets[key >> 48], entries.buckets[(key >> 48) + 1]):
        matches, language = entries.tails[at] == <uint16_t>(key >> 32), entries.languages[at]
        saved = usual[language >= entries.readable] - entries.costs[at]
        totals[language] -= matches * max(saved, 0)
        listed |= matches
    return listed


cdef inline bint _is_surely_english(
    const Entries* entries, int lead, const Word* words, Py_ssize_t count, Py_ssize_t step
) noexcept nogil:
    """Whether enough of the words are English and nothing else, or English wins even if each
    word counts for the language that it suits best."""
    cdef const uint8_t* costs
    cdef Py_ssize_t i = 0, surplus = -_ONE_IN if lead > 0 else -2 * _ONE_IN
    while i < count:
        costs = entries.row_costs + 2 * min(<size_t>words[i].row, <size_t>entries.english_rows)
        lead += costs[1] - costs[0]
        surplus += _ONE_IN * (costs[1] - costs[0] >= entries.borrowed) - 1
        i += step
    return lead > 0 or surplus > 0


cdef inline int language_of(
    const Entries* entries, const int32_t* priors, int lead, const Word* words, Py_ssize_t count
) noexcept nogil:
    """By naive Bayes. `lead` is how much less English costs beforehand than any other."""
    cdef int[MOST_LANGUAGES] totals
    cdef int[2] usual  # a word's cost in the languages that have vectors, and in the others,
    cdef int[2] shared = [0, 0]  # and the sums of those
    cdef Py_ssize_t step = count // _SAMPLED_WORDS + 1 | 1, i = 0
    cdef int language, lacking, english, best = ENGLISH
    cdef const Word* word
    if _is_surely_english(entries, lead, words, count, step):
        return ENGLISH
    memcpy(totals, priors, entries.count * sizeof(int))
    while i < count:
        word = &words[i]
        i += step
        # "Ha, ha, ha" is no more Catalan than "ha" is.
        if not _has_language(word) or (word > words and word.key == (word - 1).key):
            continue
        english = entries.row_costs[2 * min(<size_t>word.row, <size_t>entries.english_rows)]
        totals[ENGLISH] += english + entries.borrowed * (word.start[0] >= 0xCD)  # another script
        for lacking in range(2):
            language = entries.count - 1 if lacking else 1
            usual[lacking] = min(entries.unlisted[language], english + entries.borrowed)
            shared[lacking] += usual[lacking]
        if not _credit(entries, word.key, usual, totals) and code_point(word.start) >= _KANA:
            _credit(entries, caseless_key(word.start, character_size(word.start)), usual, totals)
    for language in range(1, entries.count):
        totals[language] += shared[language >= entries.readable]
        best = language if totals[language] < totals[best] else best
    return best


cdef inline uint8_t* _letters_on(uint8_t* at, const uint8_t* end, Py_ssize_t count) noexcept nogil:
    """The place after so many letters, or NULL if there are fewer."""
    while count and at < end:
        at, count = at + character_size(at), count - 1
    return NULL if count else at


cdef inline uint8_t* _letter_back(uint8_t* at) noexcept nogil:
    at -= 1
    while at[0] & 0xC0 == 0x80:
        at -= 1
    return at


cdef inline Py_ssize_t _other_form(
    const Entries* entries, int language, uint8_t* start, uint8_t* end
) noexcept nogil:
    """The entry of the same stem with no ending, or with another of the language's own."""
    cdef uint8_t[MAX_WORD_BYTES + 2 * ENDING_BYTES] form
    cdef const uint8_t* shortest = _letters_on(start, end, _STEM_LETTERS)
    cdef const uint8_t* ending
    cdef Py_ssize_t number, size, entry
    memcpy(form, start, end - start)
    for _ in range(_ENDING_LETTERS + 1):
        if shortest == NULL or end < shortest:
            break
        for number in range(ENDINGS):
            ending = entries.endings + (language * ENDINGS + number) * ENDING_BYTES
            size = end - start
            while ending[0]:
                form[size], size, ending = ending[0], size + 1, ending + 1
            entry = find_entry(entries, form, form + size, language)
            if entry >= 0:
                return entry
        end = _letter_back(end)
    return -1


cdef inline Word* _split(
    const Entries* entries, int language, const Word* word, Py_ssize_t fewest, Word* out
) noexcept nogil:
    """Write the longest listed words in it, of so many letters or more, from left to right."""
    cdef uint8_t* at = word.start
    cdef uint8_t* shortest = _letters_on(at, word.end, fewest)
    cdef uint8_t* end
    cdef Py_ssize_t entry
    while shortest:
        end = _letters_on(at, word.end, _WORD_CHARACTERS) if fewest == 1 else NULL
        end = end if end else word.end
        entry = find_entry(entries, at, end, language)
        if entry < 0 and fewest > 1:
            entry = _other_form(entries, language, at, end)
        while entry < 0 and end > shortest:
            end = _letter_back(end)
            entry = find_entry(entries, at, end, language)
        if entry >= 0:
            out[0] = Word(at, end, 0, FIRST_ENTRY + entry, -1)
            out += 1
        at = end if entry >= 0 else at + character_size(at)
        shortest = _letters_on(at, word.end, fewest)
    return out


cdef inline Word* _read_unlisted(
    const Entries* entries, int language, const Word* word, Word* out
) noexcept nogil:
    """As another form of a listed word, or as a compound, if those explain most of it."""
    cdef bint syllabic = code_point(word.start) >= _KANA
    cdef Word* last = _split(entries, language, word, 1 if syllabic else _STEM_LETTERS, out)
    cdef Py_ssize_t covered = 0, i
    for i in range(last - out):
        covered += out[i].end - out[i].start
    if covered and (syllabic or 3 * covered >= 2 * (word.end - word.start)):
        return last
    out[0] = word[0]
    return out + 1


cdef inline bint _is_unspaced(const Word* word) noexcept nogil:
    return _KANA <= code_point(word.start) < _HANGUL


cdef inline Py_ssize_t translate(
    const Entries* entries, int language, Word* words, Py_ssize_t count, Py_ssize_t room
) noexcept nogil:
    """Put entries in place of the words, and count again. A name or an English word stays.

    There is `room` for a word for each byte, so writing from the front never catches up.
    """
    cdef Word* given = <Word*>memmove(words + room - count, words, count * sizeof(Word))
    cdef Word* out = words
    cdef Py_ssize_t i = 0, entry
    cdef Word word
    while i < count:
        word, i = given[i], i + 1
        if _is_unspaced(&word):
            while i < count and given[i].start <= word.end and _is_unspaced(&given[i]):
                word.end, i = given[i].end, i + 1
            out = _read_unlisted(entries, language, &word, out)
            continue
        entry = find_entry(entries, word.start, word.end, language)
        if entry < 0 and word.row < 0 and word.end - word.start <= MAX_WORD_BYTES:
            out = _read_unlisted(entries, language, &word, out)
            continue
        word.row = FIRST_ENTRY + entry if entry >= 0 else word.row
        out[0] = word
        out += 1
    return out - words
