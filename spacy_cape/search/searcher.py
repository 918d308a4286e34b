"""Ranking: vectors and keywords together, a round of feedback, and exact matches first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import cast

import numpy as np

from .._util.vectors import unit_rows
from ..errors import check_between
from ..text.vectors import TextVectors, WordVectors
from ..text.vocabulary import Vocabulary
from ..text.words import split_words
from .filters import Where
from .highlights import Highlighter
from .matching import matches
from .parts import Part, Parts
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
        query = parsed(text, self.parts.analyser, self.postings, self._knows)
        # A sentence encoder reads capitals and punctuation, so it gets the query as it was typed.
        typed = query.text if query.respelt or query.unwanted else text
        asked = list(map(_query_vector, self.encoders, (query.text, typed)))
        matched = self.postings.bm25(query.terms, query.weights)
        first = self._scores(matched, asked, allowed)
        moved = [
            a + self.tuning.feedback_weight * f
            for a, f in zip(asked, self._feedback(first), strict=True)
        ]
        scores = self._scores(matched, moved, allowed)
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
        query = parsed(spread, self.parts.analyser, self.postings, lambda _: True)
        asked = [unit_rows(self.vectors(rows, n).sum(axis=0)) for n in range(len(self.encoders))]
        matched = self.postings.bm25(query.terms, query.weights)
        scores = self._scores(matched, asked, allowed)
        return self._hits(self._best_rows(scores, count, 1), scores, query, matched, asked[0])

    def passage(self, row: int) -> Passage:
        part, own = self._place(row)
        start, text, *_ = part.passages.piece(own)
        name = part.passages.ids.value(part.passages.records[own])
        return Passage(
            int(self._numbers[self.postings.records[row]]), name, start, start + len(text), text
        )

    def vectors(self, rows: np.ndarray, encoder: int = 0) -> np.ndarray:
        found = np.empty((len(rows), self.encoders[encoder].dim), dtype=np.float32)
        for (part, _), first in zip(self.parts.held, self.postings.first_rows, strict=False):
            own = (first <= rows) & (rows < first + len(part.passages))
            found[own] = part.vectors[encoder].rows(rows[own] - first)
        return found

    def _scores(self, matched: Matched, asked: list[np.ndarray], allowed: np.ndarray) -> np.ndarray:
        """For every passage, with minus infinity for those that are not allowed."""
        tuning, firsts, layout = self.tuning, self.postings.first_rows, self.postings.layout

        def in_context(scores: np.ndarray, of_records: np.ndarray) -> np.ndarray:
            """As shares of the largest, which puts cosines and BM25 on one scale."""
            # A query's words may be spread over a record, and a passage may not name its subject.
            layout.blend(scores, of_records, tuning.record_weight)
            scores *= allowed
            return scores / (max(scores.max(), -scores.min()) or 1)

        of_second = tuning.encoder_share if len(self.encoders) > 1 else 0
        of_model = (1 - of_second) * tuning.vector_weight
        scores = in_context(matched.of_passages.copy(), matched.of_split_records)
        scores *= 1 - of_second - of_model
        for encoder, (weight, vector) in enumerate(zip((of_model, of_second), asked, strict=False)):
            products, of_records = [], []
            for (part, _), first, end in zip(self.parts.held, firsts, firsts[1:], strict=False):
                products.append(part.vectors[encoder].products(vector, allowed[first:end]))
                of_records.append(
                    part.passages.layout.sums(products[-1] * part.vectors[encoder].shares)
                )
            scores += weight * in_context(np.concatenate(products), np.concatenate(of_records))
        return np.where(allowed, scores, np.float32("-inf"))

    def _feedback(self, scores: np.ndarray) -> list[np.ndarray]:
        """The mean of the best passages' vectors, in which a clear winner counts nearly alone."""
        rows = _best(scores, self.tuning.feedback_passages)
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
            part, own = self._place(row)
            if wanted in f" {' '.join(split_words(part.passages.texts.text(own)))} ":
                yield row

    def _best_rows(self, scores: np.ndarray, count: int, per_record: int) -> np.ndarray:
        layout = self.postings.layout
        records = map(layout.rows, _best(layout.maxima(scores), count))
        rows = np.hstack([own.start + _best(scores[own], per_record) for own in records])
        return rows[np.argsort(-scores[rows], kind="stable")[:count]]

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
            (part, own), (record, name, *rest) = self._place(row), self.passage(row)
            hit = Hit._make((record, name, float(scores[row]), *rest))
            headings, hit._pages = part.passages.places.value(own) or ((), ())
            hit.metadata = part.passages.metadata.value(part.passages.records[own]) or {}
            hit.match, hit.headings, hit.respelt, hit._find = (
                match,
                tuple(headings),
                query.respelt,
                find,
            )
            hits.append(hit)
        return hits

    def _place(self, row: int) -> tuple[Part, int]:
        number = int(self.postings.first_rows.searchsorted(row, "right")) - 1
        return self.parts.held[number].part, row - int(self.postings.first_rows[number])

    def _knows(self, word: str) -> bool:
        return bool((self._vocabulary.bags([word]).ids >= 0).all())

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


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest that are finite, best first. The earlier wins a tie."""
    if len(scores) == 1:  # as for most records' passages
        return np.flatnonzero(np.isfinite(scores))
    # A sample's best are a floor that few pass, which spares the selection most of its work.
    sample = np.sort(scores[:: len(scores) // (100 * count) + 1])
    floor = sample[-count] if count <= len(sample) else -np.inf
    places = np.flatnonzero(scores >= max(floor, np.finfo(np.float32).min))
    if len(places) > count:
        places = places[scores[places] >= np.partition(scores[places], -count)[-count]]
    return places[np.argsort(-scores[places], kind="stable")[:count]]
