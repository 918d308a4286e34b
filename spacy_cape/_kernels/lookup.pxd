"""Looking words up, with the two choices of rule 2 that need a vocabulary.

`vol-⏎cano` is one word and `well-⏎known` is two. `JavaScript` is one word and `sendEmail` is two.
Only the words that a model knows can tell them apart.
"""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memmove, memset

from .hashing cimport HashTable, caseless_key, find, fnv_key, prefetch_slot
from .scanning cimport (
    LETTER, Rule, Word, byte_before, code_point, find_words, is_capital, is_small, scan_words
)


cdef enum:
    MAX_WORD_BYTES = 100  # Anything longer is never learned, and stays an unknown word.
    _LONG_NAME = 3  # parts
    _SHORTEST_PART = 3  # Shorter words turn up in any junk.


cdef inline uint64_t key_of(const Rule* rule, const uint8_t* word, Py_ssize_t size) noexcept nogil:
    return fnv_key(word, size, -1) if rule.number == 1 else caseless_key(word, size)


cdef inline Py_ssize_t _row(
    const HashTable* known, const uint8_t* start, const uint8_t* end
) noexcept nogil:
    return find(known, caseless_key(start, end - start))


cdef inline bint _is_break(const Rule* rule, const Word* first, const Word* second) noexcept nogil:
    """Whether one line ends after the first word's hyphen, with letters on both sides."""
    cdef const uint8_t* at = first.end + 1
    cdef int lines = 0
    while at < second.start:
        if at[0] == c"\n" or (at[0] == c"\r" and at[1] != c"\n"):
            lines += 1
        elif at[0] not in b"\t\r ":
            return False
        at += 1
    return (
        lines == 1
        and (first.end - first.start) + (second.end - second.start) <= MAX_WORD_BYTES
        and min(byte_before(first.end), second.start[0]) > c"9"
        and rule.kinds[code_point(first.start)] == LETTER
        and rule.kinds[code_point(second.start)] == LETTER
    )


cdef inline bint _joins(const HashTable* known, Word* first, const Word* second) noexcept nogil:
    """Move the second half up to the first, unless only the halves are known words."""
    cdef Py_ssize_t size = second.end - second.start
    cdef bint halves = (
        _row(known, first.start, first.end) >= 0 and _row(known, second.start, second.end) >= 0
    )
    memmove(first.end, second.start, size)
    if halves and _row(known, first.start, first.end + size) < 0:
        memmove(second.start, first.end, size)
        (second.start - 1)[0] = c" "
        return False
    first.end += size
    memset(first.end, c" ", second.end - first.end)
    if second.end[0] == c"-":  # It may go on.
        first.end[0], second.end[0] = c"-", c" "
    return True


cdef inline Word* _mend_breaks(
    const Rule* rule, const HashTable* known, Word* words, Word* last
) noexcept nogil:
    """Join words across a hyphen at a line's end, moving their bytes."""
    cdef Word* kept = words
    cdef Word* word = words + 1
    while word < last:
        if not (kept.end[0] == c"-" and _is_break(rule, kept, word) and _joins(known, kept, word)):
            kept += 1
            kept.start, kept.end = word.start, word.end
        word += 1
    return kept + 1 if words < last else last


cdef inline bint _is_small_before(const uint8_t* at, const uint8_t* end) noexcept nogil:
    return at < end and is_small(at[0])


cdef inline uint8_t* _part_end(uint8_t* start, uint8_t* end) noexcept nogil:
    """Where the next part of a name starts: `get|URLs|For|HTTP|Server`."""
    cdef uint8_t* at = start + 1
    cdef bint plural
    while at < end:
        if is_capital(at[0]):
            plural = at[1] == c"s" and not _is_small_before(at + 2, end)
            if is_small(byte_before(at)) or (_is_small_before(at + 1, end) and not plural):
                return at
        at += 1
    return end


cdef inline Py_ssize_t _name_parts(const HashTable* known, const Word* word) noexcept nogil:
    """How many words an unknown word is: its parts, if known ones make up a third of it."""
    cdef Py_ssize_t size = word.end - word.start, parts = 0, known_bytes = 0
    cdef uint8_t* at = word.start
    cdef uint8_t* after
    if size > MAX_WORD_BYTES or _part_end(at, word.end) == word.end:
        return 1
    while at < word.end:
        after = _part_end(at, word.end)
        if after - at >= _SHORTEST_PART and _row(known, at, after) >= 0:
            known_bytes += after - at
        at, parts = after, parts + 1
    return parts if 3 * known_bytes >= size else 1


cdef inline Py_ssize_t _long_name_parts(const Word* word) noexcept nogil:
    """The parts of `sendResetEmail`, and 1 for `JavaScript` or `LaTeX`."""
    cdef Py_ssize_t parts = 0
    cdef uint8_t* at = word.start
    cdef uint8_t* after
    while at < word.end:
        after = _part_end(at, word.end)
        if after - at == 1:
            return 1
        at, parts = after, parts + 1
    return parts if parts >= _LONG_NAME and word.end - word.start <= MAX_WORD_BYTES else 1


cdef inline void _split_names(Word* words, Py_ssize_t count, Py_ssize_t extra) noexcept nogil:
    """Replace each word whose row is -n by its n parts, from the back to make room."""
    cdef Py_ssize_t number, parts, place
    cdef Word name
    for number in range(count - 1, -1, -1):
        name, parts = words[number], max(-words[number].row, 1)
        extra -= parts - 1
        for place in range(number + extra, number + extra + parts):
            words[place].start = name.start
            name.start = _part_end(name.start, name.end) if parts > 1 else name.end
            words[place].end = name.start


cdef inline Py_ssize_t key_words(
    const Rule* rule, const HashTable* known, uint8_t* start, uint8_t* end, Word* words
) noexcept nogil:
    """Write each word with its key, and count them. Their slots start on their way from memory."""
    cdef Py_ssize_t count, i
    if rule.number == 1:
        count = find_words(rule, start, end, words) - words
    else:
        count = _mend_breaks(rule, known, words, scan_words(rule, start, end, words)) - words
    for i in range(count):
        words[i].key = key_of(rule, words[i].start, words[i].end - words[i].start)
        prefetch_slot(known, words[i].key)
    return count


cdef inline Py_ssize_t find_rows(
    const Rule* rule, const HashTable* known, Word* words, Py_ssize_t count
) noexcept nogil:
    """Give each keyed word its row, or -1. Names may be split, so it counts the words again."""
    cdef Py_ssize_t extra = 0, i
    for i in range(count):
        words[i].row = find(known, words[i].key)
        if words[i].row < 0 and rule.number > 1:
            words[i].row = -_name_parts(known, &words[i])
            extra += -words[i].row - 1
    if extra:
        _split_names(words, count, extra)
        for i in range(count + extra):
            words[i].key = caseless_key(words[i].start, words[i].end - words[i].start)
            words[i].row = find(known, words[i].key)
    return count + extra


cdef inline void drop_sense(const HashTable* known, Word* word) noexcept nogil:
    """Read a sense that the model lacks as its plain word."""
    if word.row < 0 and word.end - word.start > 2 and byte_before(word.end - 1) == c"$":
        word.end -= 2
        word.key = caseless_key(word.start, word.end - word.start)
        word.row = find(known, word.key)


cdef inline Py_ssize_t written_words(
    const Rule* rule, const HashTable* known, uint8_t* start, uint8_t* end, Word* words
) noexcept nogil:
    """The words' spans, where there is no model yet. Without `known`, broken words stay so.

    Only long names are split. A model thus never learns them, and so splits them too.
    """
    if rule.number == 1:
        return find_words(rule, start, end, words) - words
    cdef Word* last = scan_words(rule, start, end, words)
    cdef Py_ssize_t count = (_mend_breaks(rule, known, words, last) if known else last) - words
    cdef Py_ssize_t extra = 0, i
    for i in range(count):
        words[i].row = -_long_name_parts(&words[i])
        extra += -words[i].row - 1
    if extra:
        _split_names(words, count, extra)
    return count + extra
