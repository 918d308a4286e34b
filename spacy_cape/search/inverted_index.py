"""An inverted index.

Each word and each name has one list of the passages that use it. A term, such as a stem, stands
for several lists, which are merged when a query asks for it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from .._util.arrays import check_array, check_below, check_offsets
from ..corpus.analysed import Analysed
from ..text.vocabulary import Bags, running_total
from .identifiers import names_in, unjoined
from .strings import Strings
from .terms import Analyser, Term, keys_of, unaccented

Lists = tuple[int, ...]
_PROBED_WORDS = 500


@dataclass(frozen=True, eq=False)
class InvertedIndex:
    words: Strings  # of the first lists
    names: Strings  # of the others
    keys: np.ndarray  # of the terms; sorted, and repeated for each list that one stands for
    lists: np.ndarray  # for each key
    list_offsets: np.ndarray
    rows: np.ndarray  # the passages in each list
    counts: np.ndarray  # for each of `rows`
    lengths: np.ndarray  # each passage's, in words

    @classmethod
    def of(cls, texts: Analysed, analyser: Analyser) -> "InvertedIndex":
        import scipy.sparse

        vocabulary, words = texts.tokens.vocabulary, texts.tokens.bags
        names, named = _count_names(texts)
        uses = scipy.sparse.hstack(
            [words.matrix(len(vocabulary)).tocsc(), named.matrix(len(names)).tocsc()], format="csc"
        )
        uses.sum_duplicates()
        return cls(
            Strings.of(vocabulary.words),
            Strings.of(names),
            *_keyed(vocabulary.words, names, analyser),
            uses.indptr.astype(np.int64),
            uses.indices.astype(np.int32),
            uses.data.clip(max=np.iinfo(np.uint16).max).astype(np.uint16),
            words.lengths.astype(np.int32),
        )

    def __post_init__(self) -> None:
        self.words.check("words", self.words.size)
        self.names.check("names", self.names.size)
        check_array("terms", self.keys, np.int64, -1)
        check_array("lists", self.lists, np.int32, len(self.keys))
        check_array("postings", self.rows, np.int32, -1)
        check_array("counts", self.counts, np.uint16, len(self.rows))
        check_array("lengths", self.lengths, np.int32, -1)
        check_offsets("lists", self.list_offsets, self.words.size + self.names.size, len(self.rows))
        check_below("lists", self.lists, len(self.list_offsets) - 1)
        check_below("postings", self.rows, len(self.lengths))
        check_below("lengths", self.lengths, 2**31)
        if (self.keys[1:] < self.keys[:-1]).any() or not self.counts.all():
            raise ValueError("its terms are out of order, or have no uses")

    def only(self, passages: np.ndarray) -> "InvertedIndex":
        """Without the other passages, and without every word that only those use."""
        kept = passages[self.rows]
        sizes = np.diff(running_total(kept)[self.list_offsets])
        used = sizes > 0
        keyed = used[self.lists]
        return InvertedIndex(
            self.words.only(used[: self.words.size]),
            self.names.only(used[self.words.size :]),
            self.keys[keyed],
            (used.cumsum(dtype=np.int32) - 1)[self.lists[keyed]],
            running_total(sizes[used]),
            (passages.cumsum(dtype=np.int32) - 1)[self.rows[kept]],
            self.counts[kept],
            self.lengths[passages],
        )

    def restemmed(self, analyser: Analyser, surely: bool) -> "InvertedIndex":
        """With keys for today's stemmer, if it is `surely` another or some words show so."""
        probed = range(0, self.words.size, self.words.size // _PROBED_WORDS + 1)
        stems = keys_of(stem for stem, *_ in analyser.terms(map(self.words.text, probed)))
        if not surely and all(map(tuple.__contains__, self.lists_of(stems), probed)):
            return self
        keys, lists = _keyed(self.words.texts(), self.names.texts(), analyser)
        return replace(self, keys=keys, lists=lists)

    def lists_of(self, keys: np.ndarray) -> list[Lists]:
        firsts, ends = (self.keys.searchsorted(keys, side).tolist() for side in ("left", "right"))
        spans = zip(firsts, ends, strict=True)
        return [tuple(self.lists[a:b].tolist()) if a < b else () for a, b in spans]

    def rows_in(self, lists: Iterable[int]) -> Iterator[np.ndarray]:
        return (self.rows[self.list_offsets[one] : self.list_offsets[one + 1]] for one in lists)

    @cached_property
    def letters(self) -> frozenset[str]:
        return frozenset(
            filter(str.isalpha, set(self.words.data.tobytes().decode(errors="ignore")))
        )


def _keyed(words: list[str], names: list[str], analyser: Analyser) -> tuple[np.ndarray, np.ndarray]:
    """The terms' keys in order, and the list of each."""
    terms: Iterable[Iterable[Term]] = chain(
        analyser.terms(words), ([Term("name", n)] for n in names)
    )
    lists = np.arange(len(words) + len(names)).repeat(np.repeat([3, 1], [len(words), len(names)]))
    spellings = enumerate(chain(words, names))
    plain = {n: bare for n, own in spellings if (bare := unaccented(unjoined(own))) != own}
    keys = keys_of(chain(chain.from_iterable(terms), (Term("plain", p) for p in plain.values())))
    order = np.argsort(keys, kind="stable")
    return keys[order], np.append(lists, list(plain)).astype(np.int32)[order]


def _count_names(texts: Sequence[str]) -> tuple[list[str], Bags]:
    numbers: dict[str, int] = {}
    found = [[numbers.setdefault(n, len(numbers)) for n in sorted(names_in(t))] for t in texts]
    ids = np.fromiter(chain.from_iterable(found), np.int32)
    return list(numbers), Bags(ids, running_total([len(names) for names in found]))
