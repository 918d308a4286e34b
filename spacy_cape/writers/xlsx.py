"""Excel workbooks, in which text is always a string cell and never a formula."""

import datetime
import math
import re
from collections.abc import Mapping
from typing import IO, Any

from ..errors import CapeError, require
from ..readers.fields import Formatted
from .table import OutputTable, as_text

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARS = 1_048_575, 16_384, 32_767
_EXACT_INTEGERS = 10**15
_FIRST_YEAR = 1900
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ADVICE = "Write .csv, .jsonl or .parquet instead."


def write_xlsx(file: IO[bytes], table: OutputTable) -> None:
    openpyxl = require("openpyxl", "tables")
    titles = {name: column.title for name, column in table.columns.items()}
    check_row(0, "The header", titles)
    for number, (place, cells) in enumerate(table.rows(), 1):
        check_row(number, place, cells)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    sheet.freeze_panes = "A2"

    def written(value: Any) -> Any:
        held = _held(value)
        cell = openpyxl.cell.WriteOnlyCell(sheet, held)
        if isinstance(held, str):
            cell.data_type = (
                "s"  # openpyxl would take "=1+1" for a formula, and "#N/A" for an error.
            )
        if isinstance(value, Formatted):
            cell.number_format = value.format
        return cell

    sheet.append(list(map(written, titles.values())))
    for _, cells in table.rows():
        sheet.append([written(cells.get(name)) for name in table.columns])
    book.save(file)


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
