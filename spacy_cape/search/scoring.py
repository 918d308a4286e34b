"""Passages' scores for a query, and which passages of a large index are worth scoring."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import isqrt

import numpy as np

from .._kernels.passage_vectors import PassageVectors
from .._kernels.selecting import best_places
from .._util.arrays import distinct
from .parts import Parts
from .postings import AllPostings, Shortlist, Weighed
from .vectors import SKETCHED_DIM

Rough = tuple[np.ndarray, float]  # every passage's keyword score, and the highest
_CANDIDATES, _CANDIDATES_A_HIT = 100, 10
_POOLED_A_CANDIDATE, _POOLED_IF_LOOSE = 3, 30  # They rise with the root of a large size.
_ANCHORED = 0.1  # of the best keyword score, which each hit has unless the query is loose
_USUAL_BEST_COSINE = 0.6


@dataclass(eq=False)
class Ranking:
    """One query's work so far."""

    terms: Weighed
    vectors: list[np.ndarray]  # for each encoder
    needed: list[np.ndarray] = field(default_factory=list)  # rows that must be scored
    is_exact: bool = False
    among: Shortlist = field(init=False)
    by_keywords: np.ndarray = field(init=False)  # of those
    scores: np.ndarray = field(init=False)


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

    def scores(self, ranking: Ranking) -> np.ndarray:
        (rows, record_rows), scores = ranking.among, (1 - sum(self._weights)) * ranking.by_keywords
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
        self, rankings: Sequence[Ranking], allowed: np.ndarray, pooled: int, count: int
    ) -> Iterator[np.ndarray]:
        """For each query, its pool's best rows by the whole vectors and the rough keywords."""
        rough = [self._postings.rough_bm25(ranking.terms) for ranking in rankings]
        pools = self._pools(rankings, rough, allowed, pooled)
        for ranking, (by_keywords, highest), rows in zip(rankings, rough, pools, strict=True):
            scores = by_keywords[rows] * ((1 - sum(self._weights)) / (highest or 1))
            for number, vector in enumerate(ranking.vectors):
                products = self.vectors[number].products(vector, rows)
                scores += products * (self._weights[number] / (np.abs(products).max() or 1))
            yield rows[best_places(scores, count)]

    def _pools(
        self, rankings: Sequence[Ranking], rough: Sequence[Rough], allowed: np.ndarray, count: int
    ) -> Iterator[np.ndarray]:
        """For each query, the best rows by each encoder's sketch and the rough keywords."""
        found, of_keywords = [], max(1 - sum(self._weights), 1e-6)
        for number, vectors in enumerate(self.vectors):
            queries = np.array([ranking.vectors[number] for ranking in rankings], np.float32)
            for query, (_, highest) in zip(queries, rough, strict=True):  # onto the keywords' scale
                best = _USUAL_BEST_COSINE * (query @ query) ** 0.5 or 1
                query *= (highest or 1) * sum(self._weights) / of_keywords / best
            sketches, bonuses = [own.sketch for own in self._parts[number]], [s for s, _ in rough]
            queries = queries[:, :SKETCHED_DIM].copy()
            found.append(vectors.likeliest(sketches, queries, bonuses, allowed.view("u1"), count))
        return (distinct(np.concatenate(own)) for own in zip(*found, strict=True))


@dataclass(frozen=True)
class Rounds:
    """Scores some queries, and again once their vectors have moved. They share their scans."""

    scorer: Scorer
    postings: AllPostings
    allowed: np.ndarray
    hits: int
    most_whole: int

    def first(self, rankings: Sequence[Ranking]) -> None:
        self._shortlist(rankings, _POOLED_A_CANDIDATE)
        self.again(rankings)

    def again(self, rankings: Sequence[Ranking]) -> None:
        for own in rankings:
            own.scores = self.scorer.scores(own)
        # The sketch alone is a poor guide, and feedback leads far where keywords do not hold it.
        loose = [own for own in rankings if not (own.is_exact or self._is_anchored(own))]
        self._shortlist(loose, _POOLED_IF_LOOSE)
        for own in loose:
            own.scores = self.scorer.scores(own)

    def _is_anchored(self, ranking: Ranking) -> bool:
        return bool(ranking.by_keywords[best_places(ranking.scores, self.hits)].min() >= _ANCHORED)

    def _shortlist(self, rankings: Sequence[Ranking], pooled: int) -> None:
        if not rankings:
            return
        postings, count = self.postings, max(_CANDIDATES, _CANDIDATES_A_HIT * self.hits)
        for own in rankings:
            own.is_exact |= self._size <= max(self.most_whole, count)
        if drawn := [own for own in rankings if not own.is_exact]:
            size = pooled * max(count, isqrt(self._size // 10))
            found = self.scorer.candidates(drawn, self.allowed, size, count)
            for own, rows in zip(drawn, found, strict=True):
                own.needed.append(rows)
                needed = np.concatenate(own.needed)
                whole = postings.record_rows.whole(needed[self.allowed[needed]])
                own.among = postings.shortlist(whole)
                # A few long records may have all the candidates.
                own.is_exact = own.among.record_rows.record_count < 2 * self.hits
        for own in rankings:
            own.among = self._everything if own.is_exact else own.among
            own.by_keywords = self.scorer.by_keywords(own)

    @cached_property
    def _size(self) -> int:
        return int(np.count_nonzero(self.allowed))

    @cached_property
    def _everything(self) -> Shortlist:
        return self.postings.shortlist(np.flatnonzero(self.allowed))
