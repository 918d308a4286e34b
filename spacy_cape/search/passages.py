"""The indexed texts: each passage, its place in its record, and the record's id."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import NamedTuple

import numpy as np

from .._util.arrays import check_array, check_below, check_offsets
from ..errors import CapeError
from ..text.vocabulary import running_total
from .layout import Layout
from .results import Id, Passage


class Piece(NamedTuple):
    record: int
    start: int
    text: str


@dataclass(frozen=True, eq=False)
class Passages:
    """In the order of their records. A record with no words has none."""

    records: np.ndarray
    starts: np.ndarray  # in characters
    texts: np.ndarray  # UTF-8
    text_offsets: np.ndarray
    ids: np.ndarray  # each record's as JSON, so that 7 and "7" stay apart
    id_offsets: np.ndarray

    @classmethod
    def of(cls, pieces: Sequence[Piece], ids: Sequence[Id | None]) -> "Passages":
        return cls(
            np.array([piece.record for piece in pieces], dtype=np.int32),
            np.array([piece.start for piece in pieces], dtype=np.int64),
            *_joined(piece.text for piece in pieces),
            *_joined(map(json.dumps, ids)),
        )

    def __post_init__(self) -> None:
        check_array("records", self.records, np.int32, -1)
        check_array("starts", self.starts, np.int64, len(self))
        check_array("texts", self.texts, np.uint8, -1)
        check_array("ids", self.ids, np.uint8, -1)
        check_offsets("texts", self.text_offsets, len(self), len(self.texts))
        check_offsets("ids", self.id_offsets, self.record_count, len(self.ids))
        check_below("records", self.records, self.record_count)
        if not len(self) or (np.diff(self.records) < 0).any() or self.starts.min() < 0:
            raise ValueError("its passages are out of order")

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, row: int) -> Passage:
        record, start = int(self.records[row]), int(self.starts[row])
        try:
            text = _part(self.texts, self.text_offsets, row)
            name = json.loads(_part(self.ids, self.id_offsets, record))
        except ValueError as error:
            raise CapeError(f"Record {record} of the index is damaged. Build it again.") from error
        return Passage(record, name, start, start + len(text), text)

    @property
    def record_count(self) -> int:
        return len(self.id_offsets) - 1

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.records)


def checked_ids(ids: Iterable[Id], count: int, places: Sequence[str] | None = None) -> list[Id]:
    """One for each of `count` texts, as plain Python. `places` name the texts in errors."""
    if isinstance(ids, str | bytes | set | frozenset) or not isinstance(ids, Iterable):
        raise CapeError(f"ids is a {type(ids).__name__}. Give a list, with an id for each text.")
    given = list(ids)
    if len(given) != count:
        raise CapeError(f"There are {len(given):,} ids for {count:,} texts. Give one for each.")

    def place(number: int) -> str:
        return places[number] if places else f"Text {number}"

    first_use: dict[Id, int] = {}
    for number, value in enumerate(given):
        if isinstance(value, bool) or not isinstance(value, str | Integral):
            raise CapeError(
                f"{place(number)} has the id {value!r:.40}. Give it a text or a whole number."
            )
        name = str(value) if isinstance(value, str) else int(value)
        if first_use.setdefault(name, number) != number:
            raise CapeError(
                f"{place(number)} has the id {name!r:.40}, and so has {place(first_use[name])}. "
                "Give each its own, or leave the ids out."
            )
    return list(first_use)


def _joined(texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
    parts = [text.encode(errors="surrogatepass") for text in texts]
    return np.frombuffer(b"".join(parts), np.uint8), running_total([len(part) for part in parts])


def _part(data: np.ndarray, offsets: np.ndarray, row: int) -> str:
    return data[offsets[row] : offsets[row + 1]].tobytes().decode(errors="surrogatepass")
