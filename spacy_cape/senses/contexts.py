"""What surrounds a word, as static word vectors have it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._util.kernels import kernel
from ..text.folding import fold
from ..text.vectors import WordVectors
from ..text.vocabulary import running_total
from .spans import written_words

# Saved taggers depend on these.
REACH = 24  # words on each side
NEIGHBOUR_DIM = 64
NEIGHBOUR_WEIGHT = 0.5


class Words(NamedTuple):
    """All the words of some texts. Those of text i are offsets[i]:offsets[i + 1]."""

    written: list[str]
    spans: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Words":
        found = list(map(written_words, texts))
        spans = np.concatenate([np.zeros((0, 2), np.int32), *(spans for _, spans in found)])
        offsets = running_total([len(words) for words, _ in found])
        return cls([word for words, _ in found for word in words], spans, offsets)

    def owners(self, places: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.offsets, places, side="right") - 1

    def places(self, owners: Sequence[int], starts: np.ndarray) -> np.ndarray:
        """The words that start at these characters of these texts."""
        every = self.owners(np.arange(len(self.spans))) << 32 | self.spans[:, 0]
        return np.searchsorted(every, np.array(owners, dtype=np.int64) << 32 | starts)


class Contexts:
    """A context is the other words' vectors over the root of their distance, at unit length, and
    then the directions of the word before and the word after, in their first dimensions.
    """

    def __init__(self, vectors: WordVectors) -> None:
        self._vectors, self._narrow = vectors, min(NEIGHBOUR_DIM, vectors.dim)
        self.topic_width, self.width = vectors.dim, vectors.dim + 2 * self._narrow
        self._row_of = lru_cache(200_000)(lambda word: vectors.vocabulary.rows.get(fold(word), -1))

    def at(self, words: Words, places: np.ndarray) -> np.ndarray:
        """A row for each of these places among the words."""
        out = np.zeros((len(places), self.width), dtype=np.float32)
        if len(places):
            first, last = max(int(places.min()) - REACH, 0), int(places.max()) + REACH + 1
            rows = np.fromiter(map(self._row_of, words.written[first:last]), np.int32)
            used, ids = np.unique(rows, return_inverse=True)
            means = self._vectors.means(used) * (used >= 0)[:, None]
            owners = words.owners(places)
            starts, ends = words.offsets[owners] - first, words.offsets[owners + 1] - first
            _contexts(means, ids, places - first, starts, ends, self._narrow, out)
        return out


@kernel
def _contexts(
    means: np.ndarray,
    ids: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    narrow: int,
    out: np.ndarray,
) -> None:
    dim = means.shape[1]
    for row, place in enumerate(places):
        topic = out[row, :dim]
        for at in range(max(starts[row], place - REACH), min(ends[row], place + REACH + 1)):
            if ids[at] != ids[place]:
                mean, weight = means[ids[at]], np.float32(1 / np.sqrt(abs(at - place)))
                for i in range(dim):
                    topic[i] += weight * mean[i]
        _scale_to(topic, 1.0)
        for side, at in enumerate((place - 1, place + 1)):
            if starts[row] <= at < ends[row]:
                neighbour = out[row, dim + side * narrow : dim + (side + 1) * narrow]
                for i in range(narrow):
                    neighbour[i] = means[ids[at], i]
                _scale_to(neighbour, NEIGHBOUR_WEIGHT)


@kernel
def _scale_to(vector: np.ndarray, length: float) -> None:
    squares = np.float32(0)
    for i in range(len(vector)):
        squares += vector[i] * vector[i]
    if squares > 0:
        vector *= np.float32(length / np.sqrt(squares))
