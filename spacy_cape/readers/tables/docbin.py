"""spaCy's DocBin."""

from collections.abc import Iterator
from typing import IO

from ..records import InputFile, Record
from ..streams import unreadable
from .columns import Row, read_rows


def read_docbin(file: IO[bytes], source: InputFile) -> Iterator[Record]:
    return read_rows(_rows(file, source.name), source)


def _rows(file: IO[bytes], name: str) -> Iterator[Row]:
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
