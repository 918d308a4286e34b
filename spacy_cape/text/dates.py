"""One date or time, as people and programs write it. Its column settles what it leaves open."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

ORDERS = ("dmy", "mdy", "ymd")
_TIME = re.compile(
    r"""(?<!\d) [T:]? (?P<h>\d\d?) : (?P<m>\d\d) (?: : (?P<s>\d\d (?:[.,]\d+)?) )?
    (?: \s? (?P<half>[ap]) \.? m \b \.? )?
    (?P<zone> \s? (?:Z|UTC|GMT)? \s? (?P<sign>[+-]) (?P<zh>\d\d?) :? (?P<zm>\d\d)? (?![\d/-])
        | \s? (?:Z|UTC|GMT) \b )?
    (?: \s (?!JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC) (?-i:[A-Z]{3,5}) \b )?
    (?: \s? [(\[] [^)\]]* [)\]] )?  # a zone's name""",
    re.VERBOSE | re.IGNORECASE,
)
_NUMERIC = re.compile(r"(?<![\d/.-])(\d\d?)([/. -]) ?(\d\d?)\2 ?((?:\d\d){1,2})(?!\d)")
_MONTH = re.compile(r"(?P<m>\d\d?)[/.-](?P<y>\d{4})|(?P<Y>\d{4})[/.M-](?P<M>\d\d?)")
_NAMED_MONTH = re.compile(r"([a-z]{3,9})[-/' ]+(\d\d)", re.IGNORECASE)  # Excel's Mar-24
_QUARTER = re.compile(r"(\d{4})[ /-]?Q([1-4])|Q([1-4])[ /-]?(\d{4})", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e\+?\d+)?", re.IGNORECASE)
_WORDED = re.compile(r"[A-Za-z]{3}|^\d{4}\D{1,2}\d\d?\D{1,2}\d")
_PACKED = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)?(\d\d)?(\d\d)?(\d\d)?")
_SPREADSHEET_EPOCH, _UNIX_EPOCH = datetime(1899, 12, 30), datetime(1970, 1, 1)
_YEARS_AHEAD = 20  # A year of two digits that would lie further ahead is of the century before.
_DAY, _INSTANT = timedelta(1), timedelta(microseconds=1)
_LONGEST = 100  # characters


class Moment(NamedTuple):
    """All the time that a spelling stands for, on its own clock."""

    start: datetime
    length: timedelta
    offset: timedelta | None = None  # of that clock from UTC, if it says


class Nanoseconds(int):
    """A time since 1970 that is finer than Python's own can hold."""


class UtcNanoseconds(Nanoseconds):
    """One whose column has a time zone."""


def has_open_order(cell: Any) -> bool:
    """Whether it is like 01/02/2024."""
    return isinstance(cell, str) and bool(_NUMERIC.search(_TIME.sub(" ", cell[:_LONGEST])))


def moment(cell: Any, order: str) -> Moment | None:
    """None if it is no whole date when read in this order."""
    with suppress(ValueError, OverflowError, TypeError):
        return _from_text(cell.strip(), order) if isinstance(cell, str) else _from_value(cell)
    return None


def seconds_of_day(text: str) -> float | None:
    """For a time with no date, or a duration."""
    found = _TIME.fullmatch(text.strip())
    return found and _clock(found).total_seconds()


def _from_text(text: str, order: str) -> Moment | None:
    if len(text) > _LONGEST or not (time := _TIME.search(text)):
        return _day(text, order) if len(text) <= _LONGEST else None
    if not (day := _day(f"{text[: time.start()]} {text[time.end() :]}".strip(" ,:"), order)):
        return None
    offset = timedelta(hours=int(time["zh"] or 0), minutes=int(time["zm"] or 0))
    offset = -offset if time["sign"] == "-" else offset
    return Moment(day.start + _clock(time), _INSTANT, offset if time["zone"] else None)


def _clock(time: re.Match[str]) -> timedelta:
    hours = int(time["h"])
    if time["half"]:
        hours = hours % 12 + 12 * (time["half"] in "pP")
    seconds = float((time["s"] or "0").replace(",", "."))
    return timedelta(hours=hours, minutes=int(time["m"]), seconds=seconds)


@lru_cache(maxsize=20_000)  # Without their times, few of a column's cells differ.
def _day(text: str, order: str) -> Moment | None:
    text = re.sub(r"[年月년월] ?", "-", text).rstrip("日일-. ")
    with suppress(ValueError, OverflowError):
        if found := _QUARTER.fullmatch(text):
            return _months(int(found[1] or found[4]), 3 * int(found[2] or found[3]) - 2, 3)
        if found := _MONTH.fullmatch(text):
            return _months(int(found["y"] or found["Y"]), int(found["m"] or found["M"]), 1)
        if _NUMBER.fullmatch(text):
            return _from_number(float(text))
        if found := _NUMERIC.search(text):
            parts = dict(zip(order, found.group(1, 3, 4), strict=True))
            day = datetime(_year(parts["y"]), int(parts["m"]), int(parts["d"]))
            text = f"{text[: found.start()]}{day:%Y-%m-%d}{text[found.end() :]}"
        elif found := _NAMED_MONTH.fullmatch(text):
            text = f"{found[1]} {_year(found[2])}"
        return _parsed(text)
    return None


def _parsed(text: str) -> Moment | None:
    from dateutil.parser import parse

    with suppress(ValueError):
        return _from_value((date if len(text) <= 10 else datetime).fromisoformat(text))
    if not _WORDED.search(text):  # dateutil would find a date in 1,200.
        return None
    # What the text leaves out comes from the default, so two of them show what that is.
    one, other = (
        parse(text, default=default, ignoretz=True)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    if (one.year, one.month) != (other.year, other.month):
        return None
    if str(one.year) not in text:
        one = one.replace(_year(str(one.year)[2:]))
    if one.hour:  # such as 3 PM
        return Moment(one, _INSTANT)
    return Moment(one, _DAY) if one.day == other.day else _months(one.year, one.month, 1)


def _year(digits: str) -> int:
    latest = date.today().year + _YEARS_AHEAD
    return int(digits) if len(digits) == 4 else latest - (latest - int(digits)) % 100


def _months(year: int, month: int, count: int) -> Moment:
    start, (years, last) = datetime(year, month, 1), divmod(month + count - 1, 12)
    return Moment(start, datetime(year + years, last + 1, 1) - start)


def _from_value(value: Any) -> Moment | None:
    if isinstance(value, Nanoseconds):
        offset = timedelta(0) if isinstance(value, UtcNanoseconds) else None
        return Moment(_UNIX_EPOCH + timedelta(microseconds=value // 1000), _INSTANT, offset)
    if isinstance(value, np.datetime64):
        return _from_text(str(value), "ymd")
    if hasattr(value, "start_time"):  # pandas' Period
        start, end = (own.floor("us").to_pydatetime() for own in (value.start_time, value.end_time))
        return Moment(start, end - start + _INSTANT)
    if isinstance(value, datetime):
        return Moment(value.replace(tzinfo=None), _INSTANT, value.utcoffset())
    if isinstance(value, date):
        return Moment(datetime(value.year, value.month, value.day), _DAY)
    return _from_number(float(value)) if isinstance(value, Real) else None


def _from_number(number: float) -> Moment | None:
    """Its size says what it counts."""
    if 1000 <= number < 3000 and number % 1 == 0:
        return _months(int(number), 1, 12)
    if 10_000 <= number < 100_000:
        start = _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
        return Moment(start, _INSTANT if number % 1 else _DAY)
    if number % 1 == 0 and (packed := _PACKED.fullmatch(f"{number:.0f}")):
        with suppress(ValueError):
            parts: list[Any] = [int(part) for part in packed.groups() if part]
            if len(parts) == 2:
                return _months(parts[0], parts[1], 1)
            return Moment(datetime(*parts), _DAY if len(parts) == 3 else _INSTANT)
    for unit in (1, 1e3, 1e6, 1e9):  # seconds since 1970, or parts of one
        if 1e8 <= number / unit < 1e10:
            return Moment(_UNIX_EPOCH + timedelta(seconds=number / unit), _INSTANT, timedelta(0))
    return None
