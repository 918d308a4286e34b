"""Where identifiers may lie. names.pyi describes the interface."""

from cpython.unicode cimport Py_UNICODE_ISSPACE, PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport uint8_t


cdef enum:
    SPACE, SMALL, CAPITAL, DIGIT, JOINER, SEPARATOR, UNUSUAL, OTHER

cdef enum:
    LONG_NUMBER = 5  # digits

cdef uint8_t[128] KINDS
cdef uint8_t[8][8] SUSPECT  # by the kinds of two neighbours

for _point, _character in enumerate(map(chr, range(128))):
    KINDS[_point] = (
        SPACE if _character.isspace()
        else SMALL if _character.islower()
        else CAPITAL if _character.isupper()
        else DIGIT if _character.isdigit()
        else JOINER if _character in "./:"
        else SEPARATOR if _character in ",'"
        else UNUSUAL if _character in "-_"
        else OTHER
    )
for _kind in (SMALL, CAPITAL, DIGIT):
    SUSPECT[_kind][CAPITAL] = SUSPECT[JOINER][_kind] = True
for _kind in range(8):
    SUSPECT[_kind][UNUSUAL] = True
SUSPECT[SMALL][DIGIT] = SUSPECT[CAPITAL][DIGIT] = SUSPECT[SEPARATOR][DIGIT] = True
SUSPECT[DIGIT][SMALL] = True


def unusual_tokens(str text not None):
    cdef const void* characters = PyUnicode_DATA(text)
    cdef int width = PyUnicode_KIND(text), before = SPACE, kind, digits = 0
    cdef Py_ssize_t size = len(text), start = 0, at = 0
    cdef Py_UCS4 point
    found = []
    while at < size:
        point = PyUnicode_READ(width, <void*>characters, at)
        kind = KINDS[point] if point < 128 else UNUSUAL
        digits = (digits + 1) * (kind == DIGIT)
        if SUSPECT[before][kind] or digits == LONG_NUMBER:
            start = at
            while start and not _is_space(PyUnicode_READ(width, <void*>characters, start - 1)):
                start -= 1
            while at < size and not _is_space(PyUnicode_READ(width, <void*>characters, at)):
                at += 1
            found.append(text[start:at])
            kind, digits = SPACE, 0
        before, at = kind, at + 1
    return found


cdef inline bint _is_space(Py_UCS4 point) noexcept:
    return point < 128 and Py_UNICODE_ISSPACE(point)
