"""The keywords of all parts as one: which passages have a term, and BM25."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from .._kernels.scoring import Postings
from ..text.vocabulary import running_total
from .inverted_index import Lists
from .parts import Parts
from .record_rows import RecordRows
from .terms import Term, keys_of

Found = tuple[Lists, ...]  # a term's lists in each part


class Matched(NamedTuple):
    """A query's BM25 scores. Rarity is among all passages, whatever a filter leaves."""

    of_passages: np.ndarray
    of_split_records: np.ndarray
    holders: dict[Found, int]  # how many passages have each term


class AllPostings:
    """Rows are numbered through all parts."""

    def __init__(self, parts: Parts) -> None:
        self._parts, self._keywords = parts, [part.keywords for part in parts]
        passages = [part.passages for part in parts]
        self.first_rows = list(accumulate(map(len, passages), initial=0))
        firsts = running_total([len(own.keys) for own in passages])
        self.records = np.concatenate(
            [p.records + n for p, n in zip(passages, firsts, strict=False)]
        )
        self.record_rows = (
            passages[0].record_rows if len(passages) == 1 else RecordRows(self.records)
        )
        self.size = len(self.records)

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
        return lists[0] if len(lists) == 1 else np.unique(np.hstack([self.records[:0], *lists]))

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

        lists = [_flattened([found[n] for found in merged]) for n in range(len(self._kernels))]
        (first, *later), (of_first, *of_later) = self._kernels, lists
        # The first part counts its holders as it scores, so an index of one is gone through once.
        using = [kernel.holders(*own) for kernel, own in zip(later, of_later, strict=True)]
        every = [first.bm25(*of_first, summed, sum(using, np.zeros(len(merged), int)), self.size)]
        everywhere = every[0][2]
        for kernel, own, here in zip(later, of_later, using, strict=True):
            every.append(kernel.bm25(*own, summed, everywhere - here, self.size))
        scores = (np.concatenate([own[kind] for own in every]) for kind in (0, 1))
        holders = dict(zip(merged, everywhere.tolist(), strict=True))
        return Matched(next(scores), next(scores), holders)

    @cached_property
    def words(self) -> int:
        """How many there are in all passages, or 1 for none."""
        return max(sum(int(keywords.lengths.sum()) for keywords in self._keywords), 1)

    @cached_property
    def letters(self) -> frozenset[str]:
        return frozenset(chain(*(keywords.letters for keywords in self._keywords)))

    @cached_property
    def _kernels(self) -> list[Postings]:
        tuning = self._parts.analyser.tuning

        def norms(lengths: np.ndarray, texts: int) -> np.ndarray:
            """The counts at which a term gives each text half of all that it can."""
            slope = tuning.b * texts / self.words
            return (tuning.k1 * (1 - tuning.b + slope * lengths)).astype("f4")

        return [
            Postings(
                keywords.list_offsets,
                keywords.rows,
                keywords.counts,
                record_rows.owners,
                norms(keywords.lengths, self.size),
                norms(record_rows.sums(keywords.lengths), self.record_rows.record_count),
            )
            for keywords, record_rows in ((p.keywords, p.passages.record_rows) for p in self._parts)
        ]


def _flattened(terms: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """All the terms' lists in a row, and where each term's begin."""
    offsets = np.fromiter(accumulate(map(len, terms), initial=0), np.int64)
    return np.fromiter(chain(*terms), np.int32), offsets
