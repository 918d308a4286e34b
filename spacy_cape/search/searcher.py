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
from .tuning import SearchTuning
from .vectors import Vectors


@dataclass(frozen=True, eq=False)
class Searcher:
    encoders: Sequence[TextVectors]
    analyser: Analyser
    passages: Passages
    keywords: Keywords
    vectors: Sequence[Vectors]  # for each encoder

    @classmethod
    def of(
        cls,
        encoders: Sequence[TextVectors],
        analyser: Analyser,
        pieces: Sequence[Piece],
        ids: Sequence[Id | None],
    ) -> "Searcher":
        passages, texts = Passages.of(pieces, ids), [piece.text for piece in pieces]
        keywords = Keywords.of(texts, analyser)
        vectors = [Vectors.of(e, texts, keywords.lengths, passages.layout) for e in encoders]
        return cls(encoders, analyser, passages, keywords, vectors)

    def __post_init__(self) -> None:
        for name, value in self.tuning._asdict().items():
            check_between(name, value, 0, 1 if name in ("vector_weight", "encoder_share") else 1000)
        size, shapes = len(self.passages), [vectors.codes.shape for vectors in self.vectors]
        if shapes != [(size, e.dim) for e in self.encoders] or len(self.keywords.lengths) != size:
            raise ValueError("its passages, keywords and vectors do not fit together")

    @property
    def tuning(self) -> SearchTuning:
        return self.analyser.tuning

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
        identifiers, tuning = sorted(identifiers_in(query)), self.tuning
        of_second = tuning.encoder_share if len(self.encoders) > 1 else 0
        of_keywords, of_model = (1 - of_second) * np.array(
            [1 - tuning.vector_weight, tuning.vector_weight], "f4"
        )
        by_keywords = of_keywords * self._by_keywords(query, identifiers)
        weights = [of_model, of_second]

        def scored(asked: list[np.ndarray]) -> np.ndarray:
            parts = zip(weights, self.vectors, asked, strict=False)
            return sum(
                (w * self._by_vector(rows, vector) for w, rows, vector in parts), by_keywords
            )

        asked = [_query_vector(encoder, query) for encoder in self.encoders]
        feedback = self._feedback(scored(asked))
        scores = scored(
            [a + tuning.feedback_weight * f for a, f in zip(asked, feedback, strict=True)]
        )
        sole = sole_name(query)
        for name in {*identifiers, sole} if sole else identifiers:
            rows = self.keywords.holders(name)
            if (
                name == sole
                or len(name) > tuning.short_identifier
                or len(rows) <= tuning.few_holders
            ):
                scores[rows] += tuning.identifier_bonus
        return scores

    def _by_keywords(self, query: str, identifiers: list[str]) -> np.ndarray:
        weighted = [*self.analyser.weighted(query), *((Term("name", n), 1.0) for n in identifiers)]
        match = self.keywords.match(*zip(*weighted, strict=True))
        return self._in_context(*self._bm25.scores(*match))

    def _by_vector(self, vectors: Vectors, vector: np.ndarray) -> np.ndarray:
        products = vectors.products(vector)
        return self._in_context(products, self.passages.layout.sums(products * vectors.shares))

    def _in_context(self, scores: np.ndarray, of_records: np.ndarray) -> np.ndarray:
        """As shares of the largest, which puts cosines and BM25 on one scale."""
        # A query's words may be spread over a record, and a passage may not name its subject.
        self.passages.layout.blend(scores, of_records, self.tuning.record_weight)
        return scores / (np.abs(scores).max() or 1)

    def _feedback(self, scores: np.ndarray) -> list[np.ndarray]:
        """The mean of the best passages' vectors, in which a clear winner counts nearly alone."""
        rows = _best(scores, self.tuning.feedback_passages)
        weights = np.exp((scores[rows] - scores[rows[0]]) / self.tuning.feedback_temperature)
        return [weights @ vectors.rows(rows) / weights.sum() for vectors in self.vectors]

    @cached_property
    def _bm25(self) -> Bm25:
        return Bm25(self.keywords, self.passages.layout, self.tuning)


def _query_vector(encoder: TextVectors, query: str) -> np.ndarray:
    """Some encoders have a prompt of their own for queries."""
    return unit_rows(getattr(encoder, "encode_query", encoder.encode)([query]))[0]


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest, best first. The earlier wins a tie."""
    least = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    places = np.flatnonzero(scores >= least)
    return places[np.argsort(-scores[places], kind="stable")[:count]]
