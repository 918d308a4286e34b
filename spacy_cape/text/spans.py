"""Where the words of folded bytes start and end."""

import numpy as np

from .._util.kernels import leaf
from .characters import EMOJI, FLAG, IDEOGRAPH, JOINER, LETTER, MARK, UNSPACED, code_point

_CURRENCIES = ("arg", "aud", "cad", "can", "col", "hkd", "mex", "mop", "mxn", "nzd", "sgd", "usd")
_SMALL_LETTERS = 0x202020
_CURRENCY_CODES = tuple(int.from_bytes(name.encode()) for name in _CURRENCIES)


@leaf
def _run_end(data: np.ndarray, at: int, end: int, kinds: np.ndarray, letters: bool) -> int:
    """Skip combining marks, and letters too if asked."""
    while at < end:
        point, after = code_point(data, at)
        if kinds[point] != MARK and not (letters and kinds[point] == LETTER):
            break
        at = after
    return at


@leaf
def _sense_follows(data: np.ndarray, start: int, at: int, end: int, kinds: np.ndarray) -> bool:
    """Whether the word in [start, at) is followed by `$k`, and that is not a price."""
    if at - start < 3 or at + 1 >= end or data[at] != ord("$") or not 48 <= data[at + 1] <= 57:
        return False
    if _run_end(data, at + 2, end, kinds, True) > at + 2:
        return False
    if at + 3 < end and data[at + 2] in (ord("."), ord(",")) and 48 <= data[at + 3] <= 57:
        return False
    code = int(data[start]) << 16 | int(data[start + 1]) << 8 | int(data[start + 2])
    code |= _SMALL_LETTERS
    return at - start > 3 or code not in _CURRENCY_CODES


@leaf
def _signs_end(data: np.ndarray, at: int, end: int) -> int:
    """After a lone letter, skip the signs of `C++` or `F#`."""
    if not _is_letter(data[at - 1]):
        return at
    if data[at] == ord("#") and not (at + 1 < end and _is_letter(data[at + 1])):
        return at + 1
    return at + 2 if at + 1 < end and data[at] == data[at + 1] == ord("+") else at


@leaf
def _is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@leaf
def _pairs(kind: int) -> bool:
    return UNSPACED <= kind <= IDEOGRAPH


@leaf
def _emoji_end(data: np.ndarray, at: int, end: int, kinds: np.ndarray, kind: int) -> int:
    """Skip a flag's second letter, or an emoji's tags and all that is joined to it."""
    joined = False
    while at < end:
        point, after = code_point(data, at)
        if kind == FLAG:
            return after if kinds[point] == FLAG else at
        if not (joined or point == JOINER or kinds[point] == MARK):
            break
        at, joined = after, point == JOINER
    return at


@leaf
def find_words(
    data: np.ndarray,
    at: int,
    end: int,
    kinds: np.ndarray,
    senses: bool,
    rule: int,
    spans: np.ndarray,
) -> int:
    """Write the byte span of each word in data[at:end] into `spans`, and count them."""
    count = 0
    previous = -1  # Where the last character began, if it can pair with this one.
    while at < end:
        start = at
        point, at = code_point(data, at)
        kind = kinds[point]
        if kind == LETTER:
            while at < end and 97 <= data[at] <= 122:
                at += 1
            if at < end and data[at] != 32:
                at = _run_end(data, at, end, kinds, True)
                if senses and _sense_follows(data, start, at, end, kinds):
                    at += 2
                elif rule > 1 and at == start + 1:
                    at = _signs_end(data, at, end)
            spans[count, 0], spans[count, 1] = start, at
            count += 1
        elif kind >= EMOJI:
            at = _emoji_end(data, at, end, kinds, kind)
            spans[count, 0], spans[count, 1] = start, at
            count += 1
        elif kind >= UNSPACED:
            at = _run_end(data, at, end, kinds, False)
            if previous >= 0:
                spans[count, 0], spans[count, 1] = previous, at
                count += 1
            alone = previous < 0 and (at == end or not _pairs(kinds[code_point(data, at)[0]]))
            if alone or kind == IDEOGRAPH:
                spans[count, 0], spans[count, 1] = start, at
                count += 1
        previous = start if _pairs(kind) else -1
    return count
