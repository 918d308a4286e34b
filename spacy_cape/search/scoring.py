"""Passages' scores for a query, and which passages of a large index are worth scoring."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .._kernels.passage_vectors import PassageVectors
from .._kernels.selecting import best_places
from .parts import Parts
from .postings import AllPostings, Shortlist, Weighed

Rough = tuple[np.ndarray, float]  # every passage's keyword score, and the highest
_CANDIDATES, _CANDIDATES_A_HIT = 200, 10
_MOST_SCANNED_ONCE = 200_000  # Among more, feedback leads too far from the first candidates.
_USUAL_BEST_COSINE = 0.6


@dataclass(eq=False)
class Ranking:
    """One query's work so far."""

    terms: Weighed
    vectors: list[np.ndarray]  # for each encoder
    needed: list[np.ndarray] = field(default_factory=list)  # rows that must be scored
    is_exact: bool = False
    among: Shortlist = field(init=False)
    scores: np.ndarray = field(init=False)  # of those


class Scorer:
    def __init__(self, parts: Parts, postings: AllPostings) -> None:
        self._tuning, self._postings = parts.analyser.tuning, postings
        self._parts = list(zip(*(part.vectors for part in parts), strict=True))  # by encoder
        self.vectors = [PassageVectors(list(own)) for own in self._parts]
        self._shares = [np.concatenate([v.shares for v in own]) for own in self._parts]
        of_second = self._tuning.encoder_share if len(self.vectors) > 1 else 0
        self._weights = (1 - of_second) * self._tuning.vector_weight, of_second

    def fed_back(self, ranking: Ranking) -> list[np.ndarray]:
        """Its vectors, moved towards the best passages'. A clear winner counts nearly alone."""
        tuning, scores = self._tuning, ranking.scores
        places = best_places(scores, tuning.feedback_passages)
        weights = np.exp((scores[places] - scores[places[0]]) / tuning.feedback_temperature)
        weights *= tuning.feedback_weight / weights.sum()
        rows, pairs = ranking.among.rows[places], zip(ranking.vectors, self.vectors, strict=True)
        return [asked + weights @ vectors.rows(rows) for asked, vectors in pairs]

    def scores(self, ranking: Ranking, by_keywords: np.ndarray) -> np.ndarray:
        (rows, record_rows), scores = ranking.among, (1 - sum(self._weights)) * by_keywords
        for number, vector in enumerate(ranking.vectors):
            products = self.vectors[number].products(vector, rows)
            of_records = record_rows.sums(products * self._shares[number][rows])
            scores += self._weights[number] * self._in_context(products, of_records, ranking.among)
        return scores

    def by_keywords(self, ranking: Ranking) -> np.ndarray:
        return self._in_context(*self._postings.bm25(ranking.terms, ranking.among), ranking.among)

    def _in_context(
        self, scores: np.ndarray, of_records: np.ndarray, among: Shortlist
    ) -> np.ndarray:
        """As shares of the largest, which puts cosines and BM25 on one scale."""
        # A query's words may be spread over a record, and a passage may not name its subject.
        scores = among.record_rows.blended(scores, of_records, self._tuning.record_weight)
        scores /= np.abs(scores).max() or 1
        return scores

    def candidates(
        self, rankings: Sequence[Ranking], rough: Sequence[Rough], allowed: np.ndarray, count: int
    ) -> list[list[np.ndarray]]:
        """For each query and encoder, the best rows by the sketch and the rough keywords."""
        found, of_keywords = [], max(1 - sum(self._weights), 1e-6)
        for number, vectors in enumerate(self.vectors):
            queries = np.array([ranking.vectors[number] for ranking in rankings], np.float32)
            for query, (_, highest) in zip(queries, rough, strict=True):  # onto the keywords' scale
                best = _USUAL_BEST_COSINE * (query @ query) ** 0.5 or 1
                query *= (highest or 1) * sum(self._weights) / of_keywords / best
            sketches, bonuses = [own.sketch for own in self._parts[number]], [s for s, _ in rough]
            found.append(vectors.likeliest(sketches, queries, bonuses, allowed.view("u1"), count))
        return list(map(list, zip(*found, strict=True)))


@dataclass(eq=False)
class Rounds:
    """Scores some queries, and again once their vectors have moved. They share their scans."""

    scorer: Scorer
    postings: AllPostings
    allowed: np.ndarray
    hits: int
    most_whole: int
    _rough: dict[Ranking, Rough] = field(default_factory=dict)
    _by_keywords: dict[Ranking, np.ndarray] = field(default_factory=dict)

    def score(self, rankings: Sequence[Ranking]) -> None:
        count = max(_CANDIDATES, _CANDIDATES_A_HIT * self.hits)
        is_small = self._size <= max(self.most_whole, count)
        due = (own for own in rankings if own not in self._rough or self._size > _MOST_SCANNED_ONCE)
        if sketched := [own for own in due if not (is_small or own.is_exact)]:
            self._shortlist(sketched, count)
        for own in rankings:
            if is_small or own.is_exact:
                own.among = self._everything
            if own not in self._by_keywords:
                self._by_keywords[own] = self.scorer.by_keywords(own)
            own.scores = self.scorer.scores(own, self._by_keywords[own])

    def _shortlist(self, rankings: Sequence[Ranking], count: int) -> None:
        for own in rankings:
            if own not in self._rough:
                self._rough[own] = self.postings.rough_bm25(own.terms)
        rough = [self._rough[own] for own in rankings]
        found = self.scorer.candidates(rankings, rough, self.allowed, count)
        for own, rows in zip(rankings, found, strict=True):
            own.needed += rows
            needed = np.concatenate(own.needed)
            whole = self.postings.record_rows.whole(needed[self.allowed[needed]])
            own.among = self.postings.shortlist(whole)
            own.is_exact = own.among.record_rows.record_count < 2 * self.hits  # A few long ones.
            self._by_keywords.pop(own, None)

    @cached_property
    def _size(self) -> int:
        return int(np.count_nonzero(self.allowed))

    @cached_property
    def _everything(self) -> Shortlist:
        return self.postings.shortlist(np.flatnonzero(self.allowed))
