"""An inverted index.

Each word and each name has one list of the passages that use it. A term, such as a stem, stands
for several lists, which are merged when a query asks for it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from .._util.arrays import check_array, check_below, check_offsets
from ..corpus.analysed import Analysed
from ..text.vocabulary import Bags, running_total
from .identifiers import names_in, possible_names, unjoined
from .strings import Strings
from .terms import Analyser, keys_of, keys_of_kind, unaccented

Lists = tuple[int, ...]
_PROBED_WORDS = _MARKED_WORDS = 500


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
        vocabulary, words = texts.tokens.vocabulary, texts.tokens.bags
        names, named = _count_names(texts)
        (of_words, counts), of_names = (
            words.transposed(len(vocabulary)).distinct(len(texts)),
            named.transposed(len(names)).distinct(len(texts))[0],
        )
        counts = np.append(counts, np.ones(len(of_names.ids), np.int32))
        return cls(
            Strings.of(vocabulary.words),
            Strings.of(names),
            *_keyed(vocabulary.words, names, _by_language(texts, analyser)),
            np.append(of_words.offsets, of_words.offsets[-1] + of_names.offsets[1:]),
            np.append(of_words.ids, of_names.ids),
            counts.clip(max=np.iinfo(np.uint16).max).astype(np.uint16),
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

    def is_stemmed_by(self, analyser: Analyser) -> bool:
        """As far as some words show. Under a lexicon, some may be of another language."""
        probed = range(0, self.words.size, self.words.size // _PROBED_WORDS + 1)
        stems = keys_of(stem for stem, *_ in analyser.terms(map(self.words.text, probed)))
        found = list(map(tuple.__contains__, self.lists_of(stems), probed))
        return all(found) or (analyser.model is not None and 2 * sum(found) > len(found))

    def lists_of(self, keys: np.ndarray) -> list[Lists]:
        firsts, ends = (self.keys.searchsorted(keys, side).tolist() for side in ("left", "right"))
        spans = zip(firsts, ends, strict=True)
        return [tuple(self.lists[a:b].tolist()) if a < b else () for a, b in spans]

    def rows_in(self, number: int) -> np.ndarray:
        return self.rows[self.list_offsets[number] : self.list_offsets[number + 1]]

    @cached_property
    def letters(self) -> frozenset[str]:
        return frozenset(
            filter(str.isalpha, set(self.words.data.tobytes().decode(errors="ignore")))
        )


def _by_language(texts: Analysed, analyser: Analyser) -> Iterator[tuple[Analyser, np.ndarray]]:
    """Each language's analyser, and the words of its texts."""
    languages = analyser.languages_in(texts.tokens.vocabulary, bags := texts.tokens.bags)
    for lang in sorted(set(languages.tolist())):
        used = np.zeros(len(texts.tokens.vocabulary), bool)
        used[bags.take(np.flatnonzero(languages == lang)).ids] = True
        yield analyser.in_language(lang), np.flatnonzero(used)


def _keyed(
    words: list[str], names: list[str], languages: Iterable[tuple[Analyser, np.ndarray]]
) -> tuple[np.ndarray, np.ndarray]:
    """The terms' keys in order, and the list of each."""
    keys, lists = [keys_of_kind("name", names)], [len(words) + np.arange(len(names))]
    spelt = ((n, own) for n, own in enumerate(chain(words, names)) if not _is_bare(own))
    plain = {n: bare for n, own in spelt if (bare := unaccented(unjoined(own))) != own}
    keys.append(keys_of_kind("plain", plain.values()))
    lists.append(np.fromiter(plain, int))
    for analyser, numbers in languages:
        used = [words[number] for number in numbers.tolist()]
        if analyser.model:  # A language's mark leads to a word of it, and so shows that it is here.
            lists.append(numbers[:_MARKED_WORDS])
            keys.append(keys_of_kind("language", [analyser.lang]).repeat(len(lists[-1])))
        for kind, texts, owners in analyser.indexed(used):
            keys.append(keys_of_kind(kind, texts))
            lists.append(numbers[owners])
    return _in_order(np.concatenate(keys), np.concatenate(lists).astype(np.int32))


def _is_bare(word: str) -> bool:
    return word.isascii() and word.isalnum()


def _in_order(keys: np.ndarray, lists: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.lexsort((lists, keys))
    keys, in_order = keys[order], lists[order]
    new = (np.diff(keys, prepend=keys[:1] - 1) != 0) | (np.diff(in_order, prepend=-1) != 0)
    return keys[new], in_order[new]


def _count_names(texts: Sequence[str]) -> tuple[list[str], Bags]:
    """Each distinct token is looked into once."""
    tokens, in_texts = _numbered(map(possible_names, texts))
    names, in_tokens = _numbered(sorted(names_in(token)) for token in tokens)
    return names, in_texts.expanded(in_tokens)


def _numbered(groups: Iterable[list[str]]) -> tuple[list[str], Bags]:
    groups = list(groups)
    numbers = {own: number for number, own in enumerate(dict.fromkeys(chain(*groups)))}
    ids = np.fromiter(map(numbers.__getitem__, chain(*groups)), np.int32)
    return list(numbers), Bags(ids, running_total(list(map(len, groups))))
