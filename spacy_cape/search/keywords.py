"""An inverted index, and BM25 over it.

Each word and each name has one list of the passages that use it. A term, such as a stem, stands
for several lists, which are merged when a query asks for it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from .._kernels.scoring import Postings
from .._util.arrays import check_array, check_below, check_offsets
from ..text.vocabulary import Bags, count_words, running_total
from .identifiers import names_in
from .layout import Layout
from .terms import Analyser, Term, keys_of
from .tuning import SearchTuning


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
        import scipy.sparse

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
        held = np.zeros(len(self.lengths), dtype=bool)
        for one in lists:
            held[self.rows[self.list_offsets[one] : self.list_offsets[one + 1]]] = True
        return np.flatnonzero(held)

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
    def __init__(self, keywords: Keywords, layout: Layout, tuning: SearchTuning) -> None:
        lengths, words = keywords.lengths, max(keywords.lengths.sum(), 1)
        self._postings = Postings(
            keywords.list_offsets,
            keywords.rows,
            keywords.counts,
            layout.owners,
            _length_norms(lengths, words / len(lengths), tuning),
            _length_norms(layout.sums(lengths), words / layout.record_count, tuning),
        )

    def scores(self, terms: Bags, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the passages, and of the split records as wholes. Rarity is among passages."""
        return self._postings.bm25(*terms, weights)


def _length_norms(lengths: np.ndarray, mean: float, tuning: SearchTuning) -> np.ndarray:
    """The counts at which a term gives each text half of all that it can."""
    return (tuning.k1 * (1 - tuning.b + tuning.b * lengths / mean)).astype(np.float32)


def _count_names(texts: Sequence[str]) -> tuple[list[str], Bags]:
    numbers: dict[str, int] = {}
    found = [[numbers.setdefault(n, len(numbers)) for n in sorted(names_in(t))] for t in texts]
    ids = np.fromiter(chain.from_iterable(found), np.int32)
    return list(numbers), Bags(ids, running_total([len(names) for names in found]))
