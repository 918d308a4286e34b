"""Records and their passages, as arrays."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby
from typing import Any

import numpy as np

from .._util.arrays import check_array, check_below
from .record_rows import RecordRows
from .records import Chunk, Entry
from .strings import Strings


@dataclass(frozen=True, eq=False)
class Passages:
    """In the order of their records."""

    # For each passage:
    records: np.ndarray
    starts: np.ndarray  # in characters
    texts: Strings
    places: Strings  # its headings, its pages and its time
    # For each record:
    keys: np.ndarray
    ids: Strings  # as JSON, so that 7 and "7" stay apart
    metadata: Strings
    sources: Strings
    adapted_to: np.ndarray

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Passages":
        chunks = [chunk for entry in entries for chunk in entry.chunks]
        by_source = groupby(entries, lambda entry: entry.source)
        return cls(
            np.arange(len(entries), dtype=np.int32).repeat([len(e.chunks) for e in entries]),
            np.array([chunk.start for chunk in chunks], dtype=np.int64),
            Strings.of(chunk.text for chunk in chunks),
            Strings.of_json(
                chunk[2:] if any(chunk[2:]) or chunk.seconds == 0 else None for chunk in chunks
            ),
            np.array([entry.key for entry in entries], dtype=np.int64),
            Strings.of_json(entry.id for entry in entries),
            Strings.of_json(entry.metadata or None for entry in entries),
            Strings.of(chain.from_iterable(_each_as_json(*run) for run in by_source)),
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

    def only(self, records: np.ndarray) -> "Passages":
        rows = records[self.records]
        return Passages(
            (records.cumsum(dtype=np.int32) - 1)[self.records[rows]],
            self.starts[rows],
            self.texts.only(rows),
            self.places.only(rows),
            self.keys[records],
            self.ids.only(records),
            self.metadata.only(records),
            self.sources.only(records),
            self.adapted_to[records],
        )

    def chunk(self, row: int) -> Chunk:
        return Chunk(int(self.starts[row]), self.texts.text(row), *self.places.value(row) or ())

    def rows_of(self, record: int) -> range:
        return range(*self.records.searchsorted(np.array([record, record + 1], np.int32)))

    def entries(self, records: Iterable[int] | None = None) -> Iterator[Entry]:
        for record in range(len(self.keys)) if records is None else records:
            name, metadata, source = (
                s.value(record) for s in (self.ids, self.metadata, self.sources)
            )
            chunks = list(map(self.chunk, self.rows_of(record)))
            yield Entry(
                int(self.keys[record]), name, chunks, metadata, source, self.adapted_to[record]
            )

    @cached_property
    def record_rows(self) -> RecordRows:
        return RecordRows(self.records)

    @cached_property
    def parsed_metadata(self) -> list[dict[str, Any] | None]:
        return self.metadata.values()


def _each_as_json(source: Any, entries: Iterable[Entry]) -> list[str]:
    return ["" if source is None else json.dumps(source)] * len(list(entries))
