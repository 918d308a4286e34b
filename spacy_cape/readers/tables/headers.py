"""Which row of a grid is its header, if any is. A guess that could be wrong is said aloud."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from ..._util.progress import log
from ..records import Reading, text_columns
from .cells import is_filled, is_usual_name, is_value, pattern_of, plain_name, word_count

Cells = Sequence[Any]
TITLE_ROWS = 20
_LONGEST_NAME = 5  # words, unless it is a question
_TITLES_OF_ONE_COLUMN = 3
_MISSING = {"na", "n/a", "nan", "null", "none", "_", "?"}
_IDENTIFIER = re.compile(r"\w+_\w+|[a-z]+[A-Z]\w*|[A-Z]\d{1,2}")


class Header(NamedTuple):
    titles: int  # rows above the table
    found: bool


class _Verdict(NamedTuple):
    is_header: bool
    sure: bool


def filled(row: Cells) -> int:
    return sum(map(is_filled, row))


def find_header(rows: Sequence[Cells], places: Sequence[str], reading: Reading) -> Header:
    """`rows` are the first that are not empty."""
    if reading["header"] is not None:
        return Header(0, reading["header"])
    width = Counter(map(filled, rows)).most_common(1)[0][0]
    at = _asked_for(rows, reading)
    if at is None:
        at = _below_titles(rows, width) if width > 1 else _below_titles_of_one_column(rows)
        verdict = _judged(rows[at], rows[at + 1 :])
    else:
        verdict = _Verdict(True, True)
    if at and verdict.is_header:
        log.warning(
            "%s is taken as the header, and the %d row(s) above it, from %s, as a title. "
            "--header or --no-header reads from the first row, and --skip-rows from another.",
            *(places[at], at, _shown(rows[0])),
        )
        return Header(at, True)
    below = [n for n, row in enumerate(rows[: _TITLES_OF_ONE_COLUMN + 1]) if _is_named(row)]
    if at or (below and below[0] > 0 and not verdict.is_header):
        log.warning(
            "%s: %s is taken as a record. If it is a title, leave it out with --skip-rows.",
            *(places[0], _shown(rows[0])),
        )
    elif not verdict.sure or (verdict.is_header and len(rows) == 1):
        taken, other = (
            ("the header", "--no-header") if verdict.is_header else ("a record", "--header")
        )
        log.warning(
            "%s: %s is taken as %s. If it is not, pass %s.",
            places[0],
            _shown(rows[0]),
            taken,
            other,
        )
    elif not verdict.is_header:
        log.info(
            "%s is a record, and the columns are numbered; --header says otherwise.", places[0]
        )
    elif len(rows[0]) == 1:
        log.info("%s: %s is the header; --no-header says otherwise.", places[0], _shown(rows[0]))
    return Header(0, verdict.is_header)


def _asked_for(rows: Sequence[Cells], reading: Reading) -> int | None:
    """The first row that has the name that the user gave for the text."""
    wanted = [*text_columns(reading), ""][0]
    if not wanted or wanted.isdecimal():
        return None
    named = (plain_name(wanted) in map(plain_name, row) for row in rows[:TITLE_ROWS])
    return next((at for at, has in enumerate(named) if has), None)


def _below_titles(rows: Sequence[Cells], width: int) -> int:
    """The first row with usual names, or else the first that is more than a title."""
    top = rows[:TITLE_ROWS]
    candidates = [at for at, row in enumerate(top) if filled(row) > 1 or not is_filled(row[0])]
    for at in candidates:
        if any(map(is_usual_name, rows[at])) and not _heads_groups(rows[at:], width):
            lead = sum(_leanings(rows[at], rows[at + 1 :]))
            narrower = all(filled(row) < min(filled(rows[at]), width) for row in rows[:at])
            if lead >= (1 if narrower else 2) and 2 * filled(rows[at]) >= width:
                return at
    full = next((at for at, row in enumerate(top) if filled(row) >= width), 0)
    if full and (
        filled(above := rows[full - 1]) > 1 or not is_filled(above[0]) or _is_named(above)
    ):
        full -= not _judged(rows[full], rows[full + 1 :]).is_header or filled(above) >= width - 1
    return full


def _heads_groups(rows: Sequence[Cells], width: int) -> bool:
    """Whether the first row's cells each stand over several columns' names."""
    has_gaps = len(rows) > 2 and filled(rows[0]) < width <= filled(rows[1])
    return has_gaps and _judged(rows[1], rows[2:]) == (True, True)


def _below_titles_of_one_column(rows: Sequence[Cells]) -> int:
    for at, row in enumerate(rows[: _TITLES_OF_ONE_COLUMN + 1]):
        if _is_named(row) or any(map(_is_sentence, row)):
            return at if _is_named(row) else 0
    return 0


def _judged(row: Cells, body: Sequence[Cells]) -> _Verdict:
    if list(map(str, row)) == list(map(str, range(len(row)))) and len(body):
        return _Verdict(True, True)  # how pandas names columns that have no names
    leanings = _leanings(row, body)
    name, data = sum(x for x in leanings if x > 0), -sum(x for x in leanings if x < 0)
    longest = max(map(word_count, row), default=0)
    if data and not name:
        return _Verdict(False, data >= 1 or longest > _LONGEST_NAME)
    if name:
        return _Verdict(
            name > data, abs(name - data) >= 1 and min(name, data) < max(name, data) / 2
        )
    shortest = min((max(map(word_count, other)) for other in body), default=2 * longest)
    return _Verdict(longest <= max(1, min(_LONGEST_NAME, (shortest - 1) / 2)), False)


def _leanings(row: Cells, body: Sequence[Cells]) -> list[float]:
    """For each filled cell: positive if it is like a column's name, negative if like a value."""
    others = [other for other in body if list(other) != list(row)]
    columns = zip_longest(row, *others)
    return [_leaning(c, list(filter(is_filled, rest))) for c, *rest in columns if is_filled(c)]


def _leaning(cell: Any, below: list[Any]) -> float:
    values = [other for other in below if plain_name(other) not in _MISSING]
    numbers = bool(values) and sum(map(is_value, values)) >= 0.9 * len(values)
    if is_value(cell):
        return -1 if numbers and not (_is_year(cell) and not any(map(_is_year, values))) else 0
    if plain_name(cell) in _MISSING:
        return -0.5
    patterns = Counter(map(pattern_of, below))
    alike, prose = patterns[pattern_of(cell)], any(word_count(other) > 3 for other in below)
    if is_usual_name(cell) and (prose or not alike):
        return 2 if numbers else 1.5
    if alike or numbers:
        return -1 if alike else 1
    if _is_sentence(cell):
        return -1
    if prose and _IDENTIFIER.fullmatch(cell.strip()):
        return 1
    asks = cell.rstrip().endswith(("?", ":"))
    if word_count(cell) > _LONGEST_NAME and not asks:
        return -0.5
    shortest = min(map(word_count, below), default=0)
    signs = (
        is_usual_name(cell, most_words=3),
        asks and not any(str(other).rstrip().endswith("?") for other in below),
        word_count(cell) <= 2 and shortest >= word_count(cell) + 3,
        len(below) >= 8 and min(patterns.values()) > 1,  # It is none of the column's categories.
    )
    return sum(signs) / 2


def _is_named(row: Cells) -> bool:
    return filled(row) > 0 and all(map(is_usual_name, filter(is_filled, row)))


def _is_sentence(cell: Any) -> bool:
    return word_count(cell) > 3 and cell.rstrip(" \"'”").endswith((".", "!", "。"))


def _is_year(cell: Any) -> bool:
    return re.fullmatch(r"(19|20)\d\d", str(cell).strip()) is not None


def _shown(row: Cells) -> str:
    return repr(" | ".join(str(cell) for cell in row if is_filled(cell))[:80])
