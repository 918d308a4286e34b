"""CSV, TSV and Excel sheets: grids of cells whose header has to be found."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import IO, Any

from .._util.progress import log
from ..errors import require
from .columns import SAMPLE_ROWS, Row, names_text, word_count
from .fields import Column, Fields, Formatted
from .records import MAX_RECORD_CHARS, Problems, Reading
from .streams import unreadable

Cells = tuple[str, Sequence[Any]]  # a place, and the cells there
_TITLE_ROWS = 20
_LONGEST_NAME = 5  # words


class _SheetRow(list[Any]):
    """A sheet's values, which remember their number formats."""

    def __init__(self, cells: Sequence[Any]) -> None:
        super().__init__(cell.value for cell in cells)
        self.formatted = [
            cell.value
            if cell.value is None or isinstance(cell.value, str) or cell.number_format == "General"
            else Formatted(cell.value, cell.number_format)
            for cell in cells
        ]


def csv_rows(
    lines: Iterable[str], name: str, reading: Reading, problems: Problems, tabs: bool
) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARS))
    lines = iter(lines)
    head = list(islice(lines, 5 * SAMPLE_ROWS))
    if head and (declared := re.fullmatch(r'"?sep=([^"\n])"?\n', head[0])):
        delimiter, head[0] = declared[1], "\n"
    else:
        candidates = "\t,;|" if tabs else ",;\t|"
        delimiter = max(candidates, key=lambda candidate: _fit(head, candidate, reading))
    return _under_header(_parse(chain(head, lines), name, delimiter, problems), reading, problems)


def starts_with_header(head: list[str], reading: Reading) -> bool:
    """Whether unnamed input, such as a pipe's, opens with column names like `id,text`."""
    cells = re.split(r"[,;\t]", head[0].replace('"', "")) if head else []
    short = all(len(cell.split()) <= 1 and not cell.startswith(" ") for cell in cells)
    return len(cells) > 1 and short and any(names_text(cell, reading) for cell in cells)


def xlsx_rows(file: IO[bytes], name: str, reading: Reading, problems: Problems) -> Iterator[Row]:
    openpyxl = require("openpyxl", "tables")

    def cells(sheet: Any) -> Iterator[Cells]:
        sheet.reset_dimensions()  # Some programs declare a size that is too small.
        try:
            for number, row in enumerate(sheet.iter_rows(), 1):
                yield f"{name}, sheet {sheet.title}, row {number}", _SheetRow(row)
        except Exception as error:  # openpyxl lets its XML and zip parsers' errors through.
            raise unreadable(f"{name}, sheet {sheet.title}", error) from error

    try:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    except Exception as error:
        raise unreadable(name, error) from error
    filled = [s for s in book.worksheets if any(_width(row) for _, row in cells(s))]
    titled = [
        sheet
        for sheet in filled
        for _, row in islice(cells(sheet), _TITLE_ROWS)
        if any(names_text(cell, reading) for cell in row)
    ]
    if filled:
        sheet = (titled or filled)[0]
        if len(filled) > 1:
            log.warning("%s has %d sheets; only %r is read.", name, len(filled), sheet.title)
        yield from _under_header(cells(sheet), reading, problems, ragged=True)


def _fit(head: list[str], delimiter: str, reading: Reading) -> tuple[int, float]:
    """How well a delimiter suits: the width of a recognised header, then how even the rows are."""
    rows = [row for row in csv.reader(head, delimiter=delimiter) if _width(row)]
    headers = [len(row) for row in rows[:_TITLE_ROWS] if any(names_text(c, reading) for c in row)]
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    even = width > 1 and count > len(rows) / 2
    return max(headers, default=0), count / len(rows) if even and not headers else 0


def _parse(lines: Iterable[str], name: str, delimiter: str, problems: Problems) -> Iterator[Cells]:
    consumed: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            consumed.append(line)
            yield line

    reader = csv.reader(remembered(), delimiter=delimiter, strict=True)
    while True:
        place = f"{name}, line {reader.line_num + 1}"
        consumed.clear()
        try:
            yield place, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if delimiter == "\t" and len(consumed) == 1:  # Most TSV is written without quoting.
                yield place, consumed[0].removesuffix("\n").split("\t")
            else:
                problems.report(
                    place, f"a quote is unmatched in the next {len(consumed)} line(s) ({error})"
                )


def _width(row: Sequence[Any]) -> int:
    return sum(cell is not None and bool(str(cell).strip()) for cell in row)


def _under_header(
    grid: Iterable[Cells], reading: Reading, problems: Problems, ragged: bool = False
) -> Iterator[Row]:
    # A lone "" is how a table of one column writes an empty text. Other empty rows are spacing.
    rows = ((place, row) for place, row in grid if _width(row) or (row == [""] and not ragged))
    head = list(islice(rows, SAMPLE_ROWS))
    if not head:
        return
    at = _header_row([row for _, row in head], reading)
    place, header = head[at]
    if at:
        log.warning("%s: the header; the %d row(s) above it are taken as a title.", place, at)
    if headed := any(names_text(cell, reading) for cell in header) or _could_be_names(header):
        at += 1
    else:
        log.warning("%s: no header, so the columns are numbered from 1.", place)
        header = [None] * len(header)
    columns: dict[str, Column] = {}
    _add_columns(columns, header, len(header), headed)
    for place, row in chain(head[at:], rows):
        if ragged and _width(row[len(columns) :]):  # A sheet may have cells beyond its header.
            _add_columns(columns, header, len(row), headed)
        if list(row) == list(header):  # Pasted-together exports repeat it.
            continue
        if ragged:
            values = zip(columns, chain(row, repeat(None)), strict=False)
            cells = dict(zip(columns, getattr(row, "formatted", row), strict=False))
            yield place, Fields(values, cells, columns)
        elif _width(row[len(columns) :]):
            problems.report(place, f"{len(row)} cells for {len(columns)} columns; quote the text")
        elif _width(row) or len(columns) == 1:
            yield place, Fields(zip(columns, row, strict=False), columns=columns)


def _add_columns(
    columns: dict[str, Column], header: Sequence[Any], width: int, headed: bool
) -> None:
    """Up to `width`. A column with no title, or an earlier one's, is named by its number."""
    for at in range(len(columns), width):
        title = "" if at >= len(header) or header[at] is None else str(header[at])
        name = title.strip() or str(at + 1)
        name = f"{name} ({at + 1})" if name in columns else name
        columns[name] = Column(title if headed else name)


def _header_row(rows: list[Sequence[Any]], reading: Reading) -> int:
    top = range(min(len(rows), _TITLE_ROWS))
    usual = Counter(map(_width, rows)).most_common(1)[0][0]
    full = next((at for at in top if _width(rows[at]) >= usual), 0)
    named = [at for at in top if any(names_text(cell, reading) for cell in rows[at])]
    # Below a full row of names, a cell that says "text" is data.
    if usual > 1 and _could_be_names(rows[full]) and any(at > full for at in named):
        named = [at for at in named if at <= full or _width(rows[at]) > _width(rows[full])]
    return max(named, key=lambda at: _width(rows[at])) if named else full


def _could_be_names(row: Sequence[Any]) -> bool:
    return all(word_count(c) <= _LONGEST_NAME and not str(c).strip().isdecimal() for c in row)
