"""From words to the terms that they are found by, in one language."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import Stemmer

from ..text.words import split_words
from .tuning import SearchTuning


class Term(NamedTuple):
    kind: str  # stem, word, start or name
    text: str


@dataclass(frozen=True)
class Analyser:
    stemmer: str | None  # a language that Snowball knows
    stop_words: frozenset[str]
    tuning: SearchTuning

    def __post_init__(self) -> None:
        if self.stemmer is not None and not has_stemmer(self.stemmer):
            raise ValueError(f"PyStemmer has no stemmer for {self.stemmer!r}")

    def terms(self, words: Iterable[str]) -> Iterator[tuple[Term, ...]]:
        """Each word's term of each kind."""
        # A stemmer has state, so threads cannot share one.
        stem = Stemmer.Stemmer(self.stemmer, 0).stemWord if self.stemmer else self._start
        for word in words:
            yield Term("stem", stem(word)), Term("word", word), Term("start", self._start(word))

    def weighted(self, query: str) -> Iterator[tuple[Term, float]]:
        words, tuning = split_words(query), self.tuning
        weights = {"stem": 1.0, "word": tuning.word_weight, "start": tuning.start_weight}
        for word, terms in zip(words, self.terms(words), strict=True):
            weight = tuning.stop_word_weight if word in self.stop_words else 1.0
            yield from ((term, weight * weights[term.kind]) for term in terms)

    def _start(self, word: str) -> str:
        """A number or a code has no other forms."""
        return word if any(map(str.isdigit, word)) else word[: self.tuning.start_letters]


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
