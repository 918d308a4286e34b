"""A column's dates or numbers. How they are written is settled once, from all of its cells."""

import math
import re
import sys
from collections.abc import Callable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ..errors import CapeError
from .conventions import Conventions, DateConventions
from .dates import ORDERS, Moment, has_open_order, moment, seconds_of_day

Place = Callable[[int], str]  # names a cell by its row
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "-", "\\n"}
_NO_DATE = re.compile(r"[0\s:./T-]+")
# What programs write for want of a date.
_PLACEHOLDERS = np.array(
    ["0001-01-01", "1899-12-30", "1900-01-01", "1969-12-31", "1970-01-01", "9999-12-31"], "M8[D]"
)
_NEAR = np.timedelta64(3650, "D")
_UNIT = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺]|[A-Z]{3}(?= )|kr\.?|zł)"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+−(]?) ?{_UNIT}? ?(?P<inner>[-−]?)(?P<digits>[\d.,'’ ]*\d[.,]?)"
    rf"(?P<power>[eE][-+]?\d+)? ?(?:{_UNIT}|(?<= )[A-Z]{{3}}|%)?\)?"
)
_DECIMAL = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{other}'’ ])(?:\d\d\d?\2)*\d{{3}})(?:[{mark}](\d*))?")
    for mark, other in (".,", ",.")
}


class Moments(NamedTuple):
    starts: np.ndarray  # NaT for a cell that has no date
    offsets: np.ndarray  # from UTC, or NaT where the cell does not say
    order: str | None  # None if nothing in the column shows it
    unread: list[int]  # the rows that are neither blank nor dates


class Numbers(NamedTuple):
    values: np.ndarray  # NaN for a cell that has no number
    mark: str | None  # the decimal one, if anything in the column shows it
    unread: list[int]


def is_blank(cell: Any) -> bool:
    return cell is None or str(cell).strip().lower() in _BLANKS


def read_moments(cells: Sequence[Any], conventions: DateConventions, place: Place) -> Moments:
    order = _order(cells, conventions, place)
    blank = [is_blank(cell) or bool(_NO_DATE.fullmatch(str(cell))) for cell in cells]
    found = [
        None if none else moment(c, order or "dmy") for c, none in zip(cells, blank, strict=True)
    ]
    starts = np.array([own and own.start for own in found], "M8[us]")
    days = starts.astype("M8[D]")
    real = days[~np.isnat(days) & ~np.isin(days, _PLACEHOLDERS)]
    for day in _PLACEHOLDERS if len(real) else ():
        if np.abs(real - day).min() > _NEAR:
            starts[days == day] = np.datetime64("NaT", "us")
    unread = [row for row, own in enumerate(found) if own is None and not blank[row]]
    return Moments(starts, np.array([own and own.offset for own in found], "m8[us]"), order, unread)


def _order(cells: Sequence[Any], conventions: DateConventions, place: Place) -> str | None:
    """Of the day, the month and the year, in dates such as 01/02/24."""
    if conventions.get("year_first"):
        return "ymd"
    if (day_first := conventions.get("day_first")) is not None:
        return "dmy" if day_first else "mdy"
    readings = {
        row: own
        for row, cell in enumerate(cells)
        if has_open_order(cell) and any(own := [moment(cell, order) for order in ORDERS])
    }
    if not readings:
        return None
    possible: dict[str, list[Any]] = {
        order: list(own)
        for order, own in zip(ORDERS, zip(*readings.values(), strict=True), strict=True)
        if all(own)
    }
    if not possible:
        one, other = (
            next(f"{cells[row]!r} at {place(row)}" for row, own in readings.items() if not own[n])
            for n in (1, 0)
        )
        raise CapeError(f"The day comes first in {one}, and second in {other}. Write all alike.")
    # Few write the year first in two digits, so that is suspected only if it brings dates closer.
    spans = {order: max(own).start - min(own).start for order, own in possible.items()}
    if len(possible) > 1 and "ymd" in possible and min(spans, key=spans.__getitem__) != "ymd":
        del possible["ymd"]
    for row, *each in zip(readings, *possible.values(), strict=True):
        if len(set(each)) > 1:
            year = "ymd" in possible
            doubt = (
                "the year could come first or last"
                if year
                else "the day and the month could be swapped"
            )
            raise CapeError(
                f"{place(row)}: in {cells[row]!r}, {doubt}. Pass {'--year-first, ' * year}"
                f"--day-first or --no-day-first; in Python, {'year_first=True, or ' * year}"
                "day_first=True or False."
            )
    return next(iter(possible)) if len(possible) == 1 else None


def one_moment(cell: Any, order: str | None, place: str) -> Moment | None:
    """For a value that is compared with a column of that order."""
    return moment(cell, order or _order([cell], {}, lambda _: place) or "dmy")


def read_numbers(cells: Sequence[Any], conventions: Conventions, place: Place) -> Numbers:
    pairs = [(_number(cell, "."), _number(cell, ",")) for cell in cells]
    both = np.array(pairs, float).reshape(-1, 2)
    points, commas = both[:, 0], both[:, 1]
    given = conventions.get("decimal_comma")
    mark = _mark(cells, points, commas, place) if given is None else ".,"[given]
    # A cell that can be read in only one way is, whatever the others do.
    first, second = (commas, points) if mark == "," else (points, commas)
    values = np.where(np.isnan(first), second, first)
    unread = [row for row in np.flatnonzero(np.isnan(values)).tolist() if not is_blank(cells[row])]
    return Numbers(values, mark, unread)


def _mark(cells: Sequence[Any], points: np.ndarray, commas: np.ndarray, place: Place) -> str | None:
    """1,200 is twelve hundred, or one and a fifth."""
    only = {
        ".": (np.isnan(commas) > np.isnan(points)).any(),
        ",": (np.isnan(points) > np.isnan(commas)).any(),
    }
    if only["."] != only[","]:
        return max(only, key=only.__getitem__)
    if not (open_rows := np.flatnonzero(np.abs(points - commas) > 0).tolist()):
        return None
    spelt = [re.sub(r"[^\d.,]", "", cells[row]) for row in open_rows]
    whole = [abs(value) for value, other in zip(points, commas, strict=True) if value == other]
    if len(signs := {text[-4] for text in spelt}) == 1 and whole and not only["."]:
        # What writes 950 with no decimals writes none that end in 0, and 1200 has no separator.
        separates, is_decimal = any(text.endswith("0") for text in spelt), max(whole) >= 1000
        if separates != is_decimal:
            return signs.pop() if is_decimal else ({".", ","} - signs).pop()
    raise CapeError(
        f"{place(open_rows[0])}: {cells[open_rows[0]]!r} may have decimals or thousands. Pass "
        "--decimal-comma or --no-decimal-comma; in Python, decimal_comma=True or False."
    )


def one_number(cell: Any, mark: str | None, place: str) -> float:
    """For a value that is compared with a column of that decimal mark. NaN if it is none."""
    conventions = Conventions(decimal_comma=mark == "," if mark else None)
    return read_numbers([cell], conventions, lambda _: place).values.item()


def _number(cell: Any, mark: str) -> float:
    """A time of day or a duration counts in seconds."""
    if not isinstance(cell, str):
        is_number = isinstance(cell, Real | Decimal) and not isinstance(cell, bool)
        return float(cell) if is_number and abs(cell) < sys.float_info.max else math.nan
    if ":" in cell and (seconds := seconds_of_day(cell)) is not None:
        return seconds
    amount = len(cell) < 50 and _AMOUNT.fullmatch(" ".join(cell.split()))
    if not amount or not (found := _DECIMAL[mark].fullmatch(amount["digits"].strip())):
        return math.nan
    whole = re.sub(r"\D", "", found[1])
    size = float(f"0{whole}.{found[3] or 0}{amount['power'] or ''}")
    return -size if amount["sign"] not in ("", "+") or amount["inner"] else size
