"""Excel workbooks: the values of one sheet, or of several with one header."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain, islice
from types import SimpleNamespace
from typing import IO, Any, NamedTuple

from ..._util.progress import log, muted
from ...errors import CapeError, require
from ..fields import Formatted, UnsavedFormula
from ..records import MAX_UNPACKED_BYTES, InputFile, Record, Unreadable, text_columns
from ..streams import unreadable
from ..zips import check_unpacked_size
from .cells import TEXT_NAMES, plain_name
from .columns import Row, read_rows
from .grids import Line, grid_rows
from .headers import TITLE_ROWS, filled

_CONTROL_CODE = re.compile("_x(00[01][0-9A-Fa-f]|005F)_")  # how Excel writes what XML cannot hold

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')
_NO_CELL = SimpleNamespace(value=None, data_type="n")
_HIDDEN = re.compile(
    rb'col (?=[^>]*\b(?:hidden="[1t]|width="0"))(?=[^>]*min="(\d{1,5})")(?=[^>]*max="(\d{1,5})")'
)
_STRICT = b"purl.oclc.org/ooxml"


class _SheetRow(list[Any]):
    """A sheet's values, which remember their number formats."""

    def __init__(self, values: Sequence[Any], cells: Sequence[Any]) -> None:
        super().__init__(values)
        self.formatted = [
            value
            if value is None or isinstance(value, str) or cell.number_format == "General"
            else Formatted(value, cell.number_format)
            for value, cell in zip(values, cells, strict=True)
        ]


class _Workbook:
    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name
        self.layout = cache(_Layout.of)
        self.sheets: list[Any] = self._opened(data_only=True).worksheets

    def lines(self, sheet: Any) -> Iterator[Line]:
        place = f"{self._name}, sheet {sheet.title}"
        formulas: Iterator[tuple[int, Any]] | None = None
        spanning: dict[int, tuple[int, Any]] = {}  # by column, a merged cell's last row, and it
        try:
            merged = self.layout(sheet).merged
            for number, row in _numbered(sheet):
                row = list(row)
                for at, last in merged.get(number, ()):
                    spanning[at] = last, row[at] if at < len(row) else None
                for at, (last, cell) in spanning.items():
                    if number <= last and cell is not None and at < len(row):
                        row[at] = cell
                    elif number <= last and cell is not None and row:
                        row += [*[_NO_CELL] * (at - len(row)), cell]
                values = [_unescaped(cell.value) for cell in row]
                # A cell that is in the file and has no value may hold a formula.
                if blank := [at for at, c in enumerate(row) if _is_written_blank(c)]:
                    formulas = formulas or _numbered(self._with_formulas[sheet.title])
                    written = next(cells for other, cells in formulas if other == number)
                    for at in (at for at in blank if written[at].data_type == "f"):
                        values[at] = UnsavedFormula(
                            getattr(written[at].value, "text", written[at].value)
                        )
                yield f"{place}, row {number}", _SheetRow(values, row)
        except Exception as error:  # openpyxl lets its XML and zip parsers' errors through.
            raise unreadable(place, error) from error

    @cached_property
    def _with_formulas(self) -> Any:
        return self._opened(data_only=False)

    def _opened(self, data_only: bool) -> Any:
        openpyxl = require("openpyxl", "tables")
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of styles
                return openpyxl.load_workbook(self._file, read_only=True, data_only=data_only)
        except Exception as error:
            raise unreadable(self._name, error) from error


def read_workbook(file: IO[bytes], source: InputFile) -> Iterator[Record]:
    check_unpacked_size(file, source.name, MAX_UNPACKED_BYTES)
    if _is_strict(file):
        raise Unreadable(f"{source.name} is in Strict Open XML. Save it as an Excel Workbook.")
    book = _Workbook(file, source.name)

    def rows(sheet: Any) -> Iterator[Row]:
        lines = islice(book.lines(sheet), source.reading["skip_rows"], None)
        return grid_rows(lines, source, ragged=True, hidden=book.layout(sheet).hidden)

    sheets = _chosen_sheets(book, source, rows)
    yield from read_rows(chain.from_iterable(map(rows, sheets)), source)


def _is_strict(file: IO[bytes]) -> bool:
    with suppress(Exception):  # openpyxl names any damage.
        return _STRICT in zipfile.ZipFile(file).read("xl/workbook.xml")
    return False


def _chosen_sheets(
    book: _Workbook, source: InputFile, rows: Callable[[Any], Iterator[Row]]
) -> list[Any]:
    titles = ", ".join(repr(sheet.title) for sheet in book.sheets)
    if (wanted := source.reading["sheet"]) is not None:
        wanted = str(wanted)
        named = [sheet for sheet in book.sheets if plain_name(sheet.title) == plain_name(wanted)]
        numbered = [sheet for n, sheet in enumerate(book.sheets, 1) if str(n) == wanted]
        if not named + numbered:
            raise CapeError(f"{source.name} has no sheet {wanted!r}. Give --sheet one of {titles}.")
        return (named + numbered)[:1]
    used = [sheet for sheet in book.sheets if any(filled(row) for _, row in book.lines(sheet))]
    shown = [sheet for sheet in used if sheet.sheet_state == "visible"]
    if len(shown) == 1 or not used:
        return shown
    names = set(map(plain_name, text_columns(source.reading))) or TEXT_NAMES

    def has_texts(sheet: Any) -> bool:
        top = islice(book.lines(sheet), TITLE_ROWS)
        return any(plain_name(cell) in names for _, row in top for cell in row)

    @cache
    def header(sheet: Any) -> set[str]:
        """Empty if it has none, since its columns are then named by their numbers."""
        with muted():  # What is doubtful about a sheet is said if it is read.
            names = [name for _, fields in islice(rows(sheet), 1) for name in fields]
        return {plain_name(name) for name in names if not name.isdecimal()}

    first = max(shown or used, key=has_texts)
    chosen = [s for s in shown if s is first or header(s) == header(first) != set()] or [first]
    read = ", ".join(repr(sheet.title) for sheet in chosen)
    if chosen == shown:
        log.info("%s: %s have one header, and are read as one table.", source.name, read)
    else:
        verb = "is" if len(chosen) == 1 else "are"
        log.warning(
            "%s: of %s, only %s %s read. --sheet names another.", source.name, titles, read, verb
        )
    return chosen


def _numbered(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # Some programs declare a size that is too small.
    rows = enumerate(sheet.iter_rows(), 1)
    while True:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of extensions
            batch = list(islice(rows, 100))
        if not batch:
            return
        yield from batch


class _Layout(NamedTuple):
    """What a streamed sheet does not say. Columns count from 0."""

    merged: dict[int, list[tuple[int, int]]]  # by its first row, a cell's column and last row
    hidden: set[int]

    @classmethod
    def of(cls, sheet: Any) -> "_Layout":
        column, found = require("openpyxl.utils", "tables").column_index_from_string, cls({}, set())
        with sheet._get_source() as xml:
            tail = b""
            while block := xml.read(1 << 20):
                for letters, first, last in _MERGED.findall(tail + block):
                    cell = column(letters.decode()) - 1, int(last)
                    found.merged.setdefault(int(first), []).append(cell)
                for first, last in _HIDDEN.findall(tail + block):
                    found.hidden.update(range(int(first) - 1, int(last)))
                tail = block[-300:]
        return found


def _is_written_blank(cell: Any) -> bool:
    return cell.value is None and cell.data_type == "n" and hasattr(cell, "coordinate")


def _unescaped(value: Any) -> Any:
    if not isinstance(value, str) or "_x00" not in value:
        return value
    return (
        _CONTROL_CODE.sub(lambda code: chr(int(code[1], 16)), value)
        .replace("\r\n", "\n")
        .replace("\r", "\n")
    )
