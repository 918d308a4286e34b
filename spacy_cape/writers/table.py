"""What a writer is given, and a cell's value as plain data."""

import base64
import datetime
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from ..readers.fields import Column, Formatted
from ..text.dates import Nanoseconds, UtcNanoseconds

Row = tuple[str, dict[str, Any]]  # its place in the input, and its cells by column


class OutputTable(NamedTuple):
    columns: Mapping[str, Column]
    batches: Callable[[], Iterator[list[Row]]]  # may be called again
    escape: bool

    def headers(self) -> list[tuple[Any, ...]]:
        """The titles, and then a survey's further rows."""
        return list(zip_longest(*((c.title, *c.subtitles) for c in self.columns.values()))) or [()]

    def rows(self) -> Iterator[Row]:
        return (row for batch in self.batches() for row in batch)


def shown(cell: Any) -> Any:
    """For formats without number formats: padded zeros become text, and a day has no time."""
    if not isinstance(cell, Formatted):
        return cell
    value, form = cell
    if isinstance(value, int) and value >= 0 and re.fullmatch(r"00+", form):
        return str(value).zfill(len(form))
    midnight = isinstance(value, datetime.datetime) and value.time() == datetime.time()
    return value.date() if midnight and "h" not in form.lower() else value


def as_json(cell: Any) -> Any:
    value = shown(cell)
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, Nanoseconds):
        return str(np.datetime64(int(value), "ns")) + "+00:00" * isinstance(value, UtcNanoseconds)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)


def as_text(cell: Any) -> str:
    if type(cell) is str:
        return cell
    value = cell if type(cell) is float and math.isfinite(cell) else as_json(cell)
    if value is None or isinstance(value, str):
        return value or ""
    return repr(value) if type(value) is float else json.dumps(value, ensure_ascii=False)
