"""Ranking: vectors and keywords together, a round of feedback, and exact matches first."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from typing import cast

import numpy as np

from .._kernels.scoring import best_places
from .._util.vectors import unit_rows
from ..errors import check_between, check_count
from ..text.vectors import TextVectors, WordVectors
from ..text.vocabulary import Vocabulary
from ..text.words import split_words
from .filters import Where
from .highlights import Highlighter
from .matching import matches
from .parts import Parts
from .passages import Passages
from .postings import AllPostings, Matched
from .query import Query, parsed
from .results import Hit, Passage
from .terms import Term
from .tuning import SearchTuning

_LIKE_WORDS = 300  # of a record, that stand for it as a query


@dataclass(frozen=True, eq=False)
class Searcher:
    encoders: Sequence[TextVectors]
    parts: Parts

    def __post_init__(self) -> None:
        for name, value in self.tuning._asdict().items():
            most = 1 if name in ("vector_weight", "encoder_share") else 1000
            check_between(name, value, 0, most)
        check_count("feedback_passages", self.tuning.feedback_passages)
        for part, _ in self.parts.held:
            if [v.codes.shape[1] for v in part.vectors] != [e.dim for e in self.encoders]:
                raise ValueError("its vectors do not fit its model")

    @property
    def tuning(self) -> SearchTuning:
        return self.parts.analyser.tuning

    @cached_property
    def postings(self) -> AllPostings:
        return AllPostings(self.parts)

    def allowed(self, where: Where | None) -> np.ndarray:
        """Whether each passage is there, and its record meets the conditions."""
        if not where:
            return self.postings.alive
        passages = (part.passages for part, _ in self.parts.held)
        met = [own.fields.meeting(where)[own.records] for own in passages]
        return self.postings.alive & np.concatenate(met)

    def search(self, text: str, count: int, allowed: np.ndarray, per_record: int) -> list[Hit]:
        if not split_words(text) or not allowed.any():
            return []
        query = parsed(text, self.parts.analyser, self.postings, self._unknown)
        # A sentence encoder reads capitals and punctuation, so it gets the query as it was typed.
        typed = query.text if query.respelt or query.unwanted else text
        asked = list(map(_query_vector, self.encoders, (query.text, typed)))
        matched = self.postings.bm25(query.terms, query.weights)
        by_keywords = self._in_context(matched.of_passages, matched.of_split_records, allowed)
        first = self._scores(by_keywords, asked, allowed)
        moved = [
            a + self.tuning.feedback_weight * f
            for a, f in zip(asked, self._feedback(first), strict=True)
        ]
        scores = self._scores(by_keywords, moved, allowed)
        self._put_in_tiers(scores, query, count * per_record)
        return self._hits(
            self._best_rows(scores, count, per_record), scores, query, matched, asked[0]
        )

    def similar(self, key: int, count: int, allowed: np.ndarray) -> list[Hit]:
        marks = np.concatenate([held.rows for held in self.parts.only(np.array([key])).held])
        rows, allowed = np.flatnonzero(marks), allowed & ~marks
        if not len(rows) or not allowed.any():
            return []
        words = [word for row in rows.tolist() for word in split_words(self.passage(row).text)]
        spread = " ".join(words[:: len(words) // _LIKE_WORDS + 1])
        query = parsed(spread, self.parts.analyser, self.postings, lambda _: [])
        asked = [unit_rows(self.vectors(rows, n).sum(axis=0)) for n in range(len(self.encoders))]
        matched = self.postings.bm25(query.terms, query.weights)
        by_keywords = self._in_context(matched.of_passages, matched.of_split_records, allowed)
        scores = self._scores(by_keywords, asked, allowed)
        return self._hits(self._best_rows(scores, count, 1), scores, query, matched, asked[0])

    def passage(self, row: int) -> Passage:
        return self._passage(row, *self._place(row))

    def vectors(self, rows: np.ndarray, encoder: int = 0) -> np.ndarray:
        if len(self.parts.held) == 1:
            return self.parts.held[0].part.vectors[encoder].rows(rows)
        found = np.empty((len(rows), self.encoders[encoder].dim), dtype=np.float32)
        for (part, _), first in zip(self.parts.held, self.postings.first_rows, strict=False):
            own = (first <= rows) & (rows < first + len(part.passages))
            found[own] = part.vectors[encoder].rows(rows[own] - first)
        return found

    def _scores(
        self, by_keywords: np.ndarray, asked: list[np.ndarray], allowed: np.ndarray
    ) -> np.ndarray:
        """For every passage, with minus infinity for those that are not allowed."""
        firsts = self.postings.first_rows
        of_second = self.tuning.encoder_share if len(self.encoders) > 1 else 0
        of_model = (1 - of_second) * self.tuning.vector_weight
        scores = (1 - of_second - of_model) * by_keywords
        for encoder, (weight, vector) in enumerate(zip((of_model, of_second), asked, strict=False)):
            products, of_records = [], []
            for (part, _), first, end in zip(self.parts.held, firsts, firsts[1:], strict=False):
                vectors = part.vectors[encoder]
                products.append(vectors.products(vector, allowed[first:end]))
                of_records.append(part.passages.layout.sums(products[-1] * vectors.shares))
            joined = np.concatenate(products), np.concatenate(of_records)
            scores += weight * self._in_context(*joined, allowed)
        scores[~allowed] = -np.inf
        return scores

    def _in_context(
        self, scores: np.ndarray, of_records: np.ndarray, allowed: np.ndarray
    ) -> np.ndarray:
        """As shares of the largest, which puts cosines and BM25 on one scale."""
        # A query's words may be spread over a record, and a passage may not name its subject.
        scores = self.postings.layout.blended(scores, of_records, self.tuning.record_weight)
        scores *= allowed
        scores /= np.abs(scores).max() or 1
        return scores

    def _feedback(self, scores: np.ndarray) -> list[np.ndarray]:
        """The mean of the best passages' vectors, in which a clear winner counts nearly alone."""
        rows = best_places(scores, self.tuning.feedback_passages)
        weights = np.exp((scores[rows] - scores[rows[0]]) / self.tuning.feedback_temperature)
        return [weights @ self.vectors(rows, n) / weights.sum() for n in range(len(self.encoders))]

    def _put_in_tiers(self, scores: np.ndarray, query: Query, needed: int) -> None:
        """What is unwanted comes last. Phrases come first, and within those, identifiers."""
        step = self.tuning.identifier_bonus
        for rows in query.identifiers:
            scores[rows] += step
        step *= len(query.identifiers) + 1
        for words in query.unwanted:
            if len(words) == 1:
                rows = self.postings.holders(next(self.parts.analyser.terms(words))[0])
            else:
                rows = np.fromiter(self._with_phrase(words, scores), np.intp)
            scores[rows] -= step * (len(query.phrases) + 1)
        # With one phrase, the best passages that have it are enough.
        enough = needed if len(query.phrases) == 1 and not len(self.postings.layout.split) else None
        for words in query.phrases:
            scores[np.fromiter(islice(self._with_phrase(words, scores), enough), np.intp)] += step

    def _with_phrase(self, words: list[str], scores: np.ndarray) -> Iterator[int]:
        """The allowed passages that have these words in a row, the best first."""
        rows = np.flatnonzero(np.isfinite(scores))
        for word in set(words):
            rows = np.intersect1d(
                rows, self.postings.holders(Term("word", word)), assume_unique=True
            )
        wanted = f" {' '.join(words)} "
        for row in rows[np.argsort(-scores[rows], kind="stable")].tolist():
            passages, own = self._place(row)
            if wanted in f" {' '.join(split_words(passages.texts.text(own)))} ":
                yield row

    def _best_rows(self, scores: np.ndarray, count: int, per_record: int) -> np.ndarray:
        layout = self.postings.layout
        rows: list[int] = []
        for own in map(layout.rows, best_places(layout.maxima(scores), count).tolist()):
            alone = own.stop - own.start == 1
            rows += (
                [own.start]
                if alone
                else (own.start + best_places(scores[own], per_record)).tolist()
            )
        return np.array(rows)[np.argsort(-scores[rows], kind="stable")[:count]]

    def _hits(
        self,
        rows: np.ndarray,
        scores: np.ndarray,
        query: Query,
        matched: Matched,
        vector: np.ndarray,
    ) -> list[Hit]:
        cosines = self.vectors(rows) @ vector
        found = matches(rows, cosines, query, matched, self.postings, self._vocabulary, self.tuning)
        hits, find = [], Highlighter(self.parts.analyser, query.marked).spans
        for row, match in zip(rows.tolist(), found.tolist(), strict=True):
            passages, own = self._place(row)
            record, name, start, end, text = self._passage(row, passages, own)
            hit = Hit(record, name, scores.item(row), start, end, text)
            headings, hit._pages = passages.places.value(own) or ((), ())
            hit.metadata = passages.metadata.value(passages.records.item(own)) or {}
            hit.match, hit.headings = match, tuple(headings)
            hit.respelt, hit._find = query.respelt, find
            hits.append(hit)
        return hits

    def _place(self, row: int) -> tuple[Passages, int]:
        """The passages of the part that has this row, and its place among them."""
        number = bisect_right(self.postings.first_rows, row) - 1
        return self.parts.held[number].part.passages, row - self.postings.first_rows[number]

    def _passage(self, row: int, passages: Passages, own: int) -> Passage:
        record = self._numbers.item(self.postings.records.item(row))
        name = passages.ids.value(passages.records.item(own))
        start, text = passages.starts.item(own), passages.texts.text(own)
        return Passage(record, name, start, start + len(text), text)

    def _unknown(self, words: list[str]) -> list[str]:
        rows, offsets = (values.tolist() for values in self._vocabulary.bags(words))
        spans = zip(words, pairwise(offsets), strict=True)
        return [word for word, (start, end) in spans if -1 in rows[start:end]]

    @property
    def _vocabulary(self) -> Vocabulary:
        return cast(WordVectors, self.encoders[0]).vocabulary

    @cached_property
    def _numbers(self) -> np.ndarray:
        """Each record's place among those that are there."""
        return np.concatenate([held.records for held in self.parts.held]).cumsum() - 1


def _query_vector(encoder: TextVectors, query: str) -> np.ndarray:
    """Some encoders have a prompt of their own for queries."""
    return unit_rows(getattr(encoder, "encode_query", encoder.encode)([query]))[0]
