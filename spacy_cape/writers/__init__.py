"""From records to files: the input's own rows and columns, and then the columns that a job adds."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import IO, Annotated, Any, TypedDict

from .._util.outputs import output_file
from .._util.progress import log
from .._util.settings import Setting
from .._util.workers import shards
from ..errors import CapeError, require, warn_ignored
from ..readers.fields import Column
from ..readers.records import Record
from . import parquet, text, xlsx
from .naming import names_for
from .table import OutputTable, Row

_WRITERS = {
    ".csv": text.write_csv,
    ".jsonl": text.write_jsonl,
    ".xlsx": xlsx.write_xlsx,
    ".parquet": parquet.write_parquet,
}
_NEEDS = {".xlsx": "xlsxwriter", ".parquet": "pyarrow"}
_BATCH_CHARS = 2_000_000


class Writing(TypedDict, total=False):
    escape: Annotated[
        bool,
        Setting(True, "In CSV, put ' before a text that a spreadsheet would run as a formula."),
    ]
    replace: Annotated[
        bool, Setting(False, "Overwrite the columns that an earlier run added to the input.")
    ]


def check_writable(path: Path, writing: Writing, records: Iterable[Record] = ()) -> None:
    """Refuse before the work what `write_rows` would refuse after it."""
    suffix = path.suffix.lower()
    if suffix not in _WRITERS:
        raise CapeError(f"{path} must end in one of {', '.join(_WRITERS)}, which sets its format.")
    if suffix in _NEEDS:
        require(_NEEDS[suffix], "tables")
    if not writing.get("escape", True) and suffix != ".csv":
        warn_ignored(["--no-escape"], "only CSV is ever escaped")
    if suffix == ".xlsx":
        for number, record in enumerate(records, 1):
            xlsx.check_row(number, record.place, _cells(record))


def write_rows(
    path: Path,
    rows: Iterable[tuple[Record, Sequence[Any]]],
    added: Sequence[str],
    writing: Writing,
) -> int:
    """Write each record with its values for the `added` columns, and return how many there were.

    The rows wait on disk, since the last one may still bring a new column.
    """
    check_writable(path, {})
    columns: dict[str, Column] = {}
    count = 0
    with output_file(path) as file, tempfile.TemporaryFile(dir=path.resolve().parent) as spool:
        for batch in shards(rows, lambda row: row[0].size + 200, _BATCH_CHARS):
            spooled = [(r.place, _cells(r), tuple(values)) for r, values in batch]
            for (record, _), (_, cells, _) in zip(batch, spooled, strict=True):
                declared = getattr(record.fields, "columns", None) or {}
                if declared != columns or not cells.keys() <= declared.keys():
                    _note_columns(declared, cells, columns)
            pickle.dump(spooled, spool)
            count += len(batch)

        def cells_of(column: str) -> Iterator[Any]:
            return (cells.get(column) for batch in _spooled(spool) for _, cells, _ in batch)

        names = names_for(added, list(columns), cells_of, writing.get("replace", False))
        every = columns | {name: Column(name) for name in names}
        left_out = [] if path.suffix.lower() == ".xlsx" else _hidden(every)
        every = {name: column for name, column in every.items() if name not in left_out}

        def batches() -> Iterator[list[Row]]:
            for batch in _spooled(spool):
                rows = [
                    (at, cells | dict(zip(names, new, strict=True))) for at, cells, new in batch
                ]
                for (_, cells), name in product(rows, left_out):
                    cells.pop(name, None)
                yield rows

        _WRITERS[path.suffix.lower()](
            file, OutputTable(every, batches, writing.get("escape", True))
        )
    return count


def write_dicts(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    """A table of our own, such as a report."""
    write_rows(path, ((Record("", str(path), fields=row), ()) for row in rows), (), Writing())


def _cells(record: Record) -> dict[str, Any]:
    """Text that came from no table gets its place, by which to find it again."""
    if record.fields is None:
        return {"source": record.place, "text": record.garbled or record.text}
    return dict(getattr(record.fields, "cells", None) or record.fields)


def _note_columns(
    declared: Mapping[str, Column], cells: Iterable[str], columns: dict[str, Column]
) -> None:
    for name in (*declared, *cells):
        own = declared.get(name) or Column(name)
        known = columns.setdefault(name, own)
        if known.arrow_type != own.arrow_type:  # The files of a folder disagree.
            columns[name] = known._replace(arrow_type=None, categories=())
        if own.hidden and not known.hidden:
            columns[name] = columns[name]._replace(hidden=True)


def _hidden(columns: dict[str, Column]) -> list[str]:
    hidden = [name for name, column in columns.items() if column.hidden]
    for name in hidden:
        log.warning("The column %r is hidden, so it is left out. An .xlsx keeps it, hidden.", name)
    return hidden


def _spooled(spool: IO[bytes]) -> Iterator[Any]:
    end = spool.seek(0, 2)
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)
