"""The conditions of `where`. They compare values, however those are spelt."""

import math
import operator
import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..errors import CapeError, warn
from ..text.conventions import Conventions
from ..text.dates import ORDERS, moment
from ..text.values import Moments, Numbers, one_moment, one_number, read_moments, read_numbers
from .metadata import PATH, AllOf, Filter, NoneOf, plain

_SIGNS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
_BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_LAST = chr(0x10FFFF)  # It sorts after anything that can follow a prefix.
_CODE = re.compile(r"0\d+|\d{16,}")  # Such digits are a name, which only the same digits equal.


class MetadataFields:
    """Each field is put into arrays when it is first asked for."""

    def __init__(self, metadata: Sequence[dict[str, Any] | None]) -> None:
        self._metadata, self._fields = metadata, dict[tuple, _Field]()
        self.names = {name for own in metadata if own for name in own}

    def meeting(self, where: Filter, conventions: Conventions) -> np.ndarray:
        """Whether each record passes."""
        if isinstance(where, Mapping):
            each = [self._field(name, conventions).meeting(own) for name, own in where.items()]
        elif isinstance(where, AllOf | NoneOf):
            each = [self.meeting(own, conventions) for own in where.filters]
        elif isinstance(where, list | tuple):
            each = [self.meeting(own, conventions) for own in where]
        else:
            raise CapeError(
                f'where is {where!r:.40}. Give a dict such as {{"team": "ops"}}, or a list.'
            )
        met = np.array(each, bool).reshape(len(each), len(self._metadata))
        if isinstance(where, Mapping | AllOf):
            return np.logical_and.reduce(met)
        return met.any(axis=0) != isinstance(where, NoneOf)

    def _field(self, name: str, conventions: Conventions) -> "_Field":
        if name not in self.names:
            known = ", ".join(map(repr, sorted(self.names)[:50])) or "none"
            warn(f"No record has the field {name!r}. Those that there are: {known}.")
        if (key := (name, *conventions.items())) not in self._fields:
            values = [own.get(name) if own else None for own in self._metadata]
            self._fields[key] = _Field(name, values, conventions)
        return self._fields[key]


class _Span(NamedTuple):
    """A value as the field's cells are read: from `start` to before `end`, if it has a length."""

    cells: np.ndarray
    start: Any
    end: Any = None

    def met(self, bound: str) -> np.ndarray:
        if self.end is None or bound in ("gte", "lt"):
            return _BOUNDS[bound](self.cells, self.start)
        return self.cells >= self.end if bound == "gt" else self.cells < self.end


class _Field:
    """A list's items each count as a value. Conditions are worked out on the distinct ones."""

    def __init__(self, name: str, values: Sequence[Any], conventions: Conventions) -> None:
        lists = [value or [None] if isinstance(value, list) else [value] for value in values]
        items = [
            str(item) if isinstance(item, dict | list) else item for own in lists for item in own
        ]
        self._name, self._size, self._conventions = name, len(values), conventions
        self._records = np.arange(len(values)).repeat(list(map(len, lists)))
        keys = list(zip(map(type, items), items, strict=True))  # True is not 1.
        distinct = sorted(dict.fromkeys(keys), key=lambda key: self._spelt(key[1]))
        codes = {key: code for code, key in enumerate(distinct)}
        self._codes = np.array([codes[key] for key in keys], dtype=np.int32)
        self._cells = [cell for _, cell in distinct]
        self._texts = list(map(self._spelt, self._cells))

    def meeting(self, condition: Any) -> np.ndarray:
        """`not` is of the record, so it turns away a list if any of its items is unwanted."""
        if isinstance(condition, Mapping) and "not" in condition:
            rest = {key: bound for key, bound in condition.items() if key != "not"}
            return self.meeting(rest) & ~self.meeting(condition["not"])
        if isinstance(condition, list | tuple) and any(isinstance(c, Mapping) for c in condition):
            return np.logical_or.reduce(list(map(self.meeting, condition)))
        met = self._cells_meeting(condition)[self._codes]
        if len(met) == self._size:
            return met
        return np.bincount(self._records[met], minlength=self._size) > 0

    def _cells_meeting(self, condition: Any) -> np.ndarray:
        if isinstance(condition, range | slice) and condition.step in (None, 1):
            condition = {"gte": condition.start, "lt": condition.stop}
        met = np.full(len(self._cells), isinstance(condition, Mapping))
        if isinstance(condition, Mapping):
            for key, bound in condition.items():
                met &= self._bounded(_SIGNS.get(key) or str(key), plain(bound))
        elif callable(condition):
            raise CapeError(
                f"where has a function for {self._name!r}. Give a value, a list or a range."
            )
        elif isinstance(condition, Iterable) and not isinstance(condition, str):
            for one in condition:
                met |= self._cells_meeting(one)
        else:
            met |= self._equal(plain(condition))
        return met

    def _equal(self, value: Any) -> np.ndarray:
        text = self._spelt(value)
        met = self._between(text, text + "\0")
        if self._name == PATH:  # A folder stands for all that is in it.
            folder = text.removeprefix("./").rstrip("/")
            return met | self._between(f"{folder}/", f"{folder}/{_LAST}")
        if _CODE.fullmatch(text):
            return met
        try:
            span = self._span(value, exactly=True)
        except CapeError:
            if not met.any():  # Its very spelling needs no reading.
                raise
            return met
        return met if span is None else met | (span.met("gte") & span.met("lte"))

    def _bounded(self, key: str, bound: Any) -> np.ndarray | bool:
        if key not in (*_BOUNDS, "prefix"):
            raise CapeError(
                f"where has {key!r} for {self._name!r}. Use gt, gte, lt, lte, prefix or not."
            )
        if bound is None:
            return True
        text = self._spelt(bound)
        if key == "prefix":
            return self._between(text, text + _LAST)
        if span := self._span(bound, exactly=False):
            return span.met(key)
        end = text + "\0"
        ends = {"gt": (end, _LAST), "gte": (text, _LAST), "lt": ("\0", text), "lte": ("\0", end)}
        return self._between(*ends[key])

    def _span(self, value: Any, exactly: bool) -> _Span | None:
        """None if it is to be compared as text."""
        text, place = str(value), f"The value that {self._name!r} is compared with"
        if isinstance(value, bool) or not any(map(str.isdigit, text)):
            return None
        is_date = any(moment(value, order) for order in ORDERS)
        is_number = not math.isnan(one_number(value, ".", place))
        # 2024 is a year only where the field has no numbers.
        if is_date and not (is_number and self._has_numbers):
            return self._among_dates(value, place, exactly)
        if not is_number:
            return None
        numbers = self._numbers
        if not exactly:
            self._check(numbers.unread, ~np.isnan(numbers.values), "number")
        elif isinstance(value, str) and self._with_digits(numbers.unread):
            return None  # Among such versions as 1.2.3, 1.10 is not 1.1.
        return _Span(numbers.values, one_number(value, numbers.mark, place))

    def _among_dates(self, value: Any, place: str, exactly: bool) -> _Span | None:
        """A time that has a zone is compared in UTC with the cells that have one."""
        starts, offsets, order, unread = self._moments
        if not exactly:
            self._check(unread, ~np.isnat(starts), "date")
        wanted = one_moment(value, order, place)
        if wanted is None:
            raise CapeError(
                f"{place}, {value!r}, is not written as its dates are. Write 2024-03-31."
            )
        if wanted.offset is not None:
            shifts = np.timedelta64(wanted.offset) - offsets
            starts = np.where(np.isnat(shifts), starts, starts + shifts)
        start = np.datetime64(wanted.start, "us")
        return _Span(starts, start, start + np.timedelta64(wanted.length))

    def _check(self, unread: list[int], read: np.ndarray, kind: str) -> None:
        """A range leaves out a cell that cannot be read, which must not go unsaid."""
        if odd := self._with_digits(unread) if read.any() else unread:
            problem = f"{self._place(odd[0])}: {self._cells[odd[0]]!r:.60} is no {kind}"
            if len(odd) > read.sum():
                raise CapeError(f"{problem}, so a range of {kind}s cannot apply to that field.")
            warn(f"{problem}, so no range of {kind}s has it. Correct it, and update the index.")

    def _with_digits(self, cells: list[int]) -> list[int]:
        return [cell for cell in cells if any(map(str.isdigit, self._texts[cell]))]

    @cached_property
    def _has_numbers(self) -> bool:
        read = read_numbers(self._cells, {"decimal_comma": False}, self._place)
        return bool((~np.isnan(read.values)).sum() > len(self._with_digits(read.unread)))

    @cached_property
    def _numbers(self) -> Numbers:
        return read_numbers(self._cells, self._conventions, self._place)

    @cached_property
    def _moments(self) -> Moments:
        return read_moments(self._cells, self._conventions, self._place)

    def _place(self, cell: int) -> str:
        return f"{self._name!r} of record {self._records[(self._codes == cell).argmax()]}"

    def _between(self, low: str, high: str) -> np.ndarray:
        met = np.zeros(len(self._texts), dtype=bool)
        met[bisect_left(self._texts, low) : bisect_left(self._texts, high)] = True
        return met

    def _spelt(self, value: Any) -> str:
        """Alike for 2, 2.0 and "2", and for "Ops" and " ops". What is missing is empty."""
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        text = "" if value is None else str(value)
        return text if self._name == PATH else text.strip().casefold()
