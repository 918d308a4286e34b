"""What is indexed, before it is put into arrays: records, their ids and their passages."""

import hashlib
import json
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ..errors import CapeError
from ..readers.records import NO_MARKS, Marks
from ..text.blocks import read_blocks
from ..text.headings import heading_paths
from .results import Id


class Chunk(NamedTuple):
    start: int
    text: str
    headings: Sequence[str] = ()
    pages: Sequence[int] = ()  # the first one's number, and the offsets in `text` of any others
    seconds: float | None = None  # when it starts, in a transcript


class Source(NamedTuple):
    """The file that a record was read from, as it was then."""

    path: str  # within the indexed folder
    in_folder: bool
    size: int
    modified: int
    digest: str
    root: str | None = None  # the indexed folder, or the one that a lone file was in
    given: Sequence[str] | None = None  # the record's metadata that did not come from the file


class Entry(NamedTuple):
    """A record. One with no words has no chunks."""

    key: int  # It stands for the id, or for the record itself where there are no ids.
    id: Id | None
    chunks: Sequence[Chunk]
    metadata: dict[str, Any] | None = None
    source: Sequence[Any] | None = None  # a Source
    adapted_to: bool = True


def key_of(name: Id) -> int:
    digest = hashlib.blake2b(json.dumps(name).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def random_keys(count: int) -> list[int]:
    return np.random.default_rng().integers(-(2**63), 2**63, count).tolist()


def cited(text: str, spans: Sequence[tuple[int, int]], marks: Marks = NO_MARKS) -> list[Chunk]:
    """These spans of a text, with where they lie."""
    pages = marks.pages
    marked = "#" in text or ("\n" in text and ("\n==" in text or "\n--" in text))
    if not marked and marks == NO_MARKS:
        return [Chunk(start, text[start:end]) for start, end in spans]
    paths = heading_paths(text, read_blocks(text) if marked else (), spans)
    chunks = []
    for (start, end), path in zip(spans, paths, strict=True):
        first = bisect_right(pages, start)
        later = (offset - start for offset in pages[first:] if offset < end)
        own = (first, *later) if pages else ()
        chunks.append(Chunk(start, text[start:end], path, own, marks.seconds_at(start)))
    return chunks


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
