"""Records' metadata, as JSON can hold it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, time
from pathlib import PurePath
from typing import Any

import numpy as np

from ..errors import CapeError
from ..text.dates import Nanoseconds
from ..writers.table import as_text

Where = Mapping[str, Any]
PATH = "path"


@dataclass(frozen=True)
class AllOf:
    """The frameworks' filters nest, and may name a field twice."""

    filters: Sequence["Filter"]


@dataclass(frozen=True)
class NoneOf:
    filters: Sequence["Filter"]


Filter = Where | Sequence["Filter"] | AllOf | NoneOf  # Of a list, any one must hold.


def plain(value: Any) -> Any:
    """As JSON can hold it. Dates become text, as ISO 8601 writes them."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Nanoseconds):
        return as_text(value)
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else str(value)
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if isinstance(value, Mapping):
        return {str(key): plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(plain, value))
    if value is None or str(value) in ("nan", "NaT", "<NA>"):
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return value.as_posix() if isinstance(value, PurePath) else str(value)


def checked_metadata(metadata: Iterable[Where | None] | None, count: int) -> list[dict[str, Any]]:
    if metadata is None:
        return [{}] * count
    given = list(metadata) if isinstance(metadata, Iterable) else [metadata]
    for number, own in enumerate(given):
        if not isinstance(own, Mapping | None):
            raise CapeError(
                f"The metadata of text {number} is {own!r:.40}. Give a list with a dict for each "
                'text, such as {"team": "ops"}.'
            )
    if len(given) != count:
        raise CapeError(f"There are {len(given):,} dicts of metadata for {count:,} texts.")
    return [plain(own or {}) for own in given]
