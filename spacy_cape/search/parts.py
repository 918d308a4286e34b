"""An index's records, in parts that never change.

Each addition is a new part, and small parts of about one size are merged, so that a record is
rewritten only a few times. A part that loses a record is written again without it. Parts have a
greatest size, which bounds that work.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._util.workers import shards
from ..corpus.analysed import Analysed
from ..text.vectors import TextVectors
from .inverted_index import InvertedIndex
from .passages import Passages
from .records import Entry
from .terms import Analyser
from .vectors import Vectors

MOST_PASSAGES = 25_000  # in a part, but for those of its last record


@dataclass(frozen=True, eq=False)
class Part:
    passages: Passages
    keywords: InvertedIndex
    vectors: Sequence[Vectors]  # for each encoder

    def __post_init__(self) -> None:
        sizes = {len(self.keywords.lengths), *(len(vectors.codes) for vectors in self.vectors)}
        if sizes != {len(self.passages)}:
            raise ValueError("its passages, keywords and vectors do not fit together")

    @property
    def size(self) -> int:
        return max(len(self.passages), len(self.passages.keys))

    def only(self, records: np.ndarray) -> "Part":
        """With no trace of the other records."""
        if records.all():
            return self
        rows = records[self.passages.records]
        vectors = [own.only(rows) for own in self.vectors]
        return Part(self.passages.only(records), self.keywords.only(rows), vectors)


def encoded(
    entries: Iterable[Entry], corpus: Analysed, encoders: Sequence[TextVectors], analyser: Analyser
) -> Iterator[Part]:
    """`corpus` has the entries' passages."""
    end = 0
    for passages, _ in _packed(entries):
        texts = corpus[end : (end := end + len(passages))]
        keywords = InvertedIndex.of(texts, analyser)
        vectors = [Vectors.of(e, texts, keywords.lengths, passages.record_rows) for e in encoders]
        yield Part(passages, keywords, vectors)


def _repacked(parts: Sequence[Part], analyser: Analyser) -> Iterator[Part]:
    """Merged or divided. No text is encoded again."""
    vectors, end = list(map(Vectors.joined, zip(*(p.vectors for p in parts), strict=True))), 0
    for passages, texts in _packed(entry for part in parts for entry in part.passages.entries()):
        rows = slice(end, end := end + len(texts))
        keywords = InvertedIndex.of(Analysed.of(texts), analyser)
        yield Part(passages, keywords, [own.only(rows) for own in vectors])


def _packed(entries: Iterable[Entry]) -> Iterator[tuple[Passages, list[str]]]:
    for some in shards(entries, lambda entry: max(len(entry.chunks), 1), MOST_PASSAGES):
        yield Passages.of(some), [chunk.text for entry in some for chunk in entry.chunks]


@dataclass(frozen=True, eq=False)
class Parts:
    parts: tuple[Part, ...]  # at least one, the oldest first
    analyser: Analyser

    def __iter__(self) -> Iterator[Part]:
        return iter(self.parts)

    @cached_property
    def keys(self) -> np.ndarray:
        """Of the records, in order."""
        return np.concatenate([part.passages.keys for part in self])

    def count_new(self) -> tuple[int, int]:
        """How many passages the model was not adapted to, and how many there are."""
        marks = [part.passages.adapted_to[part.passages.records] for part in self]
        return sum(int((~own).sum()) for own in marks), sum(map(len, marks))

    def entries(self, keys: np.ndarray) -> Iterator[Entry]:
        for part in self:
            yield from part.passages.entries(
                np.isin(part.passages.keys, keys).nonzero()[0].tolist()
            )

    def only(self, keys: np.ndarray) -> list[Part]:
        return [part.only(np.isin(part.passages.keys, keys)) for part in self]

    def changed(self, removed: np.ndarray, added: Iterable[Part]) -> "Parts":
        kept: list[Part] = []
        for part in self:
            left = part.only(~np.isin(part.passages.keys, removed))
            too_large = left is not part and left.size > 2 * MOST_PASSAGES
            kept += _repacked([left], self.analyser) if too_large else [left] * bool(left.size)
        for part in (part for part in added if part.size):
            newest, size = [part], part.size
            while kept and kept[-1].size <= min(2 * size, MOST_PASSAGES - size):
                size += kept[-1].size
                newest.insert(0, kept.pop())
            kept += _repacked(newest, self.analyser) if len(newest) > 1 else newest
        return Parts(tuple(kept or [left]), self.analyser)
