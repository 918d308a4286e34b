"""What the commands share that give a table back with columns added."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .._util.progress import log
from .._util.workers import Workers
from ..readers.records import Reading, Record
from ..text.conventions import Conventions
from ..writers import Writing, check_writable, write_rows
from .records import each_shard

if TYPE_CHECKING:
    import numpy as np

TableOut = Annotated[
    Path, typer.Argument(help="The table to write: .csv, .xlsx, .parquet or .jsonl.")
]
Save = Annotated[Path | None, typer.Option(help="Keep what was fitted, as this pipeline folder.")]
KeepTexts = Annotated[
    bool, typer.Option("--keep-texts", help="With --save, also keep the example texts.")
]
Job = Callable[[list[str]], Sequence[Sequence[Any]]]  # from texts to each one's added values


def read_table(source: Path, out: Path, reading: Reading, writing: Writing) -> list[Record]:
    """Every record, for a command that fits on them, once it is sure that `out` can hold them."""
    from ..readers.reader import read_records

    check_writable(out, writing)
    records = list(read_records(source, reading, every_field=True))
    check_writable(out, {}, records)
    return records


def groups_in(
    records: Sequence[Record], columns: list[str] | None, source: Path
) -> dict[str, list[str]]:
    from ..api.themes import group_name
    from ..readers.tables.columns import column_values

    return {
        column: list(map(group_name, column_values(records, column, "--by", str(source))))
        for column in columns or ()
    }


def ratings_in(
    records: Sequence[Record], column: str | None, conventions: Conventions, source: Path
) -> "np.ndarray | None":
    from ..readers.ratings import column_ratings

    return column_ratings(records, column, conventions, str(source)) if column else None


def write_table(
    out: Path, rows: Iterator[tuple[Record, Sequence[Any]]], added: Sequence[str], writing: Writing
) -> None:
    """Each record with its value of each added column."""
    log.info("Wrote %d rows to %s.", write_rows(out, rows, added, writing), out)


def stream_table(
    source: Path,
    out: Path,
    job: Job,
    added: Sequence[str],
    reading: Reading,
    writing: Writing,
    workers: Workers,
    cells: Callable[[Record, Any], Sequence[Any]] = lambda _, result: result,
) -> None:
    """Apply a job that is already fitted, in bounded memory. For Dask, the job must pickle.

    `cells` gives a record's added values from the job's result for it.
    """
    check_writable(out, writing)
    done = each_shard("Applying", job, source, reading, workers, every_field=True)
    results = (pair for shard in done for pair in zip(*shard, strict=True))
    write_table(
        out, ((record, cells(record, result)) for record, result in results), added, writing
    )
