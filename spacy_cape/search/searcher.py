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
        vectors = Vectors.of(model, texts, keywords.lengths, passages.layout)
        return cls(model, analyser, vector_weight, passages, keywords, vectors)

    def __post_init__(self) -> None:
        check_between("vector_weight", self.vector_weight, 0, 1)
        size = len(self.passages)
        if self.vectors.codes.shape != (size, self.model.dim) or len(self.keywords.lengths) != size:
            raise ValueError("its passages, keywords and vectors do not fit together")

    def search(self, query: str, count: int) -> list[Hit]:
        if not split_words(query):
            return []
        scores, layout = self._scores(query), self.passages.layout
        hits = []
        for rows in map(layout.rows, _best(layout.maxima(scores), count)):
            row = rows.start + scores[rows].argmax()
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
            if name == sole or len(name) > _SHORT_IDENTIFIER or len(rows) <= _FEW_HOLDERS:
                scores[rows] += _IDENTIFIER_BONUS
        return scores

    def _by_keywords(self, query: str, identifiers: list[str]) -> np.ndarray:
        weighted = [*self.analyser.weighted(query), *((Term("name", n), 1.0) for n in identifiers)]
        match = self.keywords.match(*zip(*weighted, strict=True))
        return self._in_context(*self._bm25.scores(*match))

    def _by_vector(self, vector: np.ndarray) -> np.ndarray:
        products = self.vectors.products(vector)
        return self._in_context(products, self.passages.layout.sums(products * self.vectors.shares))

    def _in_context(self, scores: np.ndarray, of_records: np.ndarray) -> np.ndarray:
        """As shares of the largest, which puts cosines and BM25 on one scale."""
        # A query's words may be spread over a record, and a passage may not name its subject.
        self.passages.layout.blend(scores, of_records, _RECORD_WEIGHT)
        return scores / (np.abs(scores).max() or 1)

    def _feedback(self, scores: np.ndarray) -> np.ndarray:
        """The mean of the best passages' vectors, in which a clear winner counts nearly alone."""
        rows = _best(scores, _FEEDBACK_PASSAGES)
        weights = np.exp((scores[rows] - scores[rows[0]]) / _FEEDBACK_TEMPERATURE)
        return weights @ self.vectors.rows(rows) / weights.sum()

    @cached_property
    def _bm25(self) -> Bm25:
        return Bm25(self.keywords, self.passages.layout)


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest, best first. The earlier wins a tie."""
    least = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    places = np.flatnonzero(scores >= least)
    return places[np.argsort(-scores[places], kind="stable")[:count]]
