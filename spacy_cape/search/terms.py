"""From words to the terms that they are found by, in one language."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import Stemmer

from ..text.words import split_words

# A stem counts most. The word itself tells apart what the stemmer merges, and its first letters
# find compounds and the forms that the stemmer misses, or all forms where there is no stemmer.
_WEIGHTS = {"stem": 1.0, "word": 0.3, "start": 0.3}
_START_LETTERS = 5
_STOP_WORD_WEIGHT = 0.3  # Not 0, since lists of stop words hold the likes of "name" and "top".


class Term(NamedTuple):
    kind: str  # one of `_WEIGHTS`, or "name"
    text: str


@dataclass(frozen=True)
class Analyser:
    stemmer: str | None  # a language that Snowball knows
    stop_words: frozenset[str]

    def __post_init__(self) -> None:
        if self.stemmer is not None and not has_stemmer(self.stemmer):
            raise ValueError(f"PyStemmer has no stemmer for {self.stemmer!r}")

    def terms(self, words: Iterable[str]) -> Iterator[tuple[Term, ...]]:
        """Each word's term of each kind."""
        # A stemmer has state, so threads cannot share one.
        stem = Stemmer.Stemmer(self.stemmer, 0).stemWord if self.stemmer else _start
        for word in words:
            yield Term("stem", stem(word)), Term("word", word), Term("start", _start(word))

    def weighted(self, query: str) -> Iterator[tuple[Term, float]]:
        words = split_words(query)
        for word, terms in zip(words, self.terms(words), strict=True):
            weight = _STOP_WORD_WEIGHT if word in self.stop_words else 1.0
            yield from ((term, weight * _WEIGHTS[term.kind]) for term in terms)


def has_stemmer(lang: str) -> bool:
    try:
        Stemmer.Stemmer(lang, 0)
    except KeyError:
        return False
    return True


def keys_of(terms: Iterable[Term]) -> np.ndarray:
    """64-bit hashes, which can be searched in a memory-mapped file as they lie."""
    spelled = (f"{kind} {text}".encode() for kind, text in terms)
    return np.frombuffer(
        b"".join(hashlib.blake2b(s, digest_size=8).digest() for s in spelled), "<i8"
    )


def _start(word: str) -> str:
    """A number or a code has no other forms."""
    return word if any(map(str.isdigit, word)) else word[:_START_LETTERS]
