"""Ranking records: vectors and keywords together, a round of feedback, and identifiers first."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._util.vectors import unit_rows
from ..errors import check_between
from ..text.vectors import TextVectors
from ..text.words import split_words
from .identifiers import identifiers_in, sole_name
from .keywords import Bm25, Keywords
from .passages import Passages, Piece
from .results import Hit, Id
from .terms import Analyser, Term
from .vectors import Vectors

VECTOR_WEIGHT, FOREIGN_VECTOR_WEIGHT = 0.5, 0.3  # Keywords have the rest.
_RECORD_WEIGHT = 0.5  # in a passage's score, of its whole record's
_FEEDBACK_PASSAGES, _FEEDBACK_WEIGHT, _FEEDBACK_TEMPERATURE = 10, 1.5, 0.15
_IDENTIFIER_BONUS = 2  # more than scores otherwise differ by
# A short identifier that many passages have, such as mp3 or CO2, is a word like any other.
_SHORT_IDENTIFIER, _FEW_HOLDERS = 4, 10


@dataclass(frozen=True, eq=False)
class Searcher:
    model: TextVectors
    analyser: Analyser
    vector_weight: float
    passages: Passages
    keywords: Keywords
    vectors: Vectors

    @classmethod
    def of(
        cls,
        model: TextVectors,
        analyser: Analyser,
        vector_weight: float,
        pieces: Sequence[Piece],
        ids: Sequence[Id | None],
    ) -> "Searcher":
        passages, texts = Passages.of(pieces, ids), [piece.text for piece in pieces]
        keywords = Keywords.of(texts, analyser)
        vectors = Vectors.of(model, texts, keywords.lengths, passages.bounds)
        return cls(model, analyser, vector_weight, passages, keywords, vectors)

    def __post_init__(self) -> None:
        check_between("vector_weight", self.vector_weight, 0, 1)
        size = len(self.passages)
        if self.vectors.codes.shape != (size, self.model.dim) or len(self.keywords.lengths) != size:
            raise ValueError("its passages, keywords and vectors do not fit together")

    def search(self, query: str, count: int) -> list[Hit]:
        if not split_words(query):
            return []
        scores, bounds = self._scores(query), self.passages.bounds
        hits = []
        for best in _best(np.maximum.reduceat(scores, bounds[:-1]), count):
            row = bounds[best] + scores[bounds[best] : bounds[best + 1]].argmax()
            hits.append(Hit(score=float(scores[row]), **self.passages[row]._asdict()))
        return hits

    def _scores(self, query: str) -> np.ndarray:
        """For every passage."""
        identifiers = sorted(identifiers_in(query))
        by_keywords = (1 - self.vector_weight) * self._by_keywords(query, identifiers)
        vector = unit_rows(self.model.encode([query]))[0]
        scores = by_keywords + self.vector_weight * self._by_vector(vector)
        vector = vector + _FEEDBACK_WEIGHT * self._feedback(scores)
        scores = by_keywords + self.vector_weight * self._by_vector(vector)
        sole = sole_name(query)
        for name in {*identifiers, sole} if sole else identifiers:
            rows = self.keywords.holders(name)
            if name == sole or len(name) > _SHORT_IDENTIFIER or len(set(rows)) <= _FEW_HOLDERS:
                scores[rows] += _IDENTIFIER_BONUS  # once, though a row may be listed twice
        return scores

    def _by_keywords(self, query: str, identifiers: list[str]) -> np.ndarray:
        weighted = [*self.analyser.weighted(query), *((Term("name", n), 1.0) for n in identifiers)]
        match = self.keywords.match(*zip(*weighted, strict=True))
        scores = _relative(self._passage_bm25.scores(*match))
        return self._in_context(scores, self._record_bm25.scores(*match)) if self._split else scores

    def _by_vector(self, vector: np.ndarray) -> np.ndarray:
        products = self.vectors.products(vector)
        if not self._split:
            return _relative(products)
        of_records = np.add.reduceat(products * self.vectors.shares, self.passages.bounds[:-1])
        return self._in_context(_relative(products), of_records)

    def _in_context(self, scores: np.ndarray, of_records: np.ndarray) -> np.ndarray:
        """A query's words may be spread over a record, and a passage may not name its subject."""
        around = _relative(of_records).repeat(np.diff(self.passages.bounds))
        return (1 - _RECORD_WEIGHT) * scores + _RECORD_WEIGHT * around

    def _feedback(self, scores: np.ndarray) -> np.ndarray:
        """The mean of the best passages' vectors, in which a clear winner counts nearly alone."""
        rows = _best(scores, _FEEDBACK_PASSAGES)
        weights = np.exp((scores[rows] - scores[rows[0]]) / _FEEDBACK_TEMPERATURE)
        return weights @ self.vectors.rows(rows) / weights.sum()

    @property
    def _split(self) -> bool:
        return len(self.passages.bounds) <= len(self.passages)

    @cached_property
    def _passage_bm25(self) -> Bm25:
        return Bm25(self.keywords, np.arange(len(self.passages) + 1))

    @cached_property
    def _record_bm25(self) -> Bm25:
        return Bm25(self.keywords, self.passages.bounds)


def _relative(scores: np.ndarray) -> np.ndarray:
    """As shares of the largest, which puts cosines and BM25 on one scale."""
    return scores / (np.abs(scores).max() or 1)


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest, best first. The earlier wins a tie."""
    least = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    places = np.flatnonzero(scores >= least)
    return places[np.argsort(-scores[places], kind="stable")[:count]]
