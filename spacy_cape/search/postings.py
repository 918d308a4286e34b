"""The keywords of all parts as one: which passages have a term, and BM25."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, chain
from math import log1p
from typing import NamedTuple

import numpy as np

from .._kernels.postings import Postings
from .._util.arrays import distinct
from ..text.vocabulary import running_total
from .parts import Parts
from .record_rows import RecordRows
from .terms import Term, keys_of

Found = bytes  # a term's lists in all the parts, so it is empty if no passage has the term
_SKIPPED_SHARE = 0.1  # of the highest score that a passage could have
_COUNTED_TERMS = 4096


class Weighed(NamedTuple):
    """A query's terms. Rarity is among all passages, whatever a filter leaves."""

    holders: dict[Found, int]  # how many passages have each
    weights: np.ndarray  # with the idf


class Shortlist(NamedTuple):
    """The passages that are scored, which make up whole records."""

    rows: np.ndarray
    record_rows: RecordRows

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Of those of these rows that are on it."""
        places = self.rows.searchsorted(rows).clip(max=len(self.rows) - 1)
        return places[self.rows[places] == rows]


class AllPostings:
    """Rows are numbered through all parts."""

    def __init__(self, parts: Parts) -> None:
        self._tuning, self._keywords = parts.analyser.tuning, [part.keywords for part in parts]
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
        self._kernel = Postings(self._keywords)
        self.count_holders = lru_cache(_COUNTED_TERMS)(self._kernel.count_holders)

    def shortlist(self, rows: np.ndarray) -> Shortlist:
        """`rows` are in order."""
        own = self.record_rows if len(rows) == self.size else RecordRows(self.records[rows])
        return Shortlist(rows.astype(np.int32), own)

    def find(self, terms: Iterable[Term]) -> list[Found]:
        return self._kernel.find(keys_of(terms)) if (terms := list(terms)) else []

    def holders(self, *terms: Term) -> np.ndarray:
        """The rows of the passages that have any of these, in order."""
        places = np.frombuffer(b"".join(self.find(terms)), np.int32).reshape(-1, 2).tolist()
        lists = [self._keywords[part].rows_in(own) + self.first_rows[part] for part, own in places]
        rows = np.concatenate([np.zeros(0, np.int32), *lists])
        return rows if (rows[1:] > rows[:-1]).all() else distinct(rows)

    def have(self, words: Sequence[Sequence[Found]], rows: np.ndarray) -> np.ndarray:
        """For each word and each of a few passages, whether that has any of the word's terms."""
        return self._kernel.have(list(map(b"".join, words)), rows)

    def weighed(self, terms: Sequence[Found], weights: Sequence[float]) -> Weighed:
        merged: dict[Found, float] = defaultdict(float)  # Terms with the same lists become one.
        for found, weight in zip(terms, weights, strict=True):
            merged[found] += weight
        holders = {found: self.count_holders(found) for found in merged}
        weights = [
            merged[found] * log1p((self.size - using + 0.5) / (using + 0.5)) if using else 0
            for found, using in holders.items()
        ]
        return Weighed(holders, np.array(weights, np.float32))

    def bm25(self, terms: Weighed, among: Shortlist) -> tuple[np.ndarray, np.ndarray]:
        """The scores of its passages, and of its split records."""
        rows, record_rows = among
        lengths = record_rows.sums(self._lengths[rows])
        of_records = self._normalised(lengths, self.record_rows.record_count)
        norms = self._norms[rows], record_rows.owners, of_records
        return self._kernel.bm25(list(terms.holders), terms.weights, rows, *norms)

    def rough_bm25(self, terms: Weighed) -> tuple[np.ndarray, float]:
        """Every passage's score, and the highest. Common terms that can add little are skipped."""
        lightest = terms.weights.argsort()
        kept = lightest[terms.weights[lightest].cumsum() > _SKIPPED_SHARE * terms.weights.sum()]
        every = list(terms.holders)
        return self._kernel.rough_bm25([every[n] for n in kept], terms.weights[kept], self._norms)

    @cached_property
    def words(self) -> int:
        """How many there are in all passages, or 1 for none."""
        return max(int(self._lengths.sum()), 1)

    @cached_property
    def letters(self) -> frozenset[str]:
        return frozenset(chain(*(keywords.letters for keywords in self._keywords)))

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.concatenate([keywords.lengths for keywords in self._keywords])

    @cached_property
    def _norms(self) -> np.ndarray:
        return self._normalised(self._lengths, self.size)

    def _normalised(self, lengths: np.ndarray, texts: int) -> np.ndarray:
        """The counts at which a term gives each text half of all that it can."""
        tuning = self._tuning
        return (tuning.k1 * (1 - tuning.b + tuning.b * texts / self.words * lengths)).astype("f4")
