"""Lines of delimited text as rows of cells, whether or not their writer quoted them."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from ..._util.progress import log
from ..records import MAX_RECORD_CHARS, InputFile, Unreadable
from .cells import is_value, pattern_of
from .grids import Line

_CLOSING = re.compile(r'(?>(?:[^"]++|"")*)"')


class Parsed(NamedTuple):
    """One row, as CSV's rules have it."""

    number: int  # of its first line
    lines: list[str]
    cells: list[str] | None  # None if it breaks the rules


class Scanner:
    """Reads rows by CSV's rules, and can take back the lines that a stray quote swallowed."""

    def __init__(
        self, lines: Iterable[str], delimiter: str, first: int = 1, spaced: bool = False
    ) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARS))
        self._lines, self._delimiter, self._number = iter(lines), delimiter, first
        self._spaced, self._returned = spaced, deque[str]()
        self._rows = partial(csv.reader, delimiter=delimiter, skipinitialspace=spaced, strict=True)

    def __iter__(self) -> Iterator[Parsed]:
        for line in self.lines():
            number, taken = self._number - 1, [line]
            if '"' not in line and not self._spaced:
                yield Parsed(number, taken, split(line, self._delimiter))
                continue
            try:
                cells = next(self._rows(self._feed(taken)))
            except csv.Error:
                cells = None
            yield Parsed(number, taken, cells)

    def lines(self) -> Iterator[str]:
        while line := (self._returned.popleft() if self._returned else next(self._lines, "")):
            self._number += 1
            yield line

    def keep_first_line(self, row: Parsed) -> None:
        self._returned.extendleft(reversed(row.lines[1:]))
        self._number = row.number + 1

    def _feed(self, taken: list[str]) -> Iterator[str]:
        size = len(taken[0])
        yield taken[0]
        for line in self.lines():
            taken.append(line)
            if (size := size + len(line)) > MAX_RECORD_CHARS:
                return
            yield line


def split(line: str, delimiter: str) -> list[str]:
    return line.removesuffix("\n").split(delimiter) if line != "\n" else []


class Habits:
    """What a table's first lines show of how it was written.

    Writers of CSV are taken to quote. Those of TSV, and of one text a line, often do not.
    """

    def __init__(self, head: list[str], delimiter: str, tabs: bool) -> None:
        self._delimiter, self._tabs = delimiter, tabs
        plain = [split(line, delimiter) for line in head if '"' not in line and line != "\n"]
        # People who type a table put a space after each comma, also before a quote.
        self.spaced = not tabs and {cell[0] for row in plain for cell in row[1:] if cell} == {" "}
        rows = [row.cells for row in Scanner(head, delimiter, 1, self.spaced) if row.cells]
        self.width = Counter(map(len, rows or plain or [[""]])).most_common(1)[0][0]
        self._loose = tabs or self.width == 1
        self._ends = [
            {pattern_of(r[at]) for r in rows if " " not in r[at]} - {""} for at in (0, -1)
        ]
        texts = [cell for row in plain[1:] for cell in row if not is_value(cell) and " " in cell]
        self._bare_texts, self._bare_commas = bool(texts), any("," in text for text in texts)
        scanner, self._votes = Scanner(head, delimiter), Counter[bool | None]()
        self._as_excel = 0  # rows that quote just what Excel would
        self.spanning: Parsed | None = None  # a quoted text that may be lines of a lone column
        for row in scanner:
            if row.cells and len(row.lines) > 1 == self.width:
                self.spanning = self.spanning or row
            cut_short = row.cells is None and len(row.lines) > 1 and row.lines[-1] is head[-1]
            self._votes[vote := None if cut_short else self.shows_quoting(row)] += 1
            self._as_excel += vote is None and '"' in row.lines[0] and len(row.lines) == 1
            if row.cells is None or (tabs and self.could_be_rows(row)):
                scanner.keep_first_line(row)

    @property
    def never_quotes(self) -> bool:
        return self._loose and self._votes[False] > self._votes[True] + self._as_excel * self._tabs

    @property
    def surely_quotes(self) -> bool:
        return not self._tabs or self._votes[True] > 0

    def forgives(self, literal: list[str]) -> bool:
        """Whether a line that breaks CSV's rules can be taken as it stands."""
        return (self._loose or self.spaced) and len(literal) == self.width

    def shows_quoting(self, row: Parsed) -> bool | None:
        """True if only a writer that quotes would write this row, and False if only another."""
        literal = split(row.lines[0], self._delimiter)
        if '"' not in row.lines[0]:
            return None
        if row.cells is None or (len(row.cells) != self.width == len(literal)):
            return False
        if len(row.lines) > 1:
            return None if self._tabs and self.could_be_rows(row) else True
        if len(literal) != len(row.cells):
            return True
        pairs = [(raw, cell) for raw, cell in zip(literal, row.cells, strict=True) if '"' in raw]
        if any(raw == cell for raw, cell in pairs):
            return False
        if any('"' in cell or not cell for _, cell in pairs):
            return True
        # Excel quotes a comma even between tabs.
        needless = any("," not in cell or self._bare_commas for _, cell in pairs)
        return (
            False if needless and self._bare_texts and (self._tabs or self._bare_commas) else None
        )

    def could_be_rows(self, row: Parsed) -> bool:
        """Whether each line of a quoted text would also do as a row."""
        widths = {len(split(line, self._delimiter)) for line in row.lines if line != "\n"}
        return len(row.lines) > 1 and widths == {self.width}

    def look_like_rows(self, lines: list[str]) -> bool:
        """Whether they all begin, or all end, as the table's rows do, with an id or a label."""
        rows = [split(line, self._delimiter) for line in lines[:20] if line != "\n"]
        return (
            len(rows) > 1
            and all(len(row) >= self.width > 1 for row in rows[1:])
            and any(
                all(pattern_of(row[at]) in usual for row in rows)
                for at, usual in zip((0, -1), self._ends, strict=True)
            )
        )


def parsed_lines(
    lines: Iterable[str], first: int, delimiter: str, habits: Habits, source: InputFile
) -> Iterator[Line]:
    quoting, warned = source.reading["quoting"], False
    if quoting == "none" or (quoting == "auto" and habits.never_quotes):
        if quoting == "auto" and (row := habits.spanning):
            _warn_of_span(f"{source.name}, line {first - 1 + row.number}", row, as_rows=True)
        for number, line in enumerate(lines, first):
            yield f"{source.name}, line {number}", split(line, delimiter)
        return
    scanner, guessing = Scanner(lines, delimiter, first, habits.spaced), quoting == "auto"
    surely_quotes = habits.surely_quotes
    for row in scanner:
        place = f"{source.name}, line {row.number}"
        is_plain = len(row.lines) == 1 and (surely_quotes or '"' not in row.lines[0])
        if is_plain and row.cells is not None:
            yield place, row.cells
            continue
        literal = split(row.lines[0], delimiter)
        if sum(map(len, row.lines)) > MAX_RECORD_CHARS and not habits.look_like_rows(row.lines):
            _skip_oversize(scanner, row, delimiter, place, source)
            continue
        as_rows = guessing and not surely_quotes and habits.could_be_rows(row)
        if row.cells and guessing and not warned and (as_rows or habits.look_like_rows(row.lines)):
            _warn_of_span(place, row, as_rows)
            warned = True
        stray = row.cells is None if surely_quotes else habits.shows_quoting(row) is False
        if as_rows or (guessing and stray and habits.forgives(literal)):
            scanner.keep_first_line(row)
            yield place, [cell.lstrip(" ") for cell in literal] if habits.spaced else literal
        elif row.cells is None:
            scanner.keep_first_line(row)
            source.problems.report(place, "a quote is unmatched (--quoting none reads it as text)")
        else:
            yield place, row.cells


def _warn_of_span(place: str, row: Parsed, as_rows: bool) -> None:
    taken, other = ("rows", "csv") if as_rows else ("one text", "none")
    log.warning(
        "%s: a quote opens here, and another closes %d line(s) later. They are taken as %s. If "
        "that is wrong, pass --quoting %s.",
        *(place, len(row.lines) - 1, taken, other),
    )


def _skip_oversize(
    scanner: Scanner, row: Parsed, delimiter: str, place: str, source: InputFile
) -> None:
    """Go on after the closing quote, so that the rest of the text is not taken for rows."""
    problem = f"a quoted text is longer than the limit of {MAX_RECORD_CHARS:,} characters"
    source.problems.report(place, problem)
    line, rest = row.lines[-1], scanner.lines()
    while line and not (closing := _CLOSING.match(line)):
        line = next(rest, "")
    if not line or not closing or line[closing.end() :][:1] not in (delimiter, "\n", ""):
        raise Unreadable(f"{place}: {problem}, and its quote is unmatched. Try --quoting none.")
