"""The keywords of all parts as one: which passages have a term, and BM25."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from .._kernels.scoring import Postings
from ..text.vocabulary import running_total
from .keywords import Lists
from .layout import Layout
from .parts import Parts
from .terms import Term, keys_of

Found = tuple[Lists, ...]  # a term's lists in each part


class Matched(NamedTuple):
    """A query's BM25 scores. Rarity is among all passages, whatever a filter leaves."""

    of_passages: np.ndarray
    of_split_records: np.ndarray
    holders: dict[Found, int]  # how many passages have each term


class AllPostings:
    """Rows are numbered through all parts, those of removed passages included."""

    def __init__(self, parts: Parts) -> None:
        self._parts, self._keywords = parts, [part.keywords for part, _ in parts.held]
        passages = [part.passages for part, _ in parts.held]
        self.first_rows = list(accumulate(map(len, passages), initial=0))
        firsts = running_total([len(own.keys) for own in passages])
        self.records = np.concatenate(
            [p.records + n for p, n in zip(passages, firsts, strict=False)]
        )
        self.alive = np.concatenate([held.rows for held in parts.held])
        self.layout = passages[0].layout if len(passages) == 1 else Layout(self.records)
        self.size = int(self.alive.sum())

    def find(self, terms: Iterable[Term]) -> list[Found]:
        keys = keys_of(terms)
        return list(zip(*(keywords.lists_of(keys) for keywords in self._keywords), strict=True))

    def holders(self, *terms: Term) -> np.ndarray:
        """The rows of the passages that have any of these."""
        return self.rows_in(self.find(terms))

    def rows_in(self, terms: Iterable[Found]) -> np.ndarray:
        lists = [
            rows + first
            for found in terms
            for keywords, own, first in zip(self._keywords, found, self.first_rows, strict=False)
            for rows in keywords.rows_in(own)
        ]
        rows = lists[0] if len(lists) == 1 else np.unique(np.hstack([self.records[:0], *lists]))
        return rows[self.alive[rows]]

    def is_used(self, found: Found) -> bool:
        """As `rows_in` would say, without going through a long list."""
        lists = zip(self._keywords, found, self.first_rows, strict=False)
        rows = ((own, first) for keywords, some, first in lists for own in keywords.rows_in(some))
        return any(
            self.alive[own[0] + first] or self.alive[own + first].any() for own, first in rows
        )

    def have(self, words: Sequence[Sequence[Found]], rows: np.ndarray) -> np.ndarray:
        """For each word and each of a few passages, whether that has any of the word's terms."""
        had = np.zeros((len(words), len(rows)), dtype=bool)
        for part, kernel in enumerate(self._kernels):
            lists = [[one for found in terms for one in found[part]] for terms in words]
            had |= kernel.have(*_flattened(lists), rows - self.first_rows[part])
        return had

    def bm25(self, terms: Sequence[Found], weights: Sequence[float]) -> Matched:
        merged: dict[Found, float] = defaultdict(float)  # Terms with the same lists become one.
        for found, weight in zip(terms, weights, strict=True):
            merged[found] += weight
        summed = np.array([*merged.values()], dtype=np.float32)

        def scored(part: int, elsewhere: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            lists = _flattened([found[part] for found in merged])
            return self._kernels[part].bm25(*lists, summed, elsewhere, self.size)

        # The small parts are gone through twice, so that the first and largest is only once.
        none, later = np.zeros(len(merged), np.int64), range(1, len(self._keywords))
        using = [scored(part, none)[2] for part in later]
        first = scored(0, sum(using, none))
        every = [first, *(scored(n, first[2] - own) for n, own in zip(later, using, strict=True))]
        scores = (np.concatenate([own[kind] for own in every]) for kind in (0, 1))
        holders = dict(zip(merged, first[2].tolist(), strict=True))
        return Matched(next(scores), next(scores), holders)

    @cached_property
    def words(self) -> int:
        """How many there are in all passages, or 1 for none."""
        held = self._parts.held
        return max(sum(int(own.part.keywords.lengths[own.rows].sum()) for own in held), 1)

    @cached_property
    def letters(self) -> frozenset[str]:
        return frozenset(chain(*(keywords.letters for keywords in self._keywords)))

    @cached_property
    def _kernels(self) -> list[Postings]:
        tuning, held = self._parts.analyser.tuning, self._parts.held
        records = np.count_nonzero(np.diff(self.records[self.alive], prepend=-1))

        def norms(lengths: np.ndarray, texts: int) -> np.ndarray:
            """The counts at which a term gives each text half of all that it can."""
            slope = tuning.b * texts / self.words
            return (tuning.k1 * (1 - tuning.b + slope * lengths)).astype("f4")

        return [
            Postings(
                keywords.list_offsets,
                keywords.rows,
                keywords.counts,
                layout.owners,
                np.where(own.rows, norms(keywords.lengths, self.size), np.float32("inf")),
                norms(layout.sums(keywords.lengths), int(records)),
            )
            for own in held
            for keywords, layout in [(own.part.keywords, own.part.passages.layout)]
        ]


def _flattened(terms: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """All the terms' lists in a row, and where each term's begin."""
    offsets = np.fromiter(accumulate(map(len, terms), initial=0), np.int64)
    return np.fromiter(chain(*terms), np.int32), offsets
