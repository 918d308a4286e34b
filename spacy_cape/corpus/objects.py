"""JSON Lines and JSON, as rows of named fields."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from ..errors import CapeError
from .columns import Row, word_count
from .fields import Fields
from .records import MAX_NESTING, MAX_RECORD_CHARS, Problems, Reading

_TOO_DEEP = f"it is nested deeper than the limit of {MAX_NESTING} levels"
_LONGEST_TITLE = 8  # words; an object with a longer text is a record, not a wrapper


def jsonl_rows(
    lines: Iterable[str], name: str, reading: Reading, problems: Problems
) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line.isspace() or not line:
            continue
        place = f"{name}, line {number}"
        try:
            value = json.loads(line)
        except RecursionError:
            problems.report(place, _TOO_DEEP)
        except ValueError as error:
            problems.report(place, f"not valid JSON ({getattr(error, 'msg', error)})")
        else:
            yield from _row(value, place, problems)


def json_rows(
    lines: Iterable[str], name: str, reading: Reading, problems: Problems
) -> Iterator[Row]:
    """The items of a list, which may be the only list in an object. It is read whole."""
    parts, size = [], 0
    for line in lines:
        parts.append(line)
        size += len(line)
        if size > MAX_RECORD_CHARS:
            raise CapeError(
                f"{name} is longer than the limit of {MAX_RECORD_CHARS:,} characters for one JSON "
                "value. Save it as JSON Lines, which is streamed."
            )
    try:
        value = json.loads("".join(parts).rstrip() or "[]")
    except RecursionError:
        raise CapeError(f"{name}, line 1: {_TOO_DEEP}. Flatten it.") from None
    except ValueError as error:
        at, problem = getattr(error, "lineno", 1), getattr(error, "msg", error)
        raise CapeError(f"{name}, line {at}: not valid JSON ({problem}). Correct it.") from error
    if isinstance(value, dict) and not isinstance(value.get("text"), str):
        lists = [item for item in value.values() if isinstance(item, list)]
        prose = any(word_count(item) > _LONGEST_TITLE for item in value.values())
        value = lists[0] if len(lists) == 1 and not prose else value
    for number, item in enumerate(value if isinstance(value, list) else [value], 1):
        yield from _row(item, f"{name}, item {number}", problems)


def is_json_lines(head: list[str]) -> bool:
    """Whether the first line is a whole object, and more lines follow."""
    filled = [line for line in head if line.strip()]
    try:
        return len(filled) > 1 and isinstance(json.loads(filled[0]), dict)
    except (ValueError, RecursionError):
        return False


def _row(value: Any, place: str, problems: Problems) -> Iterator[Row]:
    if value is None or isinstance(value, str):
        yield place, {"text": value}
    elif not isinstance(value, dict):
        problems.report(place, f"expected an object or a string, found a {type(value).__name__}")
    elif _depth(value) > MAX_NESTING:
        problems.report(place, _TOO_DEEP)
    else:
        yield place, Fields(_flattened(value), cells=value)


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level:
        inside = (item.values() if isinstance(item, dict) else item for item in level)
        level = [item for items in inside for item in items if isinstance(item, dict | list)]
        depth += 1
    return depth


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested fields go by dotted names, such as `review.body`."""
    for key, value in fields.items():
        yield prefix + key, value
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
