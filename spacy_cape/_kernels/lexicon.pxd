"""The words of other languages: which language a text is in, and its words as their entries."""

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove

from .hashing cimport Stem, caseless_key, eight_bytes, key_with, stem_of
from .lookup cimport MAX_WORD_BYTES
from .scanning cimport Word, character_size, code_point, is_digit
from .simd cimport lowest_bit, prefetch


cdef enum:
    ENGLISH = 0
    MOST_LANGUAGES = 128
    MIXED_ROWS = 4  # in an entry
    FIRST_ENTRY = 1 << 30  # A word's row from here on is an entry.
    ENDINGS = 16  # for each language,
    ENDING_BYTES = 8  # each with zeros after it
    FILTER_BITS = 19  # of a key
    _SAMPLED_WORDS = 128
    _GLANCED_WORDS = 16
    _ONE_IN = 6  # words of an English text, at least, are common in no other language
    _KANA = 0x3040  # From here on a character is a syllable or a word.
    _HANGUL = 0xAC00
    _STEM_LETTERS = 4
    _ENDING_LETTERS = 3
    _WORD_CHARACTERS = 8  # at most, in a script without spaces

cdef struct Span:
    Py_ssize_t start, end

# A cost is minus the log of a probability, in eighths.
cdef struct Entries:
    const uint8_t* filters  # for each language, a bit for the start of each key that it lists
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


cdef inline size_t place_in_filter(uint64_t key, int language) noexcept nogil:
    return <size_t>language << FILTER_BITS | key >> 64 - FILTER_BITS


cdef inline bint _may_be_listed(const Entries* entries, uint64_t key, int language) noexcept nogil:
    cdef size_t place = place_in_filter(key, language)
    return entries.filters[place >> 3] >> (place & 7) & 1


cdef inline Py_ssize_t _guess_entry(const Entries* entries, uint64_t key) noexcept nogil:
    """The tails in a bucket rise, about evenly."""
    cdef const uint32_t* bucket = entries.buckets + (key >> 48)
    return bucket[0] + ((bucket[1] - bucket[0]) * (key >> 32 & 0xFFFF) >> 16)


cdef inline Span _entries_with(const Entries* entries, uint64_t key) noexcept nogil:
    cdef const uint32_t* bucket = entries.buckets + (key >> 48)
    cdef uint16_t tail = <uint16_t>(key >> 32)
    cdef Py_ssize_t start = _guess_entry(entries, key), end
    while start > bucket[0] and entries.tails[start - 1] >= tail:
        start -= 1
    while start < bucket[1] and entries.tails[start] < tail:
        start += 1
    end = start
    while end < bucket[1] and entries.tails[end] == tail:
        end += 1
    return Span(start, end)


cdef inline Py_ssize_t _entry_of(const Entries* entries, uint64_t key, int language) noexcept nogil:
    cdef Span span
    cdef Py_ssize_t at
    if _may_be_listed(entries, key, language):
        span = _entries_with(entries, key)
        for at in range(span.start, span.end):
            if entries.languages[at] == language:
                prefetch(entries.anchors + at * MIXED_ROWS)
                prefetch(entries.weights + at * MIXED_ROWS)
                return at
    return -1


cdef inline Py_ssize_t find_entry(
    const Entries* entries, const uint8_t* start, const uint8_t* end, int language
) noexcept nogil:
    return _entry_of(entries, caseless_key(start, end - start), language)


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
    cdef Span span = _entries_with(entries, key)
    cdef Py_ssize_t at, language
    for at in range(span.start, span.end):
        language = entries.languages[at]
        totals[language] -= max(usual[language >= entries.readable] - entries.costs[at], 0)
    return span.end > span.start


cdef inline const uint8_t* _costs(const Entries* entries, const Word* word) noexcept nogil:
    return entries.row_costs + 2 * min(<size_t>word.row, <size_t>entries.english_rows)


cdef inline bint _is_plainly_english(
    const Entries* entries, const Word* words, Py_ssize_t count
) noexcept nogil:
    """Whether a glance at a long text finds many words that are English and nothing else."""
    cdef const uint8_t* costs
    cdef Py_ssize_t found = 0, i
    for i in range(_GLANCED_WORDS if count >= 2 * _GLANCED_WORDS else 0):
        costs = _costs(entries, &words[i * count // _GLANCED_WORDS])
        found += costs[1] - costs[0] >= entries.borrowed
    return found * _ONE_IN >= 2 * _GLANCED_WORDS


cdef inline bint _is_surely_english(
    const Entries* entries, int lead, const Word* words, Py_ssize_t count, Py_ssize_t step
) noexcept nogil:
    """Whether enough of the words are English and nothing else, or English wins even if each
    word counts for the language that it suits best."""
    cdef const uint8_t* costs
    cdef Py_ssize_t i = 0, surplus = -_ONE_IN if lead > 0 else -2 * _ONE_IN
    while i < count:
        costs = _costs(entries, &words[i])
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
    cdef Py_ssize_t step = count // _SAMPLED_WORDS + 1 | 1, i, at
    cdef int language, lacking, english, best = ENGLISH
    cdef const Word* word
    if _is_plainly_english(entries, words, count):
        return ENGLISH
    if _is_surely_english(entries, lead, words, count, step):
        return ENGLISH
    for i in range((count + step - 1) // step):
        at = _guess_entry(entries, words[i * step].key)
        prefetch(entries.tails + at)
        prefetch(entries.languages + at)
        prefetch(entries.costs + at)
    memcpy(totals, priors, entries.count * sizeof(int))
    for i in range((count + step - 1) // step):
        word = &words[i * step]
        # "Ha, ha, ha" is no more Catalan than "ha" is.
        if not _has_language(word) or (word > words and word.key == (word - 1).key):
            continue
        english = _costs(entries, word)[0]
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
    cdef const uint8_t* shortest = _letters_on(start, end, _STEM_LETTERS)
    cdef const uint8_t* endings = entries.endings + language * ENDINGS * ENDING_BYTES
    cdef uint64_t[ENDINGS] keys
    cdef uint64_t likely
    cdef Py_ssize_t number, entry
    cdef Stem stem
    for _ in range(_ENDING_LETTERS + 1):
        if shortest == NULL or end < shortest:
            break
        stem, likely = stem_of(start, end - start), 0
        for number in range(ENDINGS):
            keys[number] = key_with(stem, eight_bytes(endings + number * ENDING_BYTES))
            likely |= _may_be_listed(entries, keys[number], language) << number
        while likely:
            entry = _entry_of(entries, keys[lowest_bit(likely)], language)
            if entry >= 0:
                return entry
            likely &= likely - 1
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
        entry = _entry_of(entries, word.key, language)
        if entry < 0 and word.row < 0 and word.end - word.start <= MAX_WORD_BYTES:
            out = _read_unlisted(entries, language, &word, out)
            continue
        word.row = FIRST_ENTRY + entry if entry >= 0 else word.row
        out[0] = word
        out += 1
    return out - words
