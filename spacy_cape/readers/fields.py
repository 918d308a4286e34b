"""A table's row as its file had it, so that it can be written out again unchanged."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple


class Formatted(NamedTuple):
    """A spreadsheet's number or date, with the format that shows it, such as `00000`."""

    value: Any
    format: str


class Column(NamedTuple):
    title: str  # as in the file, where it may be empty or repeated
    arrow_type: Any = None
    categories: tuple[Any, ...] = ()  # in their order
    subtitles: tuple[Any, ...] = ()  # its cells in a survey's further header rows
    hidden: bool = False


class Fields(dict[str, Any]):
    """Values to look up by name. `cells` are those to write out, where the two differ."""

    __slots__ = ("cells", "columns")

    def __init__(
        self,
        values: Iterable[tuple[str, Any]] = (),
        cells: Mapping[str, Any] | None = None,
        columns: Mapping[str, Column] | None = None,  # one object for all of a table's rows
    ) -> None:
        super().__init__(values)
        self.cells, self.columns = cells, columns


class UnsavedFormula(str):
    """A sheet's formula whose value was never worked out."""


def flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested fields go by dotted names, such as `review.body`."""
    for key, value in fields.items():
        yield prefix + key, value
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
