"""Parquet. A column keeps its type, and one of mixed types becomes text."""

from decimal import Decimal
from typing import IO, Any
from uuid import UUID

from .._util.progress import log
from ..errors import require
from ..readers.fields import Column
from .table import OutputTable, Row, as_text, shown


def write_parquet(file: IO[bytes], table: OutputTable) -> None:
    arrow, parquet = require("pyarrow", "tables"), require("pyarrow.parquet", "tables")
    types = _types(table)
    schema = arrow.schema(
        [(_writable(name), kind or arrow.string()) for name, kind in types.items()]
    )
    with parquet.ParquetWriter(file, schema) as writer:
        for batch in table.batches():
            arrays = [_array(_values(n, batch), types[n], c) for n, c in table.columns.items()]
            writer.write_table(arrow.Table.from_arrays(arrays, schema=schema))


def _writable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _values(name: str, batch: list[Row]) -> list[Any]:
    return [shown(cells.get(name)) for _, cells in batch]


def _array(values: list[Any], kind: Any, column: Column) -> Any:
    arrow = require("pyarrow", "tables")
    if kind is None:
        texts = (None if value is None else as_text(value) for value in values)
        return arrow.array([text and _writable(text) for text in texts], "string")
    if column.categories:  # Arrow would order them by their first use, so each is used first.
        return arrow.array([*column.categories, *values], kind)[len(column.categories) :]
    if (stored := _storage(kind)) != kind:
        return arrow.array([_stored(value, kind) for value in values], stored).cast(kind)
    return arrow.array(values, kind)


def _storage(kind: Any) -> Any:
    """The type without the likes of UUID, which Arrow cannot build inside a list or a struct."""
    arrow = require("pyarrow", "tables")
    fields = [kind.field(n) for n in range(kind.num_fields)]
    plain = [field.with_type(_storage(field.type)) for field in fields]
    if plain == fields:
        return getattr(kind, "storage_type", kind)
    if arrow.types.is_map(kind):
        return arrow.map_(*plain[0].type)
    return arrow.struct(plain) if arrow.types.is_struct(kind) else arrow.list_(plain[0])


def _stored(value: Any, kind: Any) -> Any:
    if isinstance(value, UUID):
        return value.bytes
    if isinstance(value, bool) and hasattr(kind, "storage_type"):
        return int(value)
    if isinstance(value, dict):
        return {name: _stored(own, kind.field(name).type) for name, own in value.items()}
    if isinstance(value, tuple):  # a map's key and item
        return tuple(_stored(own, kind.field(n).type) for n, own in enumerate(value))
    if isinstance(value, list) and kind.num_fields:
        return [_stored(own, kind.field(0).type) for own in value]
    return value


def _check_kinds(values: list[Any]) -> None:
    """Arrow would cut a time to a date, and read 2023 as a day and True as 1, at any depth."""
    kinds = {type(value) for value in values if value is not None}
    if len(kinds) > 1 and kinds not in ({int, float}, {int, Decimal}):
        raise TypeError
    if kinds == {list}:
        _check_kinds([item for value in values for item in value or ()])
    elif kinds == {dict}:
        for key in {key for value in values for key in value or ()}:
            _check_kinds([value.get(key) for value in values if value])


def _types(table: OutputTable) -> dict[str, Any]:
    """For each column, the one Arrow type that holds all its values, or None."""
    arrow, parquet = require("pyarrow", "tables"), require("pyarrow.parquet", "tables")
    types = {name: column.arrow_type or arrow.null() for name, column in table.columns.items()}
    unknown = [name for name, column in table.columns.items() if column.arrow_type is None]

    def widened(name: str, values: list[Any]) -> Any:
        _check_kinds(values)
        both = [arrow.schema({"": kind}) for kind in (types[name], arrow.array(values).type)]
        return arrow.unify_schemas(both, promote_options="permissive").field(0).type

    def checked(name: str, values: list[Any]) -> Any:
        """A later decimal may have made a column too coarse for an earlier whole number."""
        arrow.array(values, types[name])
        parquet.write_metadata(arrow.schema({"": types[name]}), arrow.BufferOutputStream())
        return types[name]

    for step in (widened, checked):
        for batch in table.batches():
            for name in (name for name in unknown if types[name] is not None):
                try:
                    types[name] = step(name, _values(name, batch))
                except (arrow.ArrowException, TypeError, OverflowError, UnicodeError):
                    log.warning(
                        "No one Parquet type holds the column %r, so it is written as text.", name
                    )
                    types[name] = None
    return types
