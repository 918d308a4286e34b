"""What surrounds a word, as static word vectors have it."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np

from .._kernels.scoring import sum_neighbours
from .._util.vectors import unit_rows
from ..text.folding import fold
from ..text.vectors import WordVectors
from ..text.vocabulary import running_total
from .spans import REMEMBERED_WORDS, written_words

# Saved taggers depend on these.
REACH = 24  # words on each side
NEIGHBOUR_DIM = 64
NEIGHBOUR_WEIGHT = 0.5


class Words(NamedTuple):
    """All the words of some texts. Those of text i are offsets[i]:offsets[i + 1]."""

    distinct: list[str]  # as they are written
    ids: np.ndarray  # each word's place among those
    spans: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Words":
        numbers: dict[str, int] = defaultdict(count().__next__)
        ids, spans = list[int](), [np.zeros((0, 2), np.int32)]
        for words, own in map(written_words, texts):
            ids += map(numbers.__getitem__, words)
            spans.append(own)
        offsets = running_total(list(map(len, spans[1:])))
        return cls(list(numbers), np.array(ids, np.int32), np.concatenate(spans), offsets)

    def looked_up(self, number_of: Callable[[str], int], some: slice = slice(None)) -> np.ndarray:
        """For each of these words. The function is called once for all uses of a word."""
        numbers, ids = np.zeros(len(self.distinct), np.int32), self.ids[some]
        used = np.flatnonzero(np.bincount(ids)).tolist()
        numbers[used] = [number_of(self.distinct[n]) for n in used]
        return numbers[ids]

    def owners(self, places: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.offsets, places, side="right") - 1

    def places(self, owners: Sequence[int], starts: np.ndarray) -> np.ndarray:
        """The words that start at these characters of these texts."""
        every = self.owners(np.arange(len(self.spans))) << 32 | self.spans[:, 0]
        return np.searchsorted(every, np.array(owners, dtype=np.int64) << 32 | starts)


class Contexts:
    """A context is the other words' vectors over the root of their distance, at unit length, and
    then the directions of the word before and the word after, in their first dimensions.

    `forms` gives the headword of each plural. Where a word is repeated, the words that are nearer
    to its other use count for `beyond_a_repeat`, so that the two can have different senses.
    """

    def __init__(
        self,
        vectors: WordVectors,
        forms: Mapping[str, str] | None = None,
        beyond_a_repeat: float = 1.0,
    ) -> None:
        self.vectors, self._narrow = vectors, min(NEIGHBOUR_DIM, vectors.dim)
        self.forms, self.beyond_a_repeat = dict(forms or {}), float(beyond_a_repeat)
        self.topic_width, self.width = vectors.dim, vectors.dim + 2 * self._narrow
        self._row_of = lru_cache(REMEMBERED_WORDS)(self._row)

    def headword(self, folded: str) -> str:
        return self.forms.get(folded, folded)

    def at(self, words: Words, places: np.ndarray) -> np.ndarray:
        """A row for each of these places among the words."""
        out = np.zeros((len(places), self.width), dtype=np.float32)
        if len(places):
            first, last = max(int(places.min()) - REACH, 0), int(places.max()) + REACH + 1
            rows = words.looked_up(self._row_of, slice(first, last))
            used, ids = np.unique(rows, return_inverse=True)
            means = self.vectors.means(used.clip(0))
            means[used < 0] = 0
            owners = words.owners(places)
            starts, ends = words.offsets[owners] - first, words.offsets[owners + 1] - first
            self._fill(out, means.astype(np.float32, copy=False), ids, places - first, starts, ends)
        return out

    def _row(self, written: str) -> int:
        """An unknown word has a negative number of its own."""
        word = self.headword(fold(written))
        row = self.vectors.vocabulary.rows.get(word)
        return -1 - zlib.crc32(word.encode(errors="replace")) // 2 if row is None else row

    def _fill(
        self,
        out: np.ndarray,
        means: np.ndarray,
        ids: np.ndarray,
        places: np.ndarray,
        starts: np.ndarray,
        ends: np.ndarray,
    ) -> None:
        """`ids` are rows of `means`. Each place's text lies from its start up to its end."""
        reached = np.maximum(starts, places - REACH), np.minimum(ends, places + REACH + 1)
        sum_neighbours(means, ids, places, *reached, self.beyond_a_repeat, out)
        topics, *sides = np.split(out, [self.topic_width, self.width - self._narrow], axis=1)
        topics[:] = unit_rows(topics)
        directions = NEIGHBOUR_WEIGHT * unit_rows(means[:, : self._narrow])
        for side, at in zip(sides, (places - 1, places + 1), strict=True):
            there = (starts <= at) & (at < ends)
            side[there] = directions[ids[at[there]]]
