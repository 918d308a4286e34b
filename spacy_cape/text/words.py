"""The word rule, which training and inference share, and which is part of the saved format.

Text is NFKC-normalised and case-folded. A word is a run of letters and digits with their
combining marks. In scripts written without spaces, each pair of neighbouring characters is a
word, and so is each Chinese character.
"""

import numpy as np

from .._util.kernels import kernel, leaf
from .characters import IDEOGRAPH, LETTER, MARK, UNSPACED, character_kinds, code_point
from .folding import folded_bytes
from .senses import Sense

WORD_RULE = 1
MAX_SENSES = 10  # A sense is one digit.
_CURRENCIES = ("arg", "aud", "cad", "can", "col", "hkd", "mex", "mop", "mxn", "nzd", "sgd", "usd")
_CURRENCY_CODES = tuple(int.from_bytes(name.encode()) for name in _CURRENCIES)


def split_words(text: str, senses: bool = False) -> list[str]:
    data, spans = _spans_of(text, senses)
    return [data[start:end].decode() for start, end in spans.tolist()]


def longest_word(text: str) -> int:
    """The length of the longest word, in bytes."""
    _, spans = _spans_of(text, senses=False)
    return int((spans[:, 1] - spans[:, 0]).max(initial=0))


def can_have_senses(word: str) -> bool:
    """Whether `word$1` reads back as a sense of this folded word, and not as a price."""
    tagged = str(Sense(word, 1))
    return word.isalpha() and split_words(tagged, senses=True) == [tagged]


def _spans_of(text: str, senses: bool) -> tuple[bytes, np.ndarray]:
    data, offsets = folded_bytes([text])
    spans = span_buffer(offsets)
    count = find_words(data, 0, len(data), character_kinds(), senses, spans)
    return data.tobytes(), spans[:count]


@kernel
def span_buffer(offsets: np.ndarray) -> np.ndarray:
    """Room for the words of any one text. No text has more words than bytes."""
    longest = 0
    for text in range(len(offsets) - 1):
        longest = max(longest, offsets[text + 1] - offsets[text])
    return np.empty((longest + 1, 2), dtype=np.int64)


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
    return at - start > 3 or code not in _CURRENCY_CODES


@leaf
def find_words(
    data: np.ndarray, at: int, end: int, kinds: np.ndarray, senses: bool, spans: np.ndarray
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
            spans[count, 0], spans[count, 1] = start, at
            count += 1
        elif kind >= UNSPACED:
            at = _run_end(data, at, end, kinds, False)
            if previous >= 0:
                spans[count, 0], spans[count, 1] = previous, at
                count += 1
            alone = previous < 0 and (at == end or kinds[code_point(data, at)[0]] < UNSPACED)
            if alone or kind == IDEOGRAPH:
                spans[count, 0], spans[count, 1] = start, at
                count += 1
        previous = start if kind >= UNSPACED else -1
    return count
