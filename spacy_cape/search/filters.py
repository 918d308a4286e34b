"""Records' metadata, and the conditions of `where` on it."""

import math
import operator
import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, time
from pathlib import PurePath
from typing import Any

import numpy as np

from ..errors import CapeError

Where = Mapping[str, Any]
PATH = "path"
_SIGNS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
_BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?", re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?")
_LAST = chr(0x10FFFF)  # It sorts after anything that can follow a prefix.


def plain(value: Any) -> Any:
    """As JSON can hold it. Dates become text that sorts as they do."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else str(value)
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if isinstance(value, Mapping):
        return {str(key): plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(plain, value))
    if value is None or str(value) in ("nan", "NaT", "<NA>"):
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return value.as_posix() if isinstance(value, PurePath) else str(value)


def checked_metadata(metadata: Iterable[Where | None] | None, count: int) -> list[dict[str, Any]]:
    if metadata is None:
        return [{}] * count
    given = list(metadata) if isinstance(metadata, Iterable) else [metadata]
    for number, own in enumerate(given):
        if not isinstance(own, Mapping | None):
            raise CapeError(
                f"The metadata of text {number} is {own!r:.40}. Give a list with a dict for each "
                'text, such as {"team": "ops"}.'
            )
    if len(given) != count:
        raise CapeError(f"There are {len(given):,} dicts of metadata for {count:,} texts.")
    return [plain(own or {}) for own in given]


class MetadataFields:
    """Each field is put into arrays when it is first asked for."""

    def __init__(self, metadata: Sequence[dict[str, Any] | None]) -> None:
        self._metadata, self._fields = metadata, dict[str, _Field]()
        self.names = {name for own in metadata if own for name in own}

    def meeting(self, where: Where) -> np.ndarray:
        """Whether each record meets every condition."""
        met = np.ones(len(self._metadata), dtype=bool)
        for name, condition in where.items():
            if name not in self._fields:
                self._fields[name] = _Field(
                    [own.get(name) if own else None for own in self._metadata]
                )
            met &= self._fields[name].meeting(name, condition)
        return met


class _Field:
    """A list's items each count as a value. A table's `2021` is both a text and a number."""

    def __init__(self, values: Sequence[Any]) -> None:
        lists = [value or [None] if isinstance(value, list) else [value] for value in values]
        spelt = [_spelt(value) for own in lists for value in own]
        self._size, self._texts = len(values), sorted(set(spelt))
        self._records = np.arange(len(values)).repeat(list(map(len, lists)))
        codes = {text: code for code, text in enumerate(self._texts)}
        self._codes = np.array([codes[text] for text in spelt], dtype=np.int32)
        self._numbers = np.array(list(map(_number, self._texts)))[self._codes]

    def meeting(self, name: str, condition: Any) -> np.ndarray:
        met = self._values_meeting(name, condition)
        if len(met) == self._size:
            return met
        return np.bincount(self._records[met], minlength=self._size) > 0

    def _values_meeting(self, name: str, condition: Any) -> np.ndarray:
        if isinstance(condition, range | slice) and condition.step in (None, 1):
            condition = {"gte": condition.start, "lt": condition.stop}
        if isinstance(condition, Mapping):
            met = np.ones(len(self._codes), dtype=bool)
            for key, bound in condition.items():
                met &= self._bounded(name, _SIGNS.get(key) or str(key), plain(bound))
            return met
        if callable(condition):
            raise CapeError(f"where has a function for {name!r}. Give a value, a list or a range.")
        if isinstance(condition, Iterable) and not isinstance(condition, str):
            met = np.zeros(len(self._codes), dtype=bool)
            for one in condition:
                met |= self._values_meeting(name, one)
            return met
        text = _spelt(value := plain(condition))
        met = self._between(text, text + "\0")
        if name == PATH:  # A folder stands for all that is in it.
            folder = text.removeprefix("./").rstrip("/")
            return met | self._between(f"{folder}/", f"{folder}/{_LAST}")
        return (
            met | (self._numbers == value)
            if type(value) in (int, float) and abs(value) < 2**53
            else met
        )

    def _bounded(self, name: str, key: str, bound: Any) -> np.ndarray | bool:
        if key not in (*_BOUNDS, "prefix"):
            raise CapeError(f"where has {key!r} for {name!r}. Use gt, gte, lt, lte or prefix.")
        if bound is None:
            return True
        text = _spelt(bound)
        if key == "prefix":
            return self._between(text, text + _LAST)
        # A day or a month, or among dates a year, stands for all the times in it.
        if _DATE.fullmatch(text) or (
            len(text) == 4 and text.isdigit() and not np.isfinite(self._numbers).any()
        ):
            end = text + _LAST
        elif math.isfinite(_number(text)):
            return _BOUNDS[key](self._numbers, _number(text))
        else:
            end = text + "\0"
        low, high = {
            "gt": (end, _LAST),
            "gte": (text, _LAST),
            "lt": ("\0", text),
            "lte": ("\0", end),
        }[key]
        return self._between(low, high)

    def _between(self, low: str, high: str) -> np.ndarray:
        first, end = bisect_left(self._texts, low), bisect_left(self._texts, high)
        return (first <= self._codes) & (self._codes < end)


def _spelt(value: Any) -> str:
    """Alike for 2, 2.0 and "2", and for True and "TRUE". What is missing is empty."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = "" if value is None else str(value)
    return text.lower() if text.lower() in ("true", "false") else text


def _number(text: str) -> float:
    return float(text) if _NUMBER.fullmatch(text) else math.nan
