"""CSV and TSV: finding the delimiter."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ..._util.progress import log
from ..._util.workers import shards
from ...errors import CapeError
from ..records import InputFile, Reading, Record, text_columns
from .cells import TEXT_NAMES, is_usual_name, is_value, plain_name
from .columns import read_rows
from .grids import grid_rows
from .headers import TITLE_ROWS, filled
from .quoting import Habits, Scanner, parsed_lines, split

_HEAD_CHARS, _FIRST_LINES = 500_000, 500
_LONGEST_NAME = 5  # words
_NO_DELIMITER = "\ud800"  # Decoding never gives it.
_SPELLED = {"tab": "\t", "\\t": "\t", "none": _NO_DELIMITER}


def read_delimited(lines: Iterable[str], source: InputFile, tabs: bool) -> Iterator[Record]:
    skipped = source.reading["skip_rows"]
    lines = islice(lines, skipped, None)
    head = next(shards(lines, len, _HEAD_CHARS), [])
    delimiter = _asked_for(source.reading)
    if head and (declared := re.fullmatch(r'"?sep=([^"\n])"?\n', head[0])):
        delimiter, skipped = delimiter or declared[1], skipped + 1
        del head[0]
    delimiter = delimiter or _found(head[:_FIRST_LINES], "\t,;|" if tabs else ",;\t|", source)
    habits = Habits(head, delimiter, tabs or delimiter == "\t")
    grid = parsed_lines(chain(head, lines), skipped + 1, delimiter, habits, source)
    return read_rows(grid_rows(grid, source), source)


def starts_with_header(head: list[str]) -> bool:
    """Whether unnamed input, such as a pipe's, opens with column names like `id,text`."""
    cells = re.split(r"[,;\t]", head[0].replace('"', "")) if head else []
    short = all(len(cell.split()) <= 1 and not cell.startswith(" ") for cell in cells)
    return len(cells) > 1 and short and any(plain_name(cell) in TEXT_NAMES for cell in cells)


def _asked_for(reading: Reading) -> str | None:
    given = reading["delimiter"]
    delimiter = given and _SPELLED.get(given, given)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise CapeError(f"--delimiter is {given!r}; give one character, tab or none.")
    return delimiter


def _found(head: list[str], candidates: str, source: InputFile) -> str:
    readings = {delimiter: _rows(head, delimiter) for delimiter in candidates}
    fits = {delimiter: _fit(rows, source.reading) for delimiter, rows in readings.items()}
    in_prose = [d for d in candidates if d != "\t" and not fits[d][0] and _is_prose(readings[d])]
    best = max((d for d in candidates if d not in in_prose), key=fits.__getitem__)
    if max(fits[best]) > 0:
        if candidates[0] == "\t" != best or (len(readings[best][0]) == 1 and not fits[best][0]):
            advice = "If it is only punctuation, pass --delimiter none."
            log.warning("%s: %r is taken to part columns. %s", source.name, best, advice)
        return best
    if (even := [d for d in in_prose if fits[d][1] == 1]) and len(head) > 1:
        log.warning(
            "%s: each line is one text, though all have as many %r. If that parts columns, pass "
            "--delimiter %r.",
            *(source.name, even[0], even[0]),
        )
    return _NO_DELIMITER


def _rows(head: list[str], delimiter: str) -> list[list[str]]:
    scanner, rows = Scanner(head, delimiter), []
    for row in scanner:
        if row.cells is None:
            scanner.keep_first_line(row)
        rows.append(split(row.lines[0], delimiter) if row.cells is None else row.cells)
    return [row for row in rows if filled(row)]


def _fit(rows: list[list[str]], reading: Reading) -> tuple[int, float]:
    """How well a delimiter suits: the width of a header with known names, and how even rows are."""
    asked = plain_name([*text_columns(reading), "text"][0])

    def is_name(cell: str) -> bool:
        return is_usual_name(cell.strip()) or (plain_name(cell) == asked and not asked.isdecimal())

    def is_header(row: list[str]) -> bool:
        return any(map(is_name, row)) and all(len(cell.split()) <= _LONGEST_NAME for cell in row)

    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, 0
    # Below the first row, a header must be as wide as the rest.
    named = [
        len(r)
        for r in rows[:TITLE_ROWS]
        if is_header(r) and (r is rows[0] or 2 * widths[len(r)] > len(rows))
    ]
    even = max(widths.values()) / len(rows)
    ends = (sum(len(row) > 1 and len(row[at].split()) <= 1 for row in rows) for at in (0, -1))
    is_table = even >= 0.8 or max(ends) > 0.6 * len(rows)
    return max((width for width in named if width > 1), default=0), even * is_table


def _is_prose(rows: list[list[str]]) -> bool:
    """Whether the delimiter is only punctuation: a space follows it, and no id or label leads."""
    parted = [row for row in rows if len(row) > 1]
    spaced = sum(row[1].lstrip("\"'”").startswith(" ") or _splits_a_number(row) for row in parted)
    if spaced < 0.8 * len(parted):
        return False
    firsts = [row[0] for row in parted]
    labels = len(set(firsts)) <= len(firsts) / 2 and all(len(c.split()) == 1 for c in firsts)
    return len(parted) < 0.9 * len(rows) or not (
        labels or sum(map(is_value, firsts)) >= 0.8 * len(firsts)
    )


def _splits_a_number(row: list[str]) -> bool:
    return " " in row[0] and row[0][-1:].isdigit() and re.match(r"\d{3}\b", row[1]) is not None
