"""Unicode normalisation and case folding, with a kernel for the texts that allow one."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from .._util.kernels import kernel
from .._util.simd import bytes_between, lowest_bit
from .characters import EMOJI, MARK, OTHER, character_kinds, code_point

# Soft hyphens, joiners and variation selectors change how a word is drawn, not which it is.
_INVISIBLE = "\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\ufeff"
_INVISIBLE_PATTERN = re.compile(f"[{_INVISIBLE}]")
_LOOKED_AT = [*range(0x80, 0x1100), *range(0x1E00, 0x2200), *range(0x3000, 0x3100)]
_UNCHANGED = [(0x4E00, 0xA000), (0xAC00, 0xD7A4)]  # Chinese characters and Hangul syllables

PADDING = 64  # Zeros after a buffer, so that kernels may read many bytes at once.

# Rule 2 drops skin tones and tatweel, and a soft hyphen takes its line break with it.
_DROPPED = re.compile(f"\u00ad[ \t]*(?:\r\n?|\n)[ \t]*|[{_INVISIBLE}\U0001f3fb-\U0001f3ff]")
_TRADE_MARKS = re.compile("[™℠]")  # NFKC would make them the last letters of the name.
_REPLACED = {"i\u0307": "i", "ı": "i", "\u0640": "", "\u02bc": "'", "\u2010": "-"}
_CAPITALS = re.compile("([A-Z][\0-\x7f]*)(?![\u0300-\u036f])")  # with the ASCII after them


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFKC", _INVISIBLE_PATTERN.sub("", text)).casefold()
    # Folding can undo normalisation, and leaves a second dot on Turkish İ.
    return unicodedata.normalize("NFKC", folded.replace("i\u0307", "i"))


def fold_but_capitals(text: str) -> str:
    """Rule 2's folding. A to Z stay, to show the parts of a name, and are folded on look-up."""
    if text.isascii():
        return text
    joined = _joined_emoji().split(text) if "\u200d" in text else [text]
    text = "\u200d".join(_DROPPED.sub("", part) for part in joined)
    text = unicodedata.normalize("NFKC", _TRADE_MARKS.sub(" ", text))
    parts = _CAPITALS.split(text)
    parts[::2] = map(str.casefold, parts[::2])
    text = "".join(parts)
    for old, new in _REPLACED.items():
        text = text.replace(old, new)
    return unicodedata.normalize("NFKC", text)


@cache
def _joined_emoji() -> re.Pattern[str]:
    """A joiner before an emoji, which is the only kind that changes a word."""
    emoji = "".join(map(chr, np.flatnonzero(character_kinds(2) == EMOJI)))
    return re.compile(f"\u200d(?=[{emoji}])")


def mark_pattern() -> str:
    """A regular expression for the characters that go on a word without being letters."""
    marks = "".join(map(chr, np.flatnonzero(character_kinds() == MARK)))
    return f"[{marks}{_INVISIBLE}]"


_FOLDS = {1: fold, 2: fold_but_capitals}


def folded_bytes(texts: Sequence[str], rule: int) -> tuple[np.ndarray, np.ndarray]:
    """One UTF-8 buffer with the words of the folded texts, and the offsets that divide it."""
    parts: list[bytes | memoryview]
    try:
        parts = list(map(str.encode, texts))
    except UnicodeEncodeError:
        parts = [text.encode(errors="replace") for text in texts]
    sizes = np.fromiter(map(len, parts), np.int64, len(parts))
    data, offsets = _joined(parts, sizes)
    hard = np.zeros(len(parts), dtype=np.bool_)
    _fold_in_place(data, offsets, _simple_folds(rule), rule == 1, hard)
    if not hard.any():
        return data, offsets
    parts, done, view = [], 0, memoryview(data.data)
    for number in np.flatnonzero(hard).tolist():
        folded = _FOLDS[rule](texts[number]).encode(errors="replace")
        parts += view[done : offsets[number]], folded
        sizes[number], done = len(folded), offsets[number + 1]
    return _joined([*parts, view[done : offsets[-1]]], sizes)


def _joined(
    parts: Sequence[bytes | memoryview], sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return np.frombuffer(bytearray().join([*parts, bytes(PADDING)]), dtype=np.uint8), offsets


@cache
def _simple_folds(rule: int) -> np.ndarray:
    """What a character folds to, whatever is beside it and in as many bytes; otherwise 0."""
    kinds = character_kinds(rule)
    dividers = "$.," if rule == 1 else "$.,+#- "  # What the scanner tells from the others.
    folds = np.zeros(0x10000, dtype=np.uint16)
    for start, end in _UNCHANGED:
        folds[start:end] = np.arange(start, end)
    for point in _LOOKED_AT:
        folded = _FOLDS[rule](chr(point))
        after = {kinds[ord(character)] for character in folded}
        if kinds[point] == OTHER and after == {OTHER} and folded not in dividers:
            folds[point] = point  # It divides words either way.
        elif rule > 1 and folded == " ":
            folds[point] = ord(" ")  # as many as it has bytes
        elif len(folded) == 1 and MARK not in after:
            same_size = len(folded.encode()) == len(chr(point).encode())
            folds[point] = ord(folded) if same_size else 0
    if rule > 1:
        folds[0x200D] = 0  # It depends on what follows.
    return folds


@kernel
def _fold_in_place(
    data: np.ndarray, offsets: np.ndarray, folds: np.ndarray, lower: bool, hard: np.ndarray
) -> None:
    """Fold the texts, and mark as hard those that need more than `folds`."""
    for text in range(len(hard)):
        part = data[offsets[text] : offsets[text + 1]]
        for at in range(len(part) if lower else 0):
            part[at] += np.uint8(32) if 65 <= part[at] <= 90 else np.uint8(0)
        at = 0
        while at < len(part):
            if part[at] < 0x80:
                at += lowest_bit(bytes_between(part, at, 128, 255))
                continue
            point, after = code_point(part, at)
            if point >= len(folds) or folds[point] == 0:
                hard[text] = True
                break
            point = np.int64(folds[point])  # type: ignore[assignment]
            if point == ord(" "):
                part[at:after] = point
                continue
            for tail in range(after - 1, at, -1):
                part[tail] = 0x80 | point & 0x3F
                point >>= 6
            part[at] = (0xC0 if after - at == 2 else 0xE0) | point
            at = after
