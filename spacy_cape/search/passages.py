"""Records and their passages, as arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._util.arrays import check_array, check_below
from .filters import MetadataFields
from .layout import Layout
from .records import Entry, Piece
from .strings import Strings


@dataclass(frozen=True, eq=False)
class Passages:
    """In the order of their records."""

    # For each passage:
    records: np.ndarray
    starts: np.ndarray  # in characters
    texts: Strings
    places: Strings  # its headings and pages
    # For each record:
    keys: np.ndarray
    ids: Strings  # as JSON, so that 7 and "7" stay apart
    metadata: Strings
    sources: Strings
    adapted_to: np.ndarray

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Passages":
        pieces = [piece for entry in entries for piece in entry.pieces]
        return cls(
            np.arange(len(entries), dtype=np.int32).repeat([len(e.pieces) for e in entries]),
            np.array([piece.start for piece in pieces], dtype=np.int64),
            Strings.of(piece.text for piece in pieces),
            Strings.of_json(piece[2:] if any(piece[2:]) else None for piece in pieces),
            np.array([entry.key for entry in entries], dtype=np.int64),
            Strings.of_json(entry.id for entry in entries),
            Strings.of_json(entry.metadata or None for entry in entries),
            Strings.of_json(entry.source for entry in entries),
            np.array([entry.adapted_to for entry in entries], dtype=bool),
        )

    def __post_init__(self) -> None:
        check_array("records", self.records, np.int32, -1)
        check_array("starts", self.starts, np.int64, len(self))
        check_array("keys", self.keys, np.int64, -1)
        check_array("marks", self.adapted_to, np.bool_, len(self.keys))
        for name in ("texts", "places"):
            getattr(self, name).check(name, len(self))
        for name in ("ids", "metadata", "sources"):
            getattr(self, name).check(name, len(self.keys))
        check_below("records", self.records, len(self.keys))
        if (np.diff(self.records) < 0).any() or (self.starts < 0).any():
            raise ValueError("its passages are out of order")

    def __len__(self) -> int:
        return len(self.records)

    def piece(self, row: int) -> Piece:
        return Piece(int(self.starts[row]), self.texts.text(row), *self.places.value(row) or ())

    def rows_of(self, record: int) -> range:
        return range(*self.records.searchsorted(np.array([record, record + 1], np.int32)))

    def entries(self, records: np.ndarray) -> Iterator[Entry]:
        for record in records.tolist():
            name, metadata, source = (
                s.value(record) for s in (self.ids, self.metadata, self.sources)
            )
            pieces = list(map(self.piece, self.rows_of(record)))
            yield Entry(
                int(self.keys[record]), name, pieces, metadata, source, self.adapted_to[record]
            )

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.records)

    @cached_property
    def fields(self) -> MetadataFields:
        return MetadataFields(self.metadata.values())
