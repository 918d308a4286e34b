"""JSON Lines and JSON, as rows of named fields."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from ..._util.progress import log
from ..fields import Fields, flattened
from ..records import MAX_NESTING, InputFile, Problems, Record, Unreadable, joined
from . import slack
from .columns import Row, read_rows
from .json_shapes import items_of

_TOO_DEEP = f"it is nested deeper than the limit of {MAX_NESTING} levels"


def read_json_lines(lines: Iterable[str], source: InputFile) -> Iterator[Record]:
    return read_rows(_line_rows(lines, source.name, source.problems), source)


def read_json(lines: Iterable[str], source: InputFile) -> Iterator[Record]:
    """It is read whole."""
    name, problems = source.name, source.problems
    if slack.is_side_file(value := _parsed(lines, name), name):
        log.info("Left out %s, which holds none of a Slack export's messages.", name)
        return iter(())
    items, key = items_of(value, source)
    rows = (
        row
        for n, item in enumerate(items, 1)
        if not slack.is_notice(item)
        for row in _row(item, f"{name}, item {n}", problems)
    )
    return map(slack.as_shown, read_rows(rows, source, key))


def _line_rows(lines: Iterable[str], name: str, problems: Problems) -> Iterator[Row]:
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


def _parsed(lines: Iterable[str], name: str) -> Any:
    text = joined(lines, name)
    try:
        return json.loads(text.rstrip() or "[]")
    except RecursionError:
        raise Unreadable(f"{name}, line 1: {_TOO_DEEP}. Flatten it.") from None
    except ValueError as error:
        at, problem = getattr(error, "lineno", 1), getattr(error, "msg", error)
        raise Unreadable(f"{name}, line {at}: not valid JSON ({problem}). Correct it.") from error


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
        yield place, Fields(flattened(value), cells=value)


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level:
        inside = (item.values() if isinstance(item, dict) else item for item in level)
        level = [item for items in inside for item in items if isinstance(item, dict | list)]
        depth += 1
    return depth
