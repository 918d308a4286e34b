"""A code book beside labels: how near a text is to each description, as a whole and by one word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._util.vectors import unit_rows
from ..corpus.analysed import Analysed
from ..text.languages import stop_words_of
from ..text.vectors import TextVectors
from ..text.vocabulary import running_total
from ..text.words import split_words

SIGNS = 2
_MOST_COSINES = 4_000_000  # at once
_POOL = 3000  # texts that show what is usual
_LEAST_COSINE = 0.3  # Lower ones between two words are chance.
_LEAST_WEIGHT = 0.2  # of the heaviest word of its description, for a word to count


class DescribedCodes(NamedTuple):
    descriptions: np.ndarray  # a direction for each code
    words: np.ndarray  # the directions of their words, end to end
    offsets: np.ndarray  # of each code's words
    centre: np.ndarray
    usual: np.ndarray  # of each sign and code
    weights: np.ndarray  # the same, once labels have weighed them

    @classmethod
    def of(
        cls, descriptions: Sequence[str], model: TextVectors, corpus: Analysed
    ) -> "DescribedCodes":
        pool = corpus.take(np.flatnonzero(corpus.has_words)[:: len(corpus) // _POOL + 1])
        centre, stop_words = unit_rows(pool.vectors(model)).mean(axis=0), stop_words_of(pool, "en")
        each = [_telling_words(text, model, stop_words) for text in descriptions]
        vectors = unit_rows(model.encode(descriptions))
        directions = unit_rows(vectors - centre) * vectors.any(axis=1, keepdims=True)
        none = np.zeros((SIGNS, len(each)), np.float32)
        book = cls(
            directions, np.vstack(each), running_total(list(map(len, each))), centre, none, none
        )
        return book._replace(usual=book.signs(pool, model).mean(axis=1))

    def signs(self, texts: Analysed, model: TextVectors) -> np.ndarray:
        """For each text and code: their cosine, and the best between a word of each."""
        whole = unit_rows(unit_rows(texts.vectors(model)) - self.centre) @ self.descriptions.T
        tokens, best = texts.tokens, np.zeros_like(whole)
        words = unit_rows(model.encode(tokens.vocabulary.words))
        step = _MOST_COSINES // len(self.words) + 1
        nearest = np.vstack(
            [
                np.zeros_like(whole[:0]),
                *(
                    np.maximum.reduceat(
                        words[at : at + step] @ self.words.T, self.offsets[:-1], axis=1
                    )
                    for at in range(0, len(words), step)
                ),
            ]
        )
        nearest = ((nearest - _LEAST_COSINE) / (1 - _LEAST_COSINE)).clip(0)
        ids, offsets = tokens.bags
        if len(rows := np.flatnonzero(np.diff(offsets))):
            for code, cosines in enumerate(np.ascontiguousarray(nearest.T)):
                best[rows, code] = np.maximum.reduceat(cosines[ids], offsets[rows])
        return np.array([whole, best]) - self.usual[:, None]

    def scores(self, texts: Analysed, model: TextVectors) -> np.ndarray:
        return np.einsum("stc,sc->tc", self.signs(texts, model), self.weights)


def _telling_words(text: str, model: TextVectors, stop_words: frozenset[str]) -> np.ndarray:
    """At least one row, which is of zeros for a description with no words."""
    words = list(dict.fromkeys(split_words(text)))
    vectors = model.encode([word for word in words if word not in stop_words] or words or [""])
    lengths = np.linalg.norm(vectors, axis=1)
    return unit_rows(vectors[lengths >= _LEAST_WEIGHT * lengths.max()])
