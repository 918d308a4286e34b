"""The rating of each text, from a column or a list."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..errors import CapeError
from ..text.conventions import Conventions
from ..text.values import Place, read_numbers
from .records import Record
from .tables.columns import column_values

# 4 stars, 4/5, 4.0 out of 5, and 4 - Satisfied
_WORDED = re.compile(r"\s*(-?\d+(?:[.,]\d+)?)\s*(?:/\s*\d+\s*|[-–=:(.]?\s*[^\W\d].*|[★⭐*]\ufe0f?)")
_STARS = re.compile("[★☆⭐\ufe0f ]+")


def column_ratings(
    records: Sequence[Record], column: str, conventions: Conventions, source: str
) -> np.ndarray:
    cells = column_values(records, column, "--rating-column", source)
    found = _ratings(cells, conventions, lambda row: records[row].place)
    if records and np.isnan(found).all():
        raise CapeError(f"{source}: the column {column!r} has no ratings. Name another.")
    return found


def read_ratings(values: Iterable[Any] | None, texts: int) -> np.ndarray | None:
    """NaN for a blank."""
    if values is None:
        return None
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise CapeError(f"ratings is {values!r:.40}. Give a list with a number for each text.")
    if len(cells := list(values)) != texts:
        raise CapeError(
            f"There are {len(cells):,} ratings for {texts:,} texts. Give each a number, or None."
        )
    return _ratings(cells, {}, "Rating {}".format)


def _ratings(cells: Sequence[Any], conventions: Conventions, place: Place) -> np.ndarray:
    found = read_numbers(list(map(_bare, cells)), conventions, place)
    for row in found.unread[:1]:
        raise CapeError(
            f"{place(row)}: {cells[row]!r:.60} cannot be read as a rating. Write a number, or "
            "leave it blank."
        )
    return found.values


def _bare(cell: Any) -> Any:
    if not isinstance(cell, str) or not cell.strip():
        return cell
    if _STARS.fullmatch(cell):
        return cell.count("★") + cell.count("⭐")
    return found[1] if (found := _WORDED.fullmatch(cell)) else cell
