"""An index's records, in parts that never change. A removed record is only marked as such.

Each addition is a new part, and parts of about one size are merged. So there are few, and a record
is rewritten only some log(records) times.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..text.vectors import TextVectors
from .keywords import Keywords
from .passages import Passages
from .records import Entry
from .terms import Analyser
from .vectors import Vectors


@dataclass(frozen=True, eq=False)
class Part:
    passages: Passages
    keywords: Keywords
    vectors: Sequence[Vectors]  # for each encoder

    @classmethod
    def of(
        cls, entries: Sequence[Entry], encoders: Sequence[TextVectors], analyser: Analyser
    ) -> "Part":
        passages, texts = Passages.of(entries), [p.text for entry in entries for p in entry.pieces]
        keywords = Keywords.of(texts, analyser)
        vectors = [Vectors.of(e, texts, keywords.lengths, passages.layout) for e in encoders]
        return cls(passages, keywords, vectors)

    def __post_init__(self) -> None:
        sizes = {len(self.keywords.lengths), *(len(vectors.codes) for vectors in self.vectors)}
        if sizes != {len(self.passages)}:
            raise ValueError("its passages, keywords and vectors do not fit together")


class Held(NamedTuple):
    part: Part
    records: np.ndarray  # whether each is still there

    @classmethod
    def whole(cls, part: Part) -> "Held":
        return cls(part, np.ones(len(part.passages.keys), dtype=bool))

    @property
    def rows(self) -> np.ndarray:
        return self.records[self.part.passages.records]

    @property
    def weight(self) -> int:
        return int(self.rows.sum() + self.records.sum())

    def entries(self) -> Iterator[Entry]:
        return self.part.passages.entries(np.flatnonzero(self.records))


@dataclass(frozen=True, eq=False)
class Parts:
    held: tuple[Held, ...]  # at least one, the oldest first
    analyser: Analyser

    @cached_property
    def record_count(self) -> int:
        return sum(int(held.records.sum()) for held in self.held)

    @cached_property
    def keys(self) -> np.ndarray:
        """Of the records that are there, in order."""
        return np.concatenate([part.passages.keys[records] for part, records in self.held])

    def count_new(self) -> tuple[int, int]:
        """How many passages the model was not adapted to, and how many there are."""
        marks = [h.part.passages.adapted_to[h.part.passages.records[h.rows]] for h in self.held]
        return sum(int((~own).sum()) for own in marks), sum(map(len, marks))

    def only(self, keys: np.ndarray, inverted: bool = False) -> "Parts":
        """With the other records marked as removed."""
        marks = (np.isin(part.passages.keys, keys, invert=inverted) for part, _ in self.held)
        held = (Held(part, own & mark) for (part, own), mark in zip(self.held, marks, strict=True))
        return Parts(tuple(held), self.analyser)

    def changed(self, removed: np.ndarray, added: Part | None) -> "Parts":
        kept = [held for held in self.only(removed, inverted=True).held if held.records.any()]
        # A part that is mostly gone is written again without that.
        kept = [h if 2 * h.records.sum() > len(h.records) else self.merged([h]) for h in kept]
        if added and len(added.passages.keys):
            newest = [Held.whole(added)]
            while kept and kept[-1].weight <= 2 * sum(held.weight for held in newest):
                newest.insert(0, kept.pop())
            kept.append(self.merged(newest) if len(newest) > 1 else newest[0])
        return Parts(tuple(kept or [self.merged(self.only(removed[:0]).held[:1])]), self.analyser)

    def merged(self, held: Sequence[Held]) -> Held:
        """No text is encoded again."""
        passages = Passages.of([entry for own in held for entry in own.entries()])
        by_encoder = zip(*([(v, own.rows) for v in own.part.vectors] for own in held), strict=True)
        keywords = Keywords.of(passages.texts.texts(), self.analyser)
        return Held.whole(Part(passages, keywords, list(map(Vectors.joined, by_encoder))))
