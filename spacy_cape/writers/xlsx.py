"""Excel workbooks, in which text is always a string cell and never a formula."""

import datetime
import math
import re
import tempfile
from collections.abc import Mapping
from functools import cache
from itertools import chain
from typing import IO, Any

from ..errors import CapeError, require
from ..readers.fields import Formatted
from ..text.dates import Nanoseconds
from .table import OutputTable, as_text

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARS = 1_048_575, 16_384, 32_767
_EXACT_INTEGERS = 10**15
_FIRST_YEAR = 1900
_UNWRITABLE = re.compile("[\ud800-\udfff\ufffe\uffff]")
_FORMATS: dict[type, str] = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd h:mm:ss"}
_ADVICE = "Write .csv, .jsonl or .parquet instead."


def write_xlsx(file: IO[bytes], table: OutputTable) -> None:
    xlsxwriter, headers = require("xlsxwriter", "tables"), table.headers()
    headers[0] = tuple(_UNWRITABLE.sub("\ufffd", title) for title in headers[0])
    check_row(0, "The header", dict(zip(table.columns, headers[0], strict=True)))
    for number, (place, cells) in enumerate(table.rows(), len(headers)):
        check_row(number, place, cells)
    rows = ([cells.get(name) for name in table.columns] for _, cells in table.rows())
    with tempfile.TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(
            file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        )
        sheet, style = (
            book.add_worksheet(),
            cache(lambda form: book.add_format({"num_format": form})),
        )
        sheet.freeze_panes(len(headers), 0)
        for at, column in enumerate(table.columns.values()):
            if column.hidden:
                sheet.set_column(at, at, options={"hidden": True})
        for number, row in enumerate(chain(headers, rows)):
            for at, value in enumerate(row):
                held = _held(value)
                form = value.format if isinstance(value, Formatted) else _FORMATS.get(type(held))
                write = sheet.write_string if isinstance(held, str) else sheet.write
                write(number, at, held, form and style(form))
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from error


def check_row(number: int, place: str, cells: Mapping[str, Any]) -> None:
    if number > _MOST_ROWS or len(cells) > _MOST_COLUMNS:
        raise CapeError(
            f"{place}: xlsx holds {_MOST_ROWS:,} rows of {_MOST_COLUMNS:,} columns. {_ADVICE}"
        )
    for name, value in cells.items():
        if isinstance(text := _held(value), str):
            size = len(text.encode("utf-16-le", "surrogatepass")) // 2  # as Excel counts
            if size > _MOST_CHARS:
                raise CapeError(
                    f"{place}: {name!r} has {size:,} characters, and an xlsx cell holds "
                    f"{_MOST_CHARS:,}. {_ADVICE}"
                )
            if found := _UNWRITABLE.search(text):
                raise CapeError(
                    f"{place}: {name!r} has the code {found[0]!r}, and xlsx holds none. {_ADVICE}"
                )


def _held(value: Any) -> Any:
    """The value itself if Excel keeps it exactly, and otherwise its text."""
    if isinstance(value, Formatted):
        return value.value
    if isinstance(value, Nanoseconds):
        return as_text(value)
    exact = (
        (isinstance(value, int) and abs(value) < _EXACT_INTEGERS)
        or (isinstance(value, float) and math.isfinite(value))
        or (
            isinstance(value, datetime.date)
            and value.year >= _FIRST_YEAR
            and getattr(value, "tzinfo", None) is None
        )
    )
    return value if exact else as_text(value) or None
