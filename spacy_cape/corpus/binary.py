"""Parquet and DocBin, as rows of named fields."""

from collections.abc import Iterator
from typing import IO

from ..errors import require
from .columns import Row
from .fields import Column, Fields
from .records import Problems, Reading
from .streams import unreadable

_BATCH_ROWS = 256


def parquet_rows(file: IO[bytes], name: str, reading: Reading, problems: Problems) -> Iterator[Row]:
    parquet = require("pyarrow.parquet", "tables")
    number = 1
    try:
        table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        columns = {field.name: Column(field.name, field.type) for field in table.schema_arrow}
        for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
            for fields in batch.to_pylist():
                yield f"{name}, row {number}", Fields(fields.items(), columns=columns)
                number += 1
    except Exception as error:  # Arrow reports damage through many unrelated classes.
        raise unreadable(f"{name}, row {number}", error) from error


def docbin_rows(file: IO[bytes], name: str, reading: Reading, problems: Problems) -> Iterator[Row]:
    """Each Doc's text, with any plain fields of its user data."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    number = 1
    try:
        for doc in DocBin(store_user_data=True).from_bytes(file.read()).get_docs(Vocab()):
            fields = {key: value for key, value in doc.user_data.items() if isinstance(key, str)}
            yield f"{name}, document {number}", {**fields, "text": doc.text}
            number += 1
    except Exception as error:  # So do zlib, msgpack and NumPy under DocBin.
        raise unreadable(f"{name}, document {number}", error) from error
