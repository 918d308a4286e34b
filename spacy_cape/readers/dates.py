"""Dates as people and programs write them. dateutil reads each; its column settles the order."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cache
from numbers import Real
from typing import Any

import numpy as np

from .._util.progress import counted, log
from ..errors import CapeError, warn
from .fields import Nanoseconds
from .records import Record
from .tables.cells import name_parts
from .tables.columns import column_values

_DATE_WORDS = {"date", "datetime", "day", "time", "timestamp", "created", "published", "sent"}
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "-"}
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e\+?\d+)?", re.IGNORECASE)
_TIME = re.compile(r"(?<!\d)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[+-]\d\d:?\d\d)?")
_EITHER_ORDER = re.compile(r"(?<![\d/.-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(?:\d\d){1,2}(?!\d)")
_SPREADSHEET_EPOCH, _UNIX_EPOCH = datetime(1899, 12, 30), datetime(1970, 1, 1)
_ASK = "Pass --day-first or --no-day-first; in Python, day_first=True or False."


def column_days(
    records: Sequence[Record], column: str | None, day_first: bool | None, source: str
) -> np.ndarray:
    """Without a name, the column is the one whose name says that it holds dates."""
    if column is None:
        names = dict.fromkeys(name for record in records for name in record.fields or ())
        likely = [name for name in names if _DATE_WORDS.intersection(name_parts(name))]
        if len(likely) != 1:
            raise CapeError(
                f"{source}: it is not plain which column holds the dates. The columns are "
                f"{', '.join(map(repr, names)) or '(none)'}. Name one with --date-column."
            )
        log.info("%s: the dates are in column %r.", source, column := likely[0])
    cells = column_values(records, column, "--date-column", source)
    return read_days(cells, day_first, lambda row: records[row].place)


def read_days(
    values: Iterable[Any], day_first: bool | None, place: Callable[[int], str] = "Date {}".format
) -> np.ndarray:
    """Each value's day, in its own time zone; NaT for a blank. `place` names a value's row."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise CapeError(f"dates is {values!r:.40}. Give a list with a date for each text.")
    # Without their times, few of a column's strings differ.
    given = list(values)
    cells = [_TIME.sub("12:00", v.strip()) if isinstance(v, str) else v for v in given]
    if day_first is None:
        day_first = _order(given, place)
    parse, days = cache(_parsed), []
    for row, cell in enumerate(cells):
        try:
            days.append(parse(cell, day_first) if isinstance(cell, str) else _day(cell))
        except (ValueError, OverflowError, TypeError) as error:
            raise CapeError(
                f"{place(row)}: {given[row]!r:.60} cannot be read as a date. Write it as "
                "2024-03-31, or leave it blank."
            ) from error
    found = np.array(days, dtype="datetime64[D]")
    if len(blank := np.flatnonzero(np.isnat(found))):
        warn(
            f"No date is given for {counted(len(blank), 'texts')}, first at {place(blank[0])}. "
            "They belong to no period."
        )
    return found


def _order(cells: list[Any], place: Callable[[int], str]) -> bool:
    """Whether the day comes first, as dates such as 25/12/2024 show."""
    shown: dict[bool | None, int] = {}
    for row, cell in enumerate(cells):
        if isinstance(cell, str) and (found := _EITHER_ORDER.search(cell)):
            first, second = int(found[1]), int(found[3])
            if first != second:
                shown.setdefault(True if first > 12 else False if second > 12 else None, row)
    if True in shown and False in shown:
        one, other = (f"{cells[shown[key]]!r} at {place(shown[key])}" for key in (True, False))
        raise CapeError(f"The day comes first in {one}, and second in {other}. Write all alike.")
    if list(shown) == [None]:
        row = shown[None]
        raise CapeError(
            f"{place(row)}: in {cells[row]!r}, the day and the month could be swapped. {_ASK}"
        )
    return True in shown


def _parsed(text: str, day_first: bool) -> date | None:
    from dateutil.parser import parse

    if text.lower() in _BLANKS:
        return None
    if _NUMBER.fullmatch(text):
        return _day(float(text))
    with suppress(ValueError):
        return datetime.fromisoformat(text).date()
    text = re.sub(r"[年月]", "-", text).replace("日", " ").strip("- ")
    order = _EITHER_ORDER.search(text)
    # What the text leaves out comes from the default, so two of them show what that is.
    one, other = (
        parse(text, default=default, dayfirst=day_first and bool(order), ignoretz=True).date()
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 1))
    )
    if one != other or (order and one.day != int(order[1 if day_first else 3])):
        raise ValueError("it lacks a year or a month, or has them in the other order")
    return one


def _day(value: Any) -> date | None:
    if value is None or str(value).lower() in _BLANKS:
        return None
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[D]").item()
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    if not isinstance(value, Real):
        raise TypeError("it is no date")
    number = float(value)
    if isinstance(value, Nanoseconds):
        return (_UNIX_EPOCH + timedelta(seconds=number / 1e9)).date()
    if 1000 <= number < 3000 and number.is_integer():
        return date(int(number), 1, 1)
    if 10_000 <= number < 100_000:
        return (_SPREADSHEET_EPOCH + timedelta(days=number)).date()
    if 1e7 <= number < 3e7:
        return date.fromisoformat(f"{number:.0f}")
    for unit in (1, 1e3, 1e6, 1e9):  # seconds since 1970, or parts of one
        if 1e8 <= number / unit < 1e10:
            return (_UNIX_EPOCH + timedelta(seconds=number / unit)).date()
    raise ValueError("it is no number that stands for a date")
