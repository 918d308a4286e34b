"""Where the words of folded UTF-8 start and end, as far as that needs no vocabulary."""

from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcmp

from .hashing cimport eight_bytes
from .simd cimport bit_length, lowest_bit


cdef enum:  # the kinds of character, as in text/characters.py
    OTHER, LETTER, MARK, UNSPACED, IDEOGRAPH, EMOJI, FLAG

cdef enum:
    PADDING = 64  # bytes after the last text, so that many can be read at once
    JOINER = 0x200D

cdef enum:
    NO_PAUSE, CLAUSE, SENTENCE

cdef struct Rule:
    int number
    bint senses  # whether `bank$1` is one word
    const uint8_t* kinds  # of every code point

cdef struct Word:
    uint8_t* start
    uint8_t* end
    uint64_t key
    int32_t row
    int32_t pair  # the one that it makes with the word before, or -1


cdef inline Py_ssize_t character_size(const uint8_t* at) noexcept nogil:
    return 1 if at[0] < 0x80 else 2 if at[0] < 0xE0 else 3 if at[0] < 0xF0 else 4


cdef inline int code_point(const uint8_t* at) noexcept nogil:
    if at[0] < 0x80:
        return at[0]
    cdef Py_ssize_t size = character_size(at), i
    cdef int point = at[0] & 0x7F >> size
    for i in range(1, size):
        point = point << 6 | at[i] & 0x3F
    return point


cdef inline uint8_t byte_before(const uint8_t* at) noexcept nogil:
    return (at - 1)[0]


cdef inline uint8_t pause_before(const Word* word) noexcept nogil:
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


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c"0") < 10


cdef inline bint is_capital(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c"A") < 26


cdef inline bint is_small(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c"a") < 26


cdef inline bint _is_letter(uint8_t byte) noexcept nogil:
    return is_small(byte | 32)


cdef inline bint _pairs(int kind) noexcept nogil:
    return kind == UNSPACED or kind == IDEOGRAPH


cdef inline uint8_t* _run_end(
    const Rule* rule, uint8_t* at, const uint8_t* end, bint letters
) noexcept nogil:
    """Skip combining marks, and letters too if asked."""
    cdef int kind
    while at < end:
        kind = rule.kinds[code_point(at)]
        if kind != MARK and not (letters and kind == LETTER):
            break
        at += character_size(at)
    return at


cdef inline bint _is_currency(const uint8_t* word) noexcept nogil:
    cdef const char* codes = b"arg aud cad can col hkd mex mop mxn nzd sgd usd"
    cdef uint8_t[3] small = [word[0] | 32, word[1] | 32, word[2] | 32]
    cdef int code
    for code in range(12):
        if memcmp(small, codes + 4 * code, 3) == 0:
            return True
    return False


cdef inline bint _sense_follows(
    const Rule* rule, const uint8_t* start, uint8_t* at, const uint8_t* end
) noexcept nogil:
    """Whether the word before `at` is followed by `$k`, and that is not a price."""
    if at - start < 3 or at + 1 >= end or at[0] != c"$" or not is_digit(at[1]):
        return False
    if _run_end(rule, at + 2, end, True) > at + 2:
        return False
    if at + 3 < end and at[2] in b".," and is_digit(at[3]):
        return False
    return at - start > 3 or not _is_currency(start)


cdef inline uint8_t* _signs_end(uint8_t* at, const uint8_t* end) noexcept nogil:
    """After a lone letter, skip the signs of `C++` or `F#`."""
    if not _is_letter(byte_before(at)):
        return at
    if at[0] == c"#" and not (at + 1 < end and _is_letter(at[1])):
        return at + 1
    return at + 2 if at + 1 < end and at[0] == c"+" and at[1] == c"+" else at


cdef inline uint8_t* _emoji_end(
    const Rule* rule, uint8_t* at, const uint8_t* end, int kind
) noexcept nogil:
    """Skip a flag's second letter, or an emoji's tags and all that is joined to it."""
    cdef bint joined = False
    cdef int point
    while at < end:
        point = code_point(at)
        if kind == FLAG:
            return at + character_size(at) if rule.kinds[point] == FLAG else at
        if not (joined or point == JOINER or rule.kinds[point] == MARK):
            break
        at += character_size(at)
        joined = point == JOINER
    return at


cdef inline Word* _put(Word* word, uint8_t* start, uint8_t* end) noexcept nogil:
    word.start, word.end = start, end
    return word + 1


cdef inline Word* find_words(
    const Rule* rule, uint8_t* at, const uint8_t* end, Word* words
) noexcept nogil:
    """Write the span of each word, and return the place after the last."""
    cdef uint8_t* start
    cdef uint8_t* previous = NULL  # where the last character began, if it can pair with this one
    cdef int kind
    cdef bint alone
    while at < end:
        start, kind = at, rule.kinds[code_point(at)]
        at += character_size(at)
        if kind == LETTER:
            while at < end and is_small(at[0]):
                at += 1
            if at < end and at[0] != c" ":
                at = _run_end(rule, at, end, True)
                if rule.senses and _sense_follows(rule, start, at, end):
                    at += 2
                elif rule.number > 1 and at == start + 1:
                    at = _signs_end(at, end)
            words = _put(words, start, at)
        elif kind >= EMOJI:
            at = _emoji_end(rule, at, end, kind)
            words = _put(words, start, at)
        elif kind >= UNSPACED:
            at = _run_end(rule, at, end, False)
            if previous:
                words = _put(words, previous, at)
            alone = not previous and (at == end or not _pairs(rule.kinds[code_point(at)]))
            if alone or kind == IDEOGRAPH:
                words = _put(words, start, at)
        previous = start if _pairs(kind) else NULL
    return words


cdef inline uint64_t _bits_below(Py_ssize_t place) noexcept nogil:
    return ~0ULL if place >= 64 else (1ULL << place) - 1


cdef inline uint64_t _packed(const uint8_t* flags) noexcept nogil:
    """64 bytes of 0 or 1, as bits."""
    cdef uint64_t bits = 0
    cdef int i
    for i in range(8):
        bits |= (eight_bytes(flags + 8 * i) * 0x0102040810204080ULL >> 56) << 8 * i
    return bits


cdef inline Word* scan_words(
    const Rule* rule, uint8_t* at, const uint8_t* end, Word* words
) noexcept nogil:
    """`find_words` under rule 2, 64 bytes at a time wherever the text is plain ASCII."""
    cdef uint8_t[64] is_letter, is_special
    cdef uint64_t inside, letters, starts, ends
    cdef uint8_t* space
    cdef int plain, i
    while at < end:
        for i in range(64):
            is_letter[i] = _is_letter(at[i]) | is_digit(at[i])
            is_special[i] = (at[i] >= 0x80) | (at[i] == c"#") | (at[i] == c"$") | (at[i] == c"+")
        inside = _bits_below(end - at)
        letters = _packed(is_letter) & inside
        # Up to the last divider before anything special, the words are the runs of letters.
        plain = bit_length(~letters & _bits_below(lowest_bit(_packed(is_special) & inside)))
        if plain == 0:
            space = at
            while space < end and space[0] != c" ":
                space += 1
            words = find_words(rule, at, space, words)
            at = space + 1
            continue
        letters &= _bits_below(plain)
        starts, ends = letters & ~(letters << 1), ~letters & letters << 1
        while starts:
            words = _put(words, at + lowest_bit(starts), at + lowest_bit(ends))
            starts &= starts - 1
            ends &= ends - 1
        at += plain
    return words
