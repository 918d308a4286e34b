"""From rows of named fields to records: which column holds the text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from ..._util.progress import log
from ...errors import CapeError
from ..fields import UnsavedFormula
from ..records import InputFile, Record, Unreadable, text_columns
from .cells import MORE_TEXT_NAMES, TEXT_NAMES, is_value, name_parts, plain_name, word_count

Row = tuple[str, Mapping[str, Any]]  # a place, and the fields there
SAMPLE_ROWS = 100
_ABOUT_THE_WRITER = {"user", "author", "profile", "bio"}
_PLAIN = {str, int, type(None)}
_UNSAVED = "is a formula with no saved value, which a spreadsheet adds when it saves the file"


class Chosen(NamedTuple):
    texts: tuple[str, ...]
    id: str | None
    group: str | None


def read_rows(rows: Iterable[Row], source: InputFile, key: str | None = None) -> Iterator[Record]:
    """`key` is the column of ids, unless the user names one."""
    rows = iter(rows)
    if head := list(islice(rows, SAMPLE_ROWS)):
        declared = getattr(head[0][1], "columns", None) or ()
        columns = list(dict.fromkeys(chain(declared, *(fields for _, fields in head))))
        chosen = choose_columns(columns, [fields for _, fields in head], source)
        yield from records_of(chain(head, rows), chosen._replace(id=chosen.id or key), source)


def choose_columns(
    columns: list[str], sample: Iterable[Mapping[str, Any]], source: InputFile
) -> Chosen:
    """The sample is read only if the names leave the choice open."""
    reading, name = source.reading, source.name
    texts = [str(_named(n, "--text-column", columns, name)) for n in text_columns(reading)]
    texts = texts or [column for column in columns if plain_name(column) == "text"][:1]
    texts = texts or [_find_text(list(sample), columns, name)]
    for text in texts:
        if twins := [column for column in repeats_of(text, columns) if column not in texts]:
            log.warning(
                "%s has several columns named %r, and the first is read. --text-column %r reads "
                "the next.",
                *(name, text, twins[0]),
            )
    return Chosen(
        tuple(dict.fromkeys(texts)),
        _named(reading["id_column"], "--id-column", columns, name),
        _named(reading["group_by"], "--group-by", columns, name),
    )


def records_of(rows: Iterable[Row], chosen: Chosen, source: InputFile) -> Iterator[Record]:
    for place, fields in rows:
        values = [_field(fields, name, default=KeyError) for name in chosen.texts]
        identity, group = _field(fields, chosen.id), _field(fields, chosen.group)
        is_plain = {*map(type, values), type(identity), type(group)} <= _PLAIN
        if not is_plain and (problem := _problem(chosen.texts, values, identity, group)):
            source.problems.report(place, problem)
            continue
        parts = [str(v) for v in values if v is not None and v is not KeyError]
        text = "\n\n".join(filter(None, parts)).replace("\r\n", "\n")
        group = None if group in (None, "") else str(group)
        yield Record(text, place, identity, group, fields=fields, columns=chosen.texts)


def _problem(names: Sequence[str], values: list[Any], *others: Any) -> str | None:
    if all(value is KeyError for value in values):
        return f"there is no {names[0]!r} field"
    for name, value in zip(names, values, strict=True):
        if isinstance(value, list | dict | bytes):
            return f"{name!r} holds a {type(value).__name__}, not text"
    unsaved = [cell for cell in (*values, *others) if isinstance(cell, UnsavedFormula)]
    return f"{unsaved[0]!r:.60} {_UNSAVED}" if unsaved else None


def column_names(records: Sequence[Record]) -> list[str]:
    return list(dict.fromkeys(column for record in records for column in record.fields or ()))


def repeats_of(column: str, columns: Iterable[str]) -> list[str]:
    """The later columns that have the same title."""
    return list(filter(re.compile(rf"{re.escape(column)} \(\d+\)").fullmatch, columns))


def column_values(records: Sequence[Record], wanted: str, option: str, name: str) -> list[Any]:
    """Each record's cell in a column that the user names by `option`."""
    column = _named(wanted, option, column_names(records), name)
    values = [_field(record.fields or {}, column) for record in records]
    for record, value in zip(records, values, strict=True):
        if isinstance(value, UnsavedFormula):
            raise CapeError(f"{record.place}: {value!r:.60} {_UNSAVED}. Open it and save it.")
    return values


def _field(fields: Mapping[str, Any], column: str | None, default: Any = None) -> Any:
    if column is None:
        return default
    if column in fields:
        value = fields[column]
    else:
        value = next((v for k, v in fields.items() if plain_name(k) == plain_name(column)), default)
    return None if value != value else value  # NaN is how pandas writes what is missing.


def _named(wanted: str | None, option: str, columns: list[str], name: str) -> str | None:
    if wanted is None or wanted in columns:
        return wanted
    for column in columns:
        if plain_name(column) == plain_name(wanted):
            return column
    if wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        return columns[int(wanted) - 1]
    raise Unreadable(
        f"{name} has no column {wanted!r}. Its columns are {_listed(columns)}. "
        f"Name one of them with {option}."
    )


def _find_text(sample: Sequence[Mapping[str, Any]], columns: list[str], name: str) -> str:
    counts = {
        c: [word_count(row.get(c)) for row in sample if not is_value(row.get(c))] for c in columns
    }
    words = {column: sum(own) / max(len(sample), 1) for column, own in counts.items()}
    own = [c for c in columns if _ABOUT_THE_WRITER.isdisjoint(name_parts(c)) or _names_text(c)]
    most = max(words.values(), default=0)
    prose = [c for c in columns if words[c] >= max(3, most / 5)]
    plainest = [c for c in columns if plain_name(c) in TEXT_NAMES and (c in prose or not prose)]
    named = [c for c in columns if _names_text(c) and _holds_texts([r.get(c) for r in sample])]
    named_prose = [c for c in named if c in prose]
    for candidates in (columns, plainest, named_prose, named, prose):
        if len(candidates) == 1:
            (found,) = candidates
            if found not in prose and (longer := [c for c in prose if c in own]):
                log.warning(
                    "%s: the text is taken from column %r, though %r is longer. --text-column "
                    "settles it.",
                    *(name, found, longer[0]),
                )
            elif len(columns) > 1:
                log.info("%s: the text is in column %r.", name, found)
            return found
    raise Unreadable(
        f"{name}: it is not plain which column holds the text. The columns are "
        f"{_listed(columns)}. Name one with --text-column."
    )


def _names_text(column: str) -> bool:
    return not (TEXT_NAMES | MORE_TEXT_NAMES).isdisjoint(name_parts(column)[-1:])


def _holds_texts(values: list[Any]) -> bool:
    """And not numbers, file names, a few categories or an occasional remark."""
    texts = [v for v in values if isinstance(v, str) and v.strip() and not is_value(v)]
    return len(set(texts)) > len(values) / 2 and any(word_count(text) > 1 for text in texts)


def _listed(columns: list[str]) -> str:
    return ", ".join(repr(column[:40]) for column in columns[:50]) or "(none)"
