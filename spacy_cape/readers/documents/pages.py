"""The lines of a PDF's pages: in which order they are read, and which are no part of the text."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, takewhile
from statistics import median
from typing import NamedTuple

LARGER = 1.12
_PAGE_NUMBER = re.compile(r"(page )?[-– ]*(#|[ivx]{1,5})[-– ]*((of|/) ?#)?")
_NOTE_MARK = re.compile(r"\d{1,3}\b|\d{1,3}[A-Z]|[*†‡§¹²³]")
_MARGIN_LINES = 3
_FEWEST_ROWS, _SHORTEST_PROSE = 3, 25  # for columns of text, and not of a table


class Line(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float  # from the foot of the page
    size: float
    bold: bool
    broken: bool  # It ends within a word.
    aside: bool = False  # It stands at an angle to the rest, as a watermark does.
    page: int = 0


def in_reading_order(parts: Sequence[Line], answers: Sequence[Line]) -> list[Line]:
    """As they were drawn, unless that ran across columns. A form's answers join their labels."""
    rows: list[list[Line]] = []
    for part in (part for part in parts if not part.aside):
        if (
            rows
            and _are_level(rows[-1][0], part)
            and part.left > rows[-1][-1].right - 2 * part.size
        ):
            rows[-1].append(part)
        else:
            rows.append([part])
    # A form's labels are drawn in the order in which its author happened to add them.
    rows = (
        sorted(rows, key=lambda row: -row[0].bottom)
        if _is_form(rows, answers)
        else _by_columns(rows)
    )
    for answer in answers:
        level = [row for row in rows if abs(row[0].bottom - answer.bottom) < 0.8 * answer.size]
        if level:
            row = min(level, key=lambda row: min(abs(part.right - answer.left) for part in row))
            row.insert(
                sum(part.left < answer.left for part in row),
                answer._replace(bottom=row[0].bottom, size=row[0].size),
            )
        else:
            above = [n for n, row in enumerate(rows, 1) if row[0].bottom > answer.bottom]
            rows.insert(min(above, key=lambda n: rows[n - 1][0].bottom, default=0), [answer])
    lines = (
        row[0]._replace(
            text=" ".join(p.text for p in row), right=row[-1].right, broken=row[-1].broken
        )
        for row in rows
    )
    return [*lines, *(part for part in parts if part.aside)]


def _are_level(first: Line, second: Line) -> bool:
    """A raised or lowered part is smaller, and may lie further off the line."""
    return abs(first.bottom - second.bottom) < first.size * (0.5 + (second.size < first.size) / 4)


def _is_form(rows: list[list[Line]], answers: Sequence[Line]) -> bool:
    return bool(answers and rows) and median(len(row[0].text) for row in rows) < _SHORTEST_PROSE


def _by_columns(rows: list[list[Line]]) -> list[list[Line]]:
    sizes = defaultdict(list)  # for each place where text starts after a gap, of its two sides
    for before, part in chain.from_iterable(map(pairwise, rows)):
        sizes[round(part.left)].append(min(len(before.text), len(part.text)))
    starts = sorted(
        x - 1
        for x, own in sizes.items()
        if len(own) >= _FEWEST_ROWS and median(own) >= _SHORTEST_PROSE
    )
    ordered: list[list[Line]] = []
    columns: list[list[list[Line]]] = []
    for above, row in pairwise([*rows[:1], *rows] if starts else ()):
        spans = any(part.left < x < part.right for part in row for x in starts)
        if spans or row[0].bottom > above[0].bottom + row[0].size:
            ordered += chain(*columns)
            columns = []
        if spans:
            ordered.append(row)
            continue
        columns = columns or [[] for _ in range(len(starts) + 1)]
        for part in row:
            columns[bisect_right(starts, part.left)].append([part])
    return [*ordered, *chain(*columns)] if starts else rows


def without_margins(pages: Sequence[Sequence[Line]]) -> Iterator[list[Line]]:
    """Page numbers go, and so do lines that head or foot many pages alike."""

    def form(line: Line) -> tuple[str, int]:
        return re.sub(r"\d+", "#", line.text.lower()), round(line.bottom / 10)

    by_height = [sorted(page, key=lambda line: line.bottom) for page in pages]
    margins = [(page[:_MARGIN_LINES], page[::-1][:_MARGIN_LINES]) for page in by_height]
    repeats = Counter(form(line) for edges in margins for line in set(chain(*edges)))
    usual = median([line.size for line in chain(*pages)] or [0])
    for page, edges in zip(pages, margins, strict=True):

        def runs(line: Line) -> bool:
            often = repeats[form(line)] >= max(2, min(len(pages) / 2, 5)) and len(page) > 2  # noqa: B023
            return (often and line.size < LARGER * usual) or bool(
                _PAGE_NUMBER.fullmatch(form(line)[0])
            )

        running = {line for edge in edges for line in takewhile(runs, edge)}
        yield [line for line in page if line not in running]


def footnotes(page: Sequence[Line], size: float) -> list[Line]:
    """The smaller lines at the foot of a page, from the first that opens with a mark."""
    upwards = sorted(page, key=lambda line: line.bottom)
    small = list(takewhile(lambda line: LARGER * line.size <= size, upwards))
    marked = [line.bottom for line in small if _NOTE_MARK.match(line.text)]
    return (
        [line for line in page if line.bottom <= marked[-1]]
        if marked and len(small) < len(page)
        else []
    )
