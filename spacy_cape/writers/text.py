"""CSV and JSON Lines."""

import codecs
import csv
import io
import json
import re
from typing import IO, Any

from .._util.progress import log
from ..readers.tables.own_columns import FORMULA
from .table import OutputTable, as_json, as_text

# A terminal would act on these, or a reader would take them for the end of a line.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"-(\d+([.,]\d+)?|\.\d+)([eE][+-]?\d+)?")


def write_csv(file: IO[bytes], table: OutputTable) -> None:
    escaped = 0

    def safe(cell: Any) -> str:
        nonlocal escaped
        text = as_text(cell)
        if table.escape and FORMULA.match(text) and not _NUMBER.fullmatch(text):
            escaped += 1
            return f"'{text}"
        return text

    # Excel takes a file for UTF-8 only if it begins with the byte-order mark.
    file.write(codecs.BOM_UTF8)
    out = io.TextIOWrapper(file, "utf-8", errors="backslashreplace", newline="")
    writer = csv.writer(out)
    writer.writerows(map(safe, header) for header in table.headers())
    writer.writerows([safe(cells.get(name)) for name in table.columns] for _, cells in table.rows())
    out.detach()
    if escaped:
        log.info(
            "%d cell(s) got a ' in front, so that no spreadsheet runs them as formulas. "
            "--no-escape leaves them as they are.",
            escaped,
        )


def write_jsonl(file: IO[bytes], table: OutputTable) -> None:
    file.writelines(json_line(as_json(cells)) for _, cells in table.rows())


def json_line(value: Any) -> bytes:
    try:
        line = json.dumps(value, ensure_ascii=False, allow_nan=False, default=str)
    except ValueError:  # JSON has no NaN or infinity.
        line = json.dumps(as_json(value), ensure_ascii=False)
    line = _UNSAFE.sub(lambda code: f"\\u{ord(code[0]):04x}", line)
    return f"{line}\n".encode(errors="backslashreplace")
