"""A part of a search index as one archive, which is memory-mapped."""

from collections.abc import Iterator
from dataclasses import fields
from itertools import groupby
from typing import Any

import numpy as np

from .._util.arrays import check_array
from ..search.keywords import Keywords
from ..search.parts import Part
from ..search.passages import Passages
from ..search.records import Entry, Piece, cited, key_of
from ..search.strings import Strings
from ..search.terms import Analyser
from ..search.vectors import Vectors

Arrays = dict[str, np.ndarray]
_VECTORS = ("vectors", "encoder_vectors")


def part_arrays(part: Part) -> Arrays:
    groups: dict[str, Any] = {"passages": part.passages, "keywords": part.keywords}
    groups.update(zip(_VECTORS, part.vectors, strict=False))
    arrays = {}
    for name, group in groups.items():
        for field in fields(group):
            value, key = getattr(group, field.name), f"{name}.{field.name}"
            if isinstance(value, Strings):
                arrays[key], arrays[f"{key}.offsets"] = value
            else:
                arrays[key] = value
    return arrays


def part_from(arrays: Arrays, encoders: int) -> Part:
    vectors = [_group(arrays, name, Vectors) for name in _VECTORS[:encoders]]
    return Part(_group(arrays, "passages", Passages), _group(arrays, "keywords", Keywords), vectors)


def part_from_format_2(arrays: Arrays, analyser: Analyser) -> Part:
    """It has only hashes of its words, so they are read again from its texts."""
    passages = Passages.of(list(_entries_of_format_2(arrays)))
    keywords = Keywords.of(passages.texts.texts(), analyser)
    return Part(passages, keywords, [_group(arrays, _VECTORS[0], Vectors)])


def _group(arrays: Arrays, name: str, kind: Any) -> Any:
    keys = ((f"{name}.{field.name}", field.type) for field in fields(kind))
    return kind(
        *(
            Strings(arrays[k], arrays[f"{k}.offsets"]) if t is Strings else arrays[k]
            for k, t in keys
        )
    )


def _entries_of_format_2(arrays: Arrays) -> Iterator[Entry]:
    records, starts = arrays["passages.records"], arrays["passages.starts"]
    texts, ids = (
        Strings(arrays[f"passages.{n}s"], arrays[f"passages.{n}_offsets"]) for n in ("text", "id")
    )
    check_array("records", records, np.int32, texts.size)
    pieces: dict[int, list[Piece]] = {}
    rows = zip(records.tolist(), starts.tolist(), texts.texts(), strict=True)
    for record, group in groupby(rows, lambda row: row[0]):
        whole, spans = "", []
        for _, start, text in group:
            whole = whole.ljust(start, "\n") + text
            spans.append((start, len(whole)))
        pieces[record] = cited(whole, spans)
    for record, name in enumerate(ids.values()):
        yield Entry(record if name is None else key_of(name), name, pieces.get(record, ()))
