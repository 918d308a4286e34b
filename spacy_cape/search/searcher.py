"""Ranking: vectors and keywords together, a round of feedback, and exact matches first."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice, pairwise
from typing import cast

import numpy as np

from .._kernels.scoring import best_places
from .._util.vectors import unit_rows
from ..errors import check_between, check_count
from ..text.conventions import Conventions
from ..text.markdown import without_marks
from ..text.vectors import AdaptedVectors, TextVectors, WordVectors, polyglot
from ..text.vocabulary import Vocabulary
from ..text.words import split_words
from .filters import MetadataFields
from .highlights import Highlighter
from .matching import matches, with_counts
from .metadata import Filter
from .parts import Part, Parts
from .passages import Passages
from .postings import AllPostings, Matched
from .query import Query, parsed
from .records import Chunk
from .results import Hit, Passage, Span, snippet_focus
from .senses import WantedSense
from .terms import Term
from .tuning import SearchTuning

_LIKE_WORDS = 300  # of a record, that stand for it as a query
_MOST_TAGGED = 1000  # of the best passages that have a word whose sense is asked for
_SURENESS = 0.5  # the weight of that sense's probability
_MOST = {"vector_weight": 1, "encoder_share": 1, "words_learnt": np.inf, "usual_count": np.inf}


@dataclass(frozen=True, eq=False)
class Searcher:
    encoders: Sequence[TextVectors]
    parts: Parts

    def __post_init__(self) -> None:
        for name, value in self.tuning._asdict().items():
            check_between(name, value, 0, _MOST.get(name, 1000))
        check_count("feedback_passages", self.tuning.feedback_passages)
        for part in self.parts:
            if [v.codes.shape[1] for v in part.vectors] != [e.dim for e in self.encoders]:
                raise ValueError("its vectors do not fit its model")

    @property
    def tuning(self) -> SearchTuning:
        return self.parts.analyser.tuning

    @cached_property
    def postings(self) -> AllPostings:
        return AllPostings(self.parts)

    def allowed(self, where: Filter | None, conventions: Conventions) -> np.ndarray:
        """Whether each passage's record meets the conditions."""
        if where is None or where == {}:
            return np.ones(self.postings.size, dtype=bool)
        return self.fields.meeting(where, conventions)[self.postings.records]

    @cached_property
    def fields(self) -> MetadataFields:
        return MetadataFields([own for part in self.parts for own in part.passages.parsed_metadata])

    def changed(self, removed: np.ndarray, added: Iterable[Part]) -> "Searcher":
        """The model forgets the words that only the removed records used."""
        gone = (chunk.text for entry in self.parts.entries(removed) for chunk in entry.chunks)
        words = {word for text in gone for word in self._vocabulary.split(text)}
        return Searcher(self.encoders, self.parts.changed(removed, added)).forgetting(words)

    def forgetting(self, words: Collection[str] | None = None) -> "Searcher":
        """Those of these, or of all, that the model learnt from the records and none still has."""
        model = cast(AdaptedVectors, self.encoders[0])
        own = model.own_words if words is None else [w for w in words if w in model.own_words]
        unused = [
            word
            for word in own
            if not all(map(any, self.postings.find(Term("word", w) for w in split_words(word))))
        ]
        if not unused:
            return self
        tuning, model = with_counts(self.tuning, model.vocabulary), model.without(unused)
        analyser = replace(self.parts.analyser, tuning=tuning, model=polyglot(model))
        return Searcher([model, *self.encoders[1:]], Parts(self.parts.parts, analyser))

    def search(
        self,
        text: str,
        count: int,
        allowed: np.ndarray,
        per_record: int,
        senses: Sequence[WantedSense] = (),
    ) -> list[Hit]:
        if not split_words(text) or not allowed.any():
            return []
        query = self._parsed(text, self._unknown)
        # A sentence encoder reads capitals and punctuation, so it gets the query as it was typed.
        typed = query.text if query.respelt or query.unwanted else text
        asked = list(map(_query_vector, self.encoders, (query.text, typed)))
        matched = self.postings.bm25(query.terms, query.weights)
        by_keywords = self._in_context(matched.of_passages, matched.of_split_records, allowed)
        first = self._scores(by_keywords, asked, allowed)
        if senses:  # Before the feedback, so that it comes from the meaning that was asked for.
            meant = np.sum([self._sense_chances(own, query, first) for own in senses], axis=0)
            first += meant
        moved = [
            a + self.tuning.feedback_weight * f
            for a, f in zip(asked, self._feedback(first), strict=True)
        ]
        scores = self._scores(by_keywords, moved, allowed)
        if senses:
            # Within the range that scores have, so that the tiers stay apart.
            scores += _SURENESS * (meant.clip(-1, 1) - scores.clip(-1, 1))
            scores += self.tuning.identifier_bonus * np.sign(meant)
        self._put_in_tiers(scores, query, count * per_record)
        return self._hits(
            self._best_rows(scores, count, per_record), scores, query, matched, asked[0]
        )

    def similar(self, key: int, count: int, allowed: np.ndarray) -> list[Hit]:
        marks = self.parts.keys[self.postings.records] == key
        rows, allowed = np.flatnonzero(marks), allowed & ~marks
        if not len(rows) or not allowed.any():
            return []
        words = [word for row in rows.tolist() for word in split_words(self.passage(row).text)]
        spread = " ".join(words[:: len(words) // _LIKE_WORDS + 1])
        query = self._parsed(spread, lambda *_: [])
        asked = [unit_rows(self.vectors(rows, n).sum(axis=0)) for n in range(len(self.encoders))]
        matched = self.postings.bm25(query.terms, query.weights)
        by_keywords = self._in_context(matched.of_passages, matched.of_split_records, allowed)
        scores = self._scores(by_keywords, asked, allowed)
        return self._hits(self._best_rows(scores, count, 1), scores, query, matched, asked[0])

    def passage(self, row: int) -> Passage:
        return self._passage(row, *self._place(row))

    def vectors(self, rows: np.ndarray, encoder: int = 0) -> np.ndarray:
        if len(self.parts.parts) == 1:
            return self.parts.parts[0].vectors[encoder].rows(rows)
        found = np.empty((len(rows), self.encoders[encoder].dim), dtype=np.float32)
        for part, first in zip(self.parts, self.postings.first_rows, strict=False):
            own = (first <= rows) & (rows < first + len(part.passages))
            found[own] = part.vectors[encoder].rows(rows[own] - first)
        return found

    def _parsed(self, text: str, unknown: Callable[[str, list[str]], list[str]]) -> Query:
        analyser = self.parts.analyser.for_text(text)
        is_abroad = bool(self._languages - {analyser.lang})
        return parsed(text, analyser, self.postings, partial(unknown, analyser.lang), is_abroad)

    @cached_property
    def _languages(self) -> set[str]:
        """Those that some passage is in."""
        codes = model.readable if (model := self.parts.analyser.model) else []
        found = self.postings.find(Term("language", code) for code in codes)
        return {code for code, lists in zip(codes, found, strict=True) if any(lists)}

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
            for part, first, end in zip(self.parts, firsts, firsts[1:], strict=False):
                vectors = part.vectors[encoder]
                products.append(vectors.products(vector, allowed[first:end]))
                of_records.append(part.passages.record_rows.sums(products[-1] * vectors.shares))
            joined = np.concatenate(products), np.concatenate(of_records)
            scores += weight * self._in_context(*joined, allowed)
        scores[~allowed] = -np.inf
        return scores

    def _in_context(
        self, scores: np.ndarray, of_records: np.ndarray, allowed: np.ndarray
    ) -> np.ndarray:
        """As shares of the largest, which puts cosines and BM25 on one scale."""
        # A query's words may be spread over a record, and a passage may not name its subject.
        scores = self.postings.record_rows.blended(scores, of_records, self.tuning.record_weight)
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
                rows = self.postings.holders(next(query.analyser.terms(words))[0])
            else:
                rows = np.fromiter(self._with_phrase(words, scores), np.intp)
            scores[rows] -= step * (len(query.phrases) + 1)
        # With one phrase, the best passages that have it are enough.
        enough = (
            needed if len(query.phrases) == 1 and not len(self.postings.record_rows.split) else None
        )
        for words in query.phrases:
            scores[np.fromiter(islice(self._with_phrase(words, scores), enough), np.intp)] += step

    def _sense_chances(self, wanted: WantedSense, query: Query, scores: np.ndarray) -> np.ndarray:
        """For each passage, how surely it has the sense; or -1 if it has only the word's others."""
        rows = self.postings.holders(*(own[0] for own in query.analyser.terms(wanted.forms)))
        rows = rows[best_places(scores[rows], _MOST_TAGGED)] if len(rows) else rows
        chances = np.zeros_like(scores)
        chances[rows] = wanted.chances([self.passage(row).text for row in rows.tolist()])
        return chances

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
        record_rows = self.postings.record_rows
        rows: list[int] = []
        for own in map(record_rows.rows, best_places(record_rows.maxima(scores), count).tolist()):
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
        hits, find = [], Highlighter(query.analyser, query.marked).spans
        for row, match in zip(rows.tolist(), found.tolist(), strict=True):
            passages, own = self._place(row)
            record, name, start, end, text = self._passage(row, passages, own)
            chunk = Chunk(start, text, *passages.places.value(own) or ())
            hit = Hit(
                *(record, name, scores.item(row), start, end, text, match),
                metadata=passages.metadata.value(passages.records.item(own)) or {},
                headings=tuple(map(without_marks, chunk.headings)),
                seconds=chunk.seconds,
                respelt=query.respelt,
                highlights=partial(find, text),
                page=partial(_page, chunk, find) if chunk.pages else None,
            )
            hits.append(hit)
        return hits

    def _place(self, row: int) -> tuple[Passages, int]:
        """The passages of the part that has this row, and its place among them."""
        number = bisect_right(self.postings.first_rows, row) - 1
        return self.parts.parts[number].passages, row - self.postings.first_rows[number]

    def _passage(self, row: int, passages: Passages, own: int) -> Passage:
        record = self.postings.records.item(row)
        name = passages.ids.value(passages.records.item(own))
        start, text = passages.starts.item(own), passages.texts.text(own)
        return Passage(record, name, start, start + len(text), text)

    def _unknown(self, lang: str, words: list[str]) -> list[str]:
        """A word of another language than the index's is not taken for a slip."""
        if self._languages and lang not in self._languages:
            return []
        rows, offsets = (values.tolist() for values in self._vocabulary.bags(words))
        spans = zip(words, pairwise(offsets), strict=True)
        return [word for word, (start, end) in spans if -1 in rows[start:end]]

    @property
    def _vocabulary(self) -> Vocabulary:
        return cast(WordVectors, self.encoders[0]).vocabulary


def _page(chunk: Chunk, find: Callable[[str], list[Span]]) -> int:
    first, *later = chunk.pages
    return first + bisect_right(later, snippet_focus(find(chunk.text), chunk.text))


def _query_vector(encoder: TextVectors, query: str) -> np.ndarray:
    """Some encoders have a prompt of their own for queries."""
    return unit_rows(getattr(encoder, "encode_query", encoder.encode)([query]))[0]
