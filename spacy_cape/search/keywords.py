"""An inverted index, and BM25 over it.

Each word and each name has one list of the passages that use it. A term, such as a stem, stands
for several lists, which are merged when a query asks for it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import scipy.sparse

from .._util.kernels import kernel
from ..text.vocabulary import Bags, count_words, running_total
from .arrays import check_array, check_below, check_offsets
from .identifiers import names_in
from .terms import Analyser, Term, keys_of

K1, B = 1.2, 0.75


@dataclass(frozen=True, eq=False)
class Keywords:
    keys: np.ndarray  # sorted, and repeated for each list that the term stands for
    lists: np.ndarray  # for each key
    list_offsets: np.ndarray
    rows: np.ndarray  # the passages in each list
    counts: np.ndarray  # for each of `rows`
    lengths: np.ndarray  # each passage's, in words

    @classmethod
    def of(cls, texts: Sequence[str], analyser: Analyser) -> "Keywords":
        vocabulary, words = count_words(texts)
        names, named = _count_names(texts)
        uses = scipy.sparse.hstack(
            [words.matrix(len(vocabulary)).tocsc(), named.matrix(len(names)).tocsc()], format="csc"
        )
        uses.sum_duplicates()
        by_word = keys_of(chain.from_iterable(analyser.terms(vocabulary.words)))
        keys = np.append(by_word, keys_of(Term("name", name) for name in names))
        kinds = len(by_word) // max(len(vocabulary), 1)
        repeats = np.repeat([kinds, 1], [len(vocabulary), len(names)])
        lists = np.arange(len(repeats), dtype=np.int32).repeat(repeats)
        order = np.argsort(keys, kind="stable")
        return cls(
            keys[order],
            lists[order],
            uses.indptr.astype(np.int64),
            uses.indices.astype(np.int32),
            uses.data.clip(max=np.iinfo(np.uint16).max).astype(np.uint16),
            words.lengths.astype(np.int32),
        )

    def __post_init__(self) -> None:
        check_array("terms", self.keys, np.int64, -1)
        check_array("lists", self.lists, np.int32, len(self.keys))
        check_array("postings", self.rows, np.int32, -1)
        check_array("counts", self.counts, np.uint16, len(self.rows))
        check_array("lengths", self.lengths, np.int32, -1)
        check_offsets("lists", self.list_offsets, len(self.list_offsets) - 1, len(self.rows))
        check_below("lists", self.lists, len(self.list_offsets) - 1)
        check_below("postings", self.rows, len(self.lengths))
        check_below("lengths", self.lengths, 2**31)
        if (self.keys[1:] < self.keys[:-1]).any() or not self.counts.all():
            raise ValueError("its terms are out of order, or have no uses")

    def holders(self, name: str) -> np.ndarray:
        """The rows of the passages that have this name or word, as it is written."""
        lists = chain.from_iterable(self._lists_of([Term("name", name), Term("word", name)]))
        parts = [self.rows[self.list_offsets[n] : self.list_offsets[n + 1]] for n in lists]
        return np.concatenate([self.rows[:0], *parts])

    def match(self, terms: Sequence[Term], weights: Sequence[float]) -> tuple[Bags, np.ndarray]:
        """Each term's lists, and its weight. Terms that stand for the same lists become one."""
        merged: dict[tuple[int, ...], float] = defaultdict(float)
        for lists, weight in zip(self._lists_of(terms), weights, strict=True):
            merged[lists] += weight
        ids = np.fromiter(chain.from_iterable(merged), np.int32)
        offsets = running_total([len(lists) for lists in merged])
        return Bags(ids, offsets), np.array([*merged.values()], dtype=np.float32)

    def _lists_of(self, terms: Iterable[Term]) -> list[tuple[int, ...]]:
        keys = keys_of(terms)
        spans = zip(
            self.keys.searchsorted(keys), self.keys.searchsorted(keys, "right"), strict=True
        )
        return [tuple(self.lists[start:end].tolist()) for start, end in spans]


class Bm25:
    """Scores runs of passages as one text each. `bounds` are where the runs begin and end."""

    def __init__(self, keywords: Keywords, bounds: np.ndarray) -> None:
        self._keywords = keywords
        self._owners = np.arange(len(bounds) - 1, dtype=np.int32).repeat(np.diff(bounds))
        lengths = np.bincount(self._owners, keywords.lengths)
        self._halves = (K1 * (1 - B + B * lengths / (lengths.mean() or 1))).astype(np.float32)

    def scores(self, terms: Bags, weights: np.ndarray) -> np.ndarray:
        index = self._keywords
        postings = index.list_offsets, index.rows, index.counts
        return _bm25(*terms, weights, *postings, self._owners, self._halves)


def _count_names(texts: Sequence[str]) -> tuple[list[str], Bags]:
    numbers: dict[str, int] = {}
    found = [[numbers.setdefault(n, len(numbers)) for n in sorted(names_in(t))] for t in texts]
    ids = np.fromiter(chain.from_iterable(found), np.int32)
    return list(numbers), Bags(ids, running_total([len(names) for names in found]))


@kernel
def _bm25(
    lists: np.ndarray,
    term_offsets: np.ndarray,
    weights: np.ndarray,
    list_offsets: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    owners: np.ndarray,
    halves: np.ndarray,
) -> np.ndarray:
    """`halves` are the counts at which a term gives each text half of all that it can."""
    size = len(halves)
    scores, uses = np.zeros(size, np.float32), np.zeros(size, np.float32)
    using = np.empty(size + 1, np.int32)
    for term in range(len(weights)):
        found = 0
        for one in lists[term_offsets[term] : term_offsets[term + 1]]:
            for at in range(list_offsets[one], list_offsets[one + 1]):
                text = owners[rows[at]]
                using[found] = text
                found += uses[text] == 0
                uses[text] += counts[at]
        weight = np.float32(weights[term] * np.log1p((size - found + 0.5) / (found + 0.5)))
        for text in using[:found]:
            scores[text] += weight * uses[text] / (uses[text] + halves[text])
            uses[text] = 0
    return scores
