"""From rows of named fields to records: which column holds the text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from .._util.progress import log
from ..errors import CapeError
from .records import Problems, Reading, Record

Row = tuple[str, Mapping[str, Any]]  # a place, and the fields there
SAMPLE_ROWS = 100
_TEXT_NAMES = {"text", "body", "content", "document", "review", "comment", "message", "sentence"}


def plain_name(name: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


def names_text(cell: object, reading: Reading) -> bool:
    """Whether a cell could be the header of the text column."""
    wanted = {plain_name(reading["text_column"])} if reading["text_column"] else _TEXT_NAMES
    return plain_name(cell) in wanted


def word_count(value: object) -> float:
    """Roughly: three wide characters count as a word, for scripts without spaces."""
    if not isinstance(value, str):
        return 0
    return len(value[:2000].split()) + sum(char >= "\u0e00" for char in value[:2000]) / 3


def read_rows(
    rows: Iterable[Row], name: str, reading: Reading, problems: Problems
) -> Iterator[Record]:
    rows = iter(rows)
    head = list(islice(rows, SAMPLE_ROWS))
    if not head:
        return
    columns = list(dict.fromkeys(column for _, fields in head for column in fields))
    text = _named(reading["text_column"], "--text-column", columns, name)
    identity = _named(reading["id_column"], "--id-column", columns, name)
    group = _named(reading["group_by"], "--group-by", columns, name)
    if text is None:
        text = _find_text([fields for _, fields in head], columns, name)
    for place, fields in chain(head, rows):
        value = _field(fields, text, default=KeyError)
        if value is KeyError:
            problems.report(place, f"there is no {text!r} field")
        elif isinstance(value, list | dict | bytes):
            problems.report(place, f"{text!r} holds a {type(value).__name__}, not text")
        else:
            key = _field(fields, group)
            yield Record(
                "" if value is None or value != value else str(value).replace("\r\n", "\n"),
                place,
                _field(fields, identity),
                None if key in (None, "") else str(key),
                fields=fields,
            )


def column_values(records: Sequence[Record], wanted: str, option: str, name: str) -> list[Any]:
    """Each record's cell in a column that the user names by `option`."""
    columns = list(dict.fromkeys(column for record in records for column in record.fields or ()))
    column = _named(wanted, option, columns, name)
    return [_field(record.fields or {}, column) for record in records]


def _field(fields: Mapping[str, Any], column: str | None, default: Any = None) -> Any:
    if column is None:
        return default
    if column in fields:
        return fields[column]
    return next((v for k, v in fields.items() if plain_name(k) == plain_name(column)), default)


def _named(wanted: str | None, option: str, columns: list[str], name: str) -> str | None:
    if wanted is None or wanted in columns:
        return wanted
    for column in columns:
        if plain_name(column) == plain_name(wanted):
            return column
    if wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        return columns[int(wanted) - 1]
    raise CapeError(
        f"{name} has no column {wanted!r}. Its columns are {_listed(columns)}. "
        f"Name one of them with {option}."
    )


def _find_text(sample: Sequence[Mapping[str, Any]], columns: list[str], name: str) -> str:
    for column in columns:
        if plain_name(column) == "text":
            return column
    words = {c: sum(word_count(row.get(c)) for row in sample) / len(sample) for c in columns}
    prose = [c for c in columns if words[c] >= max(3, max(words.values()) / 5)]
    named = [c for c in columns if plain_name(c) in _TEXT_NAMES and (c in prose or not prose)]
    for candidates in (columns, named, prose):
        if len(candidates) == 1:
            log.info("%s: the text is in column %r.", name, candidates[0])
            return candidates[0]
    raise CapeError(
        f"{name}: it is not plain which column holds the text. The columns are "
        f"{_listed(columns)}. Name one with --text-column."
    )


def _listed(columns: list[str]) -> str:
    return ", ".join(repr(column[:40]) for column in columns[:50]) or "(none)"
