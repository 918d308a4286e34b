"""Parquet. A column keeps its type, and one of mixed types becomes text."""

from typing import IO, Any

from .._util.progress import log
from ..errors import require
from .table import OutputTable, Row, as_text, shown


def write_parquet(file: IO[bytes], table: OutputTable) -> None:
    arrow, parquet = require("pyarrow", "tables"), require("pyarrow.parquet", "tables")
    types = {
        name: column.arrow_type or _type_of(name, table) for name, column in table.columns.items()
    }
    schema = arrow.schema({name: kind or arrow.string() for name, kind in types.items()})
    with parquet.ParquetWriter(file, schema) as writer:
        for batch in table.batches():
            columns = {
                name: _values(name, batch, as_texts=kind is None) for name, kind in types.items()
            }
            writer.write_table(arrow.Table.from_pydict(columns, schema))


def _values(name: str, batch: list[Row], as_texts: bool = False) -> list[Any]:
    values = [shown(cells.get(name)) for _, cells in batch]
    if as_texts:
        texts = (None if value is None else as_text(value) for value in values)
        return [text and text.encode(errors="backslashreplace").decode() for text in texts]
    return values


def _type_of(name: str, table: OutputTable) -> Any:
    """The one Arrow type that holds every value of the column, or None."""
    arrow = require("pyarrow", "tables")
    try:
        schema = arrow.schema({name: arrow.null()})
        for batch in table.batches():
            values = _values(name, batch)
            if len({type(v) for v in values if v is not None} - {int}) > 1:
                raise TypeError  # Arrow would cut a time to a date, or read True as 1.
            found = arrow.schema({name: arrow.array(values).type})
            schema = arrow.unify_schemas([schema, found], promote_options="permissive")
        require("pyarrow.parquet", "tables").write_metadata(schema, arrow.BufferOutputStream())
        return schema.field(0).type
    except (arrow.ArrowException, TypeError, OverflowError, UnicodeError):
        log.warning("No one Parquet type holds the column %r, so it is written as text.", name)
        return None
