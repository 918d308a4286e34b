"""Parquet. Only the columns that are wanted are read."""

from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from ...errors import require
from ...text.dates import Nanoseconds, UtcNanoseconds
from ..fields import Column, Fields, flattened
from ..records import InputFile, Record
from ..streams import unreadable
from .columns import SAMPLE_ROWS, Row, choose_columns, records_of

_BATCH_ROWS = 256


def read_parquet(file: IO[bytes], source: InputFile) -> Iterator[Record]:
    parquet = require("pyarrow.parquet", "tables")
    try:
        # Spark's times would wrap round after 2262 in nanoseconds.
        table = parquet.ParquetFile(
            file, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        types = {field.name: field.type for field in table.schema_arrow}
        nested = dict(pair for name, kind in types.items() for pair in _nested(name, kind))
    except Exception as error:  # Arrow reports damage through many unrelated classes.
        raise unreadable(source.name, error) from error
    if table.metadata.num_rows:
        texts = [
            name
            for name, kind in (types | nested).items()
            if "string" in str(kind) and not kind.num_fields
        ]
        sample = (fields for _, fields in islice(_rows(table, texts, source.name), SAMPLE_ROWS))
        chosen = choose_columns([*types, *nested], sample, source)
        wanted = None if source.every_field else [*chosen.texts, *filter(None, chosen[1:])]
        yield from records_of(_rows(table, wanted, source.name), chosen, source)


def _nested(name: str, kind: Any) -> Iterator[tuple[str, Any]]:
    for field in kind if require("pyarrow", "tables").types.is_struct(kind) else ():
        yield f"{name}.{field.name}", field.type
        yield from _nested(f"{name}.{field.name}", field.type)


def _rows(table: Any, wanted: list[str] | None, name: str) -> Iterator[Row]:
    columns = {field.name: Column(field.name, field.type) for field in table.schema_arrow}
    # A nested field is missing from a row whose whole parent is.
    absent, number = dict.fromkeys(n for c in columns.values() for n, _ in _nested(*c[:2])), 1
    try:
        for batch in table.iter_batches(
            _BATCH_ROWS, columns=wanted and list(set(wanted)), use_threads=False
        ):
            for title, column in zip(batch.schema.names, batch.columns, strict=True):
                if getattr(column.type, "ordered", False) and not columns[title].categories:
                    columns[title] = columns[title]._replace(
                        categories=(*column.dictionary.to_pylist(),)
                    )
            for values in zip(*map(_values, batch.columns), strict=True):
                cells = dict(zip(batch.schema.names, values, strict=True))
                fields = Fields(flattened(cells), cells, columns)
                fields.update({key: None for key in absent if key not in fields})
                yield f"{name}, row {number}", fields
                number += 1
    except Exception as error:
        raise unreadable(f"{name}, row {number}", error) from error


def _values(column: Any) -> list[Any]:
    """A time that Python cannot hold stays the whole number that it is stored as."""
    try:
        return column.to_pylist()
    except (ValueError, OverflowError):
        counts = column.view(_with_whole_times(column.type)).to_pylist()
        if str(column.type).startswith("timestamp[ns"):
            kind = UtcNanoseconds if column.type.tz else Nanoseconds
            return [None if count is None else kind(count) for count in counts]
        return counts


def _with_whole_times(kind: Any) -> Any:
    arrow = require("pyarrow", "tables")
    if arrow.types.is_temporal(kind):
        return arrow.int64() if kind.bit_width == 64 else arrow.int32()
    if arrow.types.is_struct(kind):
        return arrow.struct([field.with_type(_with_whole_times(field.type)) for field in kind])
    if arrow.types.is_map(kind):
        return arrow.map_(kind.key_type, _with_whole_times(kind.item_type))
    if arrow.types.is_list(kind) or arrow.types.is_large_list(kind):
        listed = arrow.list_ if arrow.types.is_list(kind) else arrow.large_list
        return listed(_with_whole_times(kind.value_type))
    return kind
