"""What may be passed on: words that several texts share, and texts without contact details."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from .._kernels import bags as kernels
from .vocabulary import Bags, Vocabulary

FEWEST_TEXTS = 3  # A word that fewer use may be someone's name or number.
IsPublic = Callable[[str], bool]

_LONG_NUMBER = re.compile(rb"\d{7}")
_IMPERSONAL = re.compile(rb"\$\d\n|\xf0\x9f|\xe2[\x98-\x9e]")  # a sense or an emoji, in UTF-8
NAME_LETTERS = "A-Za-z0-9_\u00c0-\u052f"  # Not \w, since Chinese may touch an address.
EMAIL = (
    rf"(?<![{NAME_LETTERS}.+-])[{NAME_LETTERS}.+-]{{1,64}}"
    rf"@[{NAME_LETTERS}-]+(?:\.[{NAME_LETTERS}-]+)+"
)
_EMAIL = re.compile(rf"(?:[{NAME_LETTERS}]{{1,20}}['’])?{EMAIL}")
_DIGITS = re.compile(r"[+(]{0,2}\d(?:(?:[\s./\u2010-\u2015()-]{1,3})?\d){6,}")
_MANY_DIGITS = re.compile(r"\d(?:\D{0,3}+\d){6}")  # Its first class lets the engine skip ahead.
_DAY, _YEAR = r"[0-3]?\d", r"(?:19|20)\d\d"
# Dates, spans of years, decimals, and amounts with their thousands set apart.
_NO_DETAIL = re.compile(
    rf"\(?(?:(?:{_YEAR}[./-]{_DAY}[./-]{_DAY}|{_DAY}[./-]{_DAY}[./-]{_YEAR})(?: \d\d?)?"
    rf"|{_YEAR} ?[/–-] ?{_YEAR}|\d{{1,6}}\.\d\d|[1-9]\d?(?:[ .]\d{{3}}){{2}})"
)


def masked(text: str) -> str:
    """With each e-mail address, and each number as long as a phone's or a card's, blotted out."""
    text = _EMAIL.sub("[e-mail]", text) if "@" in text else text
    if not _MANY_DIGITS.search(text):
        return text
    return _DIGITS.sub(
        lambda found: found[0] if _NO_DETAIL.fullmatch(found[0]) else "[number]", text
    )


def texts_using(blocks: Iterable[Bags], size: int) -> np.ndarray:
    """How many different texts have each id. Those with the same ids count once."""
    return kernels.texts_using((bags.for_kernel for bags in blocks), size)


def shared(vocabulary: Vocabulary, blocks: Iterable[Bags], fewest: int) -> np.ndarray:
    """Whether so many texts use each word. A phone or card number never counts as shared."""
    found = np.ones(len(vocabulary), dtype=bool)
    if fewest > 1:
        found = texts_using(blocks, len(vocabulary)) >= fewest
        spelling = vocabulary.spelling.tobytes()
        for pattern, verdict in ((_IMPERSONAL, True), (_LONG_NUMBER, False)):
            places = [match.start() for match in pattern.finditer(spelling)]
            found[vocabulary.starts.searchsorted(places, "right") - 1] = verdict
    return found
