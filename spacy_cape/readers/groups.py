"""Joining the records of each group into one document."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby

from .._util.workers import shards
from ..errors import CapeError
from .records import Record

_LONGEST_DOCUMENT = 2_000_000  # characters


def grouped(records: Iterable[Record]) -> Iterator[str]:
    # A group's rows may lie anywhere, so they are sorted on disk rather than held in memory.
    try:
        with closing(sqlite3.connect("")) as database:
            yield from _through(database, records)
    except sqlite3.Error as error:
        raise CapeError(
            f"--group-by could not sort the rows in a temporary file ({error}). That takes twice "
            "the texts' size. Free some space, or set SQLITE_TMPDIR to a folder that has it."
        ) from error


def _through(database: sqlite3.Connection, records: Iterable[Record]) -> Iterator[str]:
    database.execute("create table records (name blob, text blob)")
    for record in records:
        if record.group is None:
            yield record.text
        else:
            fields = [field.encode(errors="replace") for field in (record.group, record.text)]
            database.execute("insert into records values (?, ?)", fields)
    rows = database.execute("select name, text from records order by name, rowid")
    for _, group in groupby(rows, key=lambda row: row[0]):
        for part in shards((text.decode() for _, text in group), len, _LONGEST_DOCUMENT):
            yield "\n\n".join(part)
