"""From records to files: the input's own rows and columns, and then the columns that a job adds."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Annotated, Any, TypedDict

from .._util.files import atomic_file
from .._util.progress import log
from .._util.settings import Setting
from .._util.workers import shards
from ..errors import CapeError, require, warn_ignored
from ..readers.fields import Column
from ..readers.records import Record
from . import parquet, text, xlsx
from .table import OutputTable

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
    with atomic_file(path) as file, tempfile.TemporaryFile(dir=path.resolve().parent) as spool:
        for batch in shards(rows, lambda row: row[0].size + 200, _BATCH_CHARS):
            for record, _ in batch:
                _note_columns(record, columns)
            pickle.dump([(r.place, _cells(r), tuple(values)) for r, values in batch], spool)
            count += len(batch)
        names = list(added) if writing.get("replace") else [_unused(n, columns) for n in added]

        def batches() -> Iterator[list[tuple[str, dict[str, Any]]]]:
            for batch in _spooled(spool):
                yield [(at, cells | dict(zip(names, new, strict=True))) for at, cells, new in batch]

        every = columns | {name: Column(name) for name in names}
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
        return {"source": record.place, "text": record.text}
    return dict(getattr(record.fields, "cells", None) or record.fields)


def _note_columns(record: Record, columns: dict[str, Column]) -> None:
    declared = getattr(record.fields, "columns", None) or {}
    for name in (*declared, *_cells(record)):
        if name not in columns:
            columns[name] = declared.get(name, Column(name))
        elif columns[name].arrow_type != declared.get(name, Column(name)).arrow_type:
            columns[name] = Column(
                columns[name].title, subtitles=columns[name].subtitles
            )  # The files of a folder disagree.


def _unused(name: str, columns: dict[str, Column]) -> str:
    names = (name, *(f"{name}_{number}" for number in range(2, len(columns) + 3)))
    taken = {column.casefold() for column in columns}
    free = next(candidate for candidate in names if candidate not in taken)
    if free != name:
        log.warning(
            "The input has a column %r already, so the new one is %r. --replace overwrites it.",
            *(name, free),
        )
    return free


def _spooled(spool: IO[bytes]) -> Iterator[Any]:
    end = spool.seek(0, 2)
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)
