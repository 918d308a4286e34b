"""Unicode normalisation and case folding."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np

from .characters import EMOJI, MARK, OTHER, character_kinds

# Soft hyphens, joiners and variation selectors change how a word is drawn, not which it is.
_INVISIBLE = "\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\ufeff"
_INVISIBLE_PATTERN = re.compile(f"[{_INVISIBLE}]")
# Ranges where only a mark combines with the character before it. Emoji are not among them.
_SELF_CONTAINED = [(0x80, 0x1100), (0x1E00, 0x2200), (0x3000, 0x3100), (0x4E00, 0xA000)]
_SELF_CONTAINED += [(0xAC00, 0xD7A4), (0xFF01, 0xFF5F)]  # Hangul syllables, and wide ASCII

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
    emoji = "".join(map(chr, np.flatnonzero(character_kinds(emoji=True) == EMOJI)))
    return re.compile(f"\u200d(?=[{emoji}])")


def mark_pattern() -> str:
    """A regular expression for the characters that go on a word without being letters."""
    marks = "".join(map(chr, np.flatnonzero(character_kinds() == MARK)))
    return f"[{marks}{_INVISIBLE}]"


def folded_alone(fold_text: Callable[[str], str], kinds: np.ndarray, point: int) -> int:
    """What a character folds to whatever is beside it, or -1 if that takes the whole text."""
    if point == ord("\u200d") or not any(low <= point < high for low, high in _SELF_CONTAINED):
        return -1
    folded = fold_text(chr(point))
    after = {kinds[ord(character)] for character in folded}
    if len(folded) == 1 and MARK not in after:
        return ord(folded)
    return point if kinds[point] == OTHER and after == {OTHER} else -1  # It divides words anyway.
