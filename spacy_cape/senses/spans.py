"""Where words lie in a text as it is written, so that a tag can go after each."""

import re
from collections.abc import Collection, Sequence
from functools import cache, lru_cache

import numpy as np

from ..text.folding import fold, mark_pattern
from ..text.words import PLAIN

REMEMBERED_WORDS = 30_000  # by each cache, which bounds a service's memory
_WOULD_READ_AS_A_PRICE = re.compile(r"\$|[.,]\d")
_CAPITAL_WITHIN = re.compile(r"[\w,;] \w[^\WA-Z]")


def written_words(text: str) -> tuple[list[str], np.ndarray]:
    """Every run of letters and digits, and its character offsets."""
    parts = _word_pattern().split(text)
    ends = np.cumsum(np.fromiter(map(len, parts), np.int32, len(parts)), dtype=np.int32)
    return parts[1::2], ends[:-1].reshape(-1, 2)


def word_spans(text: str, ignored: Collection[str]) -> np.ndarray:
    """The offsets of the words that may have a vector of their own."""
    words, spans = written_words(text)
    kept = [w not in ignored and (w.isascii() or _is_one_word(w)) for w in map(fold, words)]
    return spans[np.array(kept, dtype=bool)]


def takes_a_tag(text: str, end: int) -> bool:
    """Whether `$1` after the word that ends here would read back as its sense."""
    return not _WOULD_READ_AS_A_PRICE.match(text, end)


def case_signs(
    texts: Sequence[str], cased: Sequence[bool], owners: list[int], starts: list[int]
) -> np.ndarray:
    """1 for a word with a capital inside a sentence, -1 for one without, and 0 where none can tell.

    Only the texts that are `cased` use capitals at all.
    """
    signs = [0] * len(owners)
    for at, (owner, start) in enumerate(zip(owners, starts, strict=True)):
        if cased[owner]:
            text = texts[owner]
            if text[start].islower():
                signs[at] = -1
            elif start > 1 and _CAPITAL_WITHIN.match(text, start - 2):
                signs[at] = 1
    return np.array(signs, dtype=np.float32)


@cache
def _word_pattern() -> re.Pattern[str]:
    # The class of marks is slow to search, and none is ASCII.
    return re.compile(rf"([^\W_]++(?>(?:(?![\x00-\x7f]){mark_pattern()}++[^\W_]*+)*))")


@lru_cache(REMEMBERED_WORDS)
def _is_one_word(folded: str) -> bool:
    return PLAIN.split(folded) == [folded]
