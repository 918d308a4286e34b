"""Where the records are in one JSON value: a list, a table, a map from ids, or the value itself."""

import re
from collections.abc import Collection
from typing import Any

from ..._util.progress import log
from ...errors import CapeError
from ..records import InputFile, text_columns
from .cells import MORE_TEXT_NAMES, TEXT_NAMES, is_usual_name, plain_name, word_count

_LONGEST_TITLE = 8  # words
_PROSE = 3  # words
_ID = re.compile(r".*\d.*|.{1,2}|.*[./@].*")


def items_of(value: Any, source: InputFile) -> tuple[list[Any], str | None]:
    """The records, and the field that holds their ids if the shape gives them ids."""
    if source.reading["format"] == "json-map":
        if not isinstance(value, dict):
            raise CapeError(
                f"{source.name} is no object that maps ids to texts. Leave out --format."
            )
        return _from_map(value), "id"
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value], None
    asked = [*text_columns(source.reading), "text"][0]
    if isinstance(value.get(asked), str):
        return [value], None
    if (rows := _table(value, asked)) is not None:
        return rows, None
    if isinstance(listed := value.get(name := asked.partition(".")[0]), list):
        return [{name: item} for item in listed], None
    if _is_map(value, source):
        return _from_map(value), "id"
    return _wrapped(value, source) or (
        [] if [] in value.values() and len(value) == 1 else [value]
    ), None


def _table(value: dict[str, Any], asked: str) -> list[Any] | None:
    """The rows of a table as pandas writes one: by columns, as lists, or split."""
    columns = list(value.values())
    names, data = value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(data, list):
        if all(isinstance(row, list) and len(row) == len(names) for row in data):
            return [dict(zip(map(str, names), row, strict=True)) for row in data]
        return None
    if columns and all(isinstance(c, dict) and c.keys() == columns[0].keys() for c in columns):
        inner = columns[0]
        numbered = _are_ids(inner) and not any(map(is_usual_name, inner)) and asked not in inner
        if numbered or (asked in value and asked not in inner):
            return [{name: column[row] for name, column in value.items()} for row in inner]
    elif len(columns) > 1 and all(
        isinstance(c, list) and len(c) == len(columns[0]) for c in columns
    ):
        named = asked in value or any(map(is_usual_name, value))
        if named and not any(isinstance(cell, dict) for column in columns for cell in column[:1]):
            return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    return None


def _is_map(value: dict[str, Any], source: InputFile) -> bool:
    items = [item for item in value.values() if item is not None]
    if not items or any(is_usual_name(key) and not _ID.fullmatch(key) for key in value):
        return False
    if all(isinstance(item, dict) for item in items):
        return _are_ids(value) or (len(items) > 1 and bool(set(items[0]).intersection(*items)))
    if not all(isinstance(item, str) for item in items):
        return False
    if _are_ids(value):
        return True
    if len(items) > 1:
        several = sum(word_count(item) >= _PROSE for item in items) > 1
        taken = "the id of a record" if several else "a field of one record"
        log.warning(
            "%s: %r is taken as %s. --format json-map reads keys as ids, and --text-column names "
            "one record's text.",
            *(source.name, next(iter(value)), taken),
        )
        return several
    return False


def _wrapped(value: dict[str, Any], source: InputFile) -> list[Any] | None:
    """The one list of an object that only wraps it, and has no text of its own."""
    lengths = {name: _longest(item) for name, item in value.items() if isinstance(item, list)}
    own = {name: word_count(item) for name, item in value.items() if isinstance(item, str)}
    named = [n for name, n in own.items() if plain_name(name) in TEXT_NAMES | MORE_TEXT_NAMES]
    lists = [name for name, length in lengths.items() if length >= _PROSE]
    if (
        not lists
        and len(lengths) == 1
        and not named
        and max(own.values(), default=0) <= _LONGEST_TITLE
    ):
        lists = list(lengths)
    elif not lists:
        return None
    if len(lists) == 1 and max(named, default=0) < _PROSE:
        return value[lists[0]]
    inner = next(
        (
            f".{k}"
            for item in value[lists[0]][:1]
            if isinstance(item, dict)
            for k in item
            if word_count(item[k]) >= _PROSE
        ),
        "",
    )
    log.warning(
        "%s is taken as one record. To read the items of a list in it, name that, as in "
        "--text-column %s.",
        *(source.name, lists[0] + inner),
    )
    return None


def _longest(items: list[Any], depth: int = 3) -> float:
    """The most words in any text of the first items."""
    inside = [v for item in items[:100] if isinstance(item, dict) for v in item.values()]
    deeper = _longest(inside, depth - 1) if inside and depth else 0
    return max(deeper, *map(word_count, items[:100]), 0)


def _are_ids(keys: Collection[str]) -> bool:
    return len(keys) > 0 and all(map(_ID.fullmatch, keys))


def _from_map(value: dict[str, Any]) -> list[Any]:
    return [
        {"id": key, **item} if isinstance(item, dict) else {"id": key, "text": item}
        for key, item in value.items()
    ]
