"""What the added columns are called, beside the input's own."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import count, takewhile
from typing import Any

from .._util.progress import log
from ..readers.tables.own_columns import family, unnumbered
from .table import as_text

_CONFIDENCE = "confidence"
_TRAILING = (
    "probability",
    "words",
    "nearest",
    "label",
    "subtheme",
    "tone",
)  # the families that may follow it


def names_for(
    added: Sequence[str], columns: list[str], cells: Callable[[str], Iterable[Any]], replace: bool
) -> list[str]:
    """With `replace`, those of an earlier run. `cells` gives a column's values."""
    earlier = _earlier_run(added, columns, cells)
    names: list[str] = []
    for name in added:
        own = next((c for c in earlier if name == (c if c in added else unnumbered(c))), None)
        names.append(own if own and replace else _unused(name, [*columns, *names]))
        if names[-1] not in (name, own):
            advice = "--replace overwrites the one that we added." if own else "Yours is kept."
            log.warning(
                "The input has a column %r already, so the new one is %r. %s",
                *(name, names[-1], advice),
            )
    return names


def _earlier_run(
    added: Sequence[str], columns: list[str], cells: Callable[[str], Iterable[Any]]
) -> list[str]:
    """Our columns stand together, around a confidence from 0 to 1. The nearest to it come first."""
    if _CONFIDENCE not in added:
        return []
    leading = set(map(family, added[: added.index(_CONFIDENCE)]))
    for at, column in reversed(list(enumerate(columns))):
        before = list(takewhile(lambda c: family(c) in leading, reversed(columns[:at])))
        if before and unnumbered(column) == _CONFIDENCE and all(map(_is_chance, cells(column))):
            after = takewhile(lambda c: family(c) in _TRAILING, columns[at + 1 :])
            return [column, *before, *after]
    return []


def _is_chance(cell: Any) -> bool:
    """Or blank. A spreadsheet may have saved it with a decimal comma, or as a percentage."""
    text = as_text(cell).strip().replace(",", ".") or "0"
    try:
        return 0 <= float(text.removesuffix("%")) <= (100 if text.endswith("%") else 1)
    except ValueError:
        return False


def _unused(name: str, columns: Collection[str]) -> str:
    taken = {column.casefold() for column in columns}
    names = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in names if candidate.casefold() not in taken)
