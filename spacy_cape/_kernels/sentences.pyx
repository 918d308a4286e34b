"""Where a paragraph's sentences start. sentences.pyi describes the interface."""

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport uint8_t, uint16_t, uint32_t


cdef enum:
    MOST_CLOSERS = 3
    LONGEST_ABBREVIATION = 4

ctypedef fused Point:
    uint8_t
    uint16_t
    uint32_t

cdef uint8_t[128] ASCII_STOPS = [_is_stop(point) for point in range(128)]


cdef inline Py_UCS4 _at(str text, Py_ssize_t place) noexcept:
    return PyUnicode_READ(PyUnicode_KIND(text), PyUnicode_DATA(text), place)


cdef inline bint _in_a_word(Py_UCS4 point) noexcept:
    return point.isalnum() or point == "_"


cdef Py_ssize_t _next_start(str text, Py_ssize_t stop) noexcept:
    """The place after the closing marks and the spaces that follow a stop, or 0."""
    cdef bint is_wide = _at(text, stop) in "。！？｡"
    cdef Py_ssize_t size = len(text), closed = stop + 1, after
    cdef Py_UCS4 point
    while closed < min(size, stop + 1 + MOST_CLOSERS):
        point = _at(text, closed)
        if not (point in "」』）”’" if is_wide else point in "\"'”’»)]"):
            break
        closed += 1
    after = closed
    while after < size and _at(text, after).isspace():
        after += 1
    if after < size:
        return after if is_wide or after > closed else 0
    return closed - 1 if is_wide and closed > stop + 1 else 0  # Saved corpora have it so.


cdef bint _is_abbreviation(str text, Py_ssize_t stop, frozenset known) except -1:
    cdef Py_ssize_t start = stop
    while start and stop - start <= LONGEST_ABBREVIATION and _in_a_word(_at(text, start - 1)):
        start -= 1
    if stop - start == 1:
        return not _at(text, start).isdecimal()
    return stop - start <= LONGEST_ABBREVIATION and text[start:stop] in known


cdef inline Py_ssize_t _first_stop(const Point* points, Py_ssize_t at, Py_ssize_t size) noexcept:
    while at < size and not (ASCII_STOPS[points[at]] if points[at] < 128 else _is_stop(points[at])):
        at += 1
    return at


cdef inline bint _is_stop(Py_UCS4 point) noexcept:
    return point in ".!?…。！？｡؟۔।॥።։။។"


cdef Py_ssize_t _next_stop(str text, Py_ssize_t start) noexcept:
    """Or the text's length. Each width of character has a loop of its own."""
    if PyUnicode_KIND(text) == 1:
        return _first_stop(<const uint8_t*>PyUnicode_DATA(text), start, len(text))
    if PyUnicode_KIND(text) == 2:
        return _first_stop(<const uint16_t*>PyUnicode_DATA(text), start, len(text))
    return _first_stop(<const uint32_t*>PyUnicode_DATA(text), start, len(text))


def starts_after_stops(paragraph, frozenset abbreviations):
    cdef str text = paragraph if type(paragraph) is str else str.__str__(paragraph)
    cdef Py_ssize_t stop = -1, after
    # Where nothing is capitalised, a lower-case letter says nothing against a sentence start.
    cdef bint cased = not text.islower()
    starts = [0]
    while (stop := _next_stop(text, stop + 1)) < len(text):
        after = _next_start(text, stop)
        if not after or (cased and _at(text, after).islower()):
            continue
        if _at(text, stop) != "." or not _is_abbreviation(text, stop, abbreviations):
            starts.append(after)
    return starts


def cut_at(text, list starts not None):
    return [text[start:end] for start, end in zip(starts, [*starts[1:], None])]
