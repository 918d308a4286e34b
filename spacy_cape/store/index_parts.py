"""A part of a search index as one archive, which is memory-mapped."""

from dataclasses import fields
from typing import Any

import numpy as np

from ..search.inverted_index import InvertedIndex
from ..search.parts import Part
from ..search.passages import Passages
from ..search.strings import Strings
from ..search.vectors import Vectors

Arrays = dict[str, np.ndarray]
INDEX_FILE, LIST_FILE = "index.safetensors", "parts.safetensors"  # The first is the oldest part.
KIND, LIST_KIND = "search index", "list of an index's parts"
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
    vectors = [group_from(arrays, name, Vectors) for name in _VECTORS[:encoders]]
    return Part(
        group_from(arrays, "passages", Passages),
        group_from(arrays, "keywords", InvertedIndex),
        vectors,
    )


def group_from(arrays: Arrays, name: str, kind: Any) -> Any:
    keys = ((f"{name}.{field.name}", field.type) for field in fields(kind))
    return kind(
        *(
            Strings(arrays[k], arrays[f"{k}.offsets"]) if t is Strings else arrays[k]
            for k, t in keys
        )
    )
