"""Recognising what our commands wrote into a table, when it comes back as input."""

import re
from collections.abc import Collection

# A spreadsheet would run a cell that begins so. One that looks escaped is escaped once more.
FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_NUMBERED = re.compile(r"_\d+$")
_SIGNATURES = (
    {"theme", "confidence"},
    {"predicted", "confidence"},
    {"number", "name", "keywords"},
    {"kind", "label", "labelled"},
    {"trend", "kind", "source"},
    {"query", "rank", "match"},
)


def unnumbered(column: str) -> str:
    """`confidence_2` is our `confidence`, in a table that had one already."""
    return _NUMBERED.sub("", column)


def family(column: str) -> str:
    """Such as `probability`, for `probability_food`."""
    return column.partition("_")[0]


def is_own_table(columns: Collection[str]) -> bool:
    return any(map(set(map(family, columns)).issuperset, _SIGNATURES))


def unescaped(cell: str) -> str:
    """A cell of a CSV that we wrote, as it was before."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell, 1) else cell
