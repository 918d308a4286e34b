"""A grid of cells, from CSV, TSV or a sheet, as rows of named fields."""

from collections.abc import Container, Iterable, Iterator
from itertools import chain, islice, repeat

from ..._util.progress import log
from ..fields import Column, Fields
from ..records import InputFile
from .cells import is_filled
from .columns import SAMPLE_ROWS, Row
from .headers import Cells, filled, find_header
from .own_columns import is_own_table, unescaped
from .surveys import further_headers

Line = tuple[str, Cells]  # a place, and the cells there


def grid_rows(
    grid: Iterable[Line], source: InputFile, ragged: bool = False, hidden: Container[int] = ()
) -> Iterator[Row]:
    """A `ragged` grid is a sheet, whose rows may be of any width, and its columns `hidden`."""
    lines, head, rows = iter(grid), [], []
    for line in lines:
        head.append(line)
        if filled(line[1]):
            rows.append(len(head) - 1)
        if len(rows) == SAMPLE_ROWS:
            break
    if not rows:
        return
    places, cells = zip(*(head[at] for at in rows), strict=True)
    further = further_headers(cells) if source.reading["header"] is not False else 0
    titles, headed = (0, True) if further else find_header(cells, places, source.reading)
    header = cells[titles] if headed else [None] * max(map(len, cells[: None if ragged else 1]))
    columns: dict[str, Column] = {}
    escaped = headed and not ragged and is_own_table(list(map(str, header)))
    if escaped:
        header = [unescaped(str(name)) for name in header]
    _add_columns(columns, header, len(header), headed, hidden)
    if further:
        log.info("%s: a survey's header runs to here, and the responses follow.", places[further])
        for at, (name, column) in enumerate(columns.items()):
            below = tuple(row[at] if at < len(row) else None for row in cells[1 : further + 1])
            columns[name] = column._replace(subtitles=below)
    single = max(map(filled, cells[titles:])) == 1
    body = chain(islice(head, rows[titles + further] + 1 if headed else 0, None), lines)
    repeats = 0
    for place, row in _without_gaps(body, source, single):
        if escaped:
            row = list(map(unescaped, row))
        if headed and source.reading["header"] is None and list(row) == list(header):
            repeats += 1
            if repeats == 1:
                done = "It is kept as a text." if single else "--header keeps such rows."
                log.warning(
                    "%s repeats the header, as exports that are pasted together do. %s", place, done
                )
            if not single:
                continue
        if ragged and filled(row[len(columns) :]):
            _add_columns(columns, header, len(row), headed, hidden)
        if ragged or _is_empty(row):
            values = zip(columns, chain(row, repeat(None if ragged else "")), strict=False)
            written = dict(zip(columns, getattr(row, "formatted", row), strict=False))
            yield place, Fields(values, written, columns)
        elif len(row) > len(columns) and filled(row[len(columns) :]):
            problem = f"{len(row)} cells for {len(columns)} columns; quote the text"
            problem += ", or give --delimiter none" * (len(columns) == 1)
            source.problems.report(place, problem)
        else:
            yield place, Fields(zip(columns, row, strict=False), columns=columns)


def _is_empty(row: Cells) -> bool:
    return not any(map(is_filled, row))


def _without_gaps(lines: Iterable[Line], source: InputFile, single: bool) -> Iterator[Line]:
    """Empty rows are spacing, unless they are asked for. Those at the end are never rows."""
    waiting: list[Line] = []
    first, count = None, 0
    for place, row in lines:
        # A lone "" is how a table of one column writes an empty text.
        if _is_empty(row) and not (single and row == [""]):
            waiting.append((place, row))
            continue
        if source.reading["keep_empty"]:
            yield from waiting
        elif waiting:
            first, count = first or waiting[0][0], count + len(waiting)
        waiting.clear()
        yield place, row
    if count:
        # With one column, an empty row may well be an empty text.
        (log.warning if single else log.info)(
            "%s: left out %d empty row(s), so later results move up. --keep-empty keeps them.",
            *(first, count),
        )


def _add_columns(
    columns: dict[str, Column], header: Cells, width: int, headed: bool, hidden: Container[int]
) -> None:
    """Up to `width`. A column with no title, or an earlier one's, is named by its number."""
    for at in range(len(columns), width):
        title = "" if at >= len(header) or header[at] is None else str(header[at])
        name = title.strip() or str(at + 1)
        name = f"{name} ({at + 1})" if name in columns else name
        columns[name] = Column(title if headed else name, hidden=at in hidden)
