"""The formats that hold rows of named fields, and how a file shows which it is."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from . import binary, grids, objects
from .columns import Row
from .records import Problems, Reading


class RowFormat(NamedTuple):
    # From a seekable file if it is binary, or else lines; and then the file's name.
    rows: Callable[[Any, str, Reading, Problems], Iterator[Row]]
    suffixes: tuple[str, ...]
    binary: bool = False
    magic: bytes | None = None  # what such a file begins with


ROW_FORMATS = {
    "jsonl": RowFormat(objects.jsonl_rows, (".jsonl", ".ndjson")),
    "json": RowFormat(objects.json_rows, (".json",)),
    "csv": RowFormat(partial(grids.csv_rows, tabs=False), (".csv",)),
    "tsv": RowFormat(partial(grids.csv_rows, tabs=True), (".tsv", ".tab")),
    "xlsx": RowFormat(grids.xlsx_rows, (".xlsx",), binary=True, magic=b"PK\x03\x04"),
    "parquet": RowFormat(binary.parquet_rows, (".parquet",), binary=True, magic=b"PAR1\x15"),
    "docbin": RowFormat(binary.docbin_rows, (".spacy",), binary=True),
}


def format_of(start: bytes, suffix: str) -> str:
    """By the file's first bytes, or else its name. "auto" leaves it to the text."""
    by_magic = [name for name, f in ROW_FORMATS.items() if f.magic and start.startswith(f.magic)]
    by_suffix = [name for name, f in ROW_FORMATS.items() if suffix in f.suffixes]
    return [*by_magic, *by_suffix, "auto"][0]
