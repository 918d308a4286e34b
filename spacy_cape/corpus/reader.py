"""The one reader behind every command: any supported file or folder, as a stream of records."""

import os
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any

from .._util.progress import log
from .._util.settings import changed, settled
from .._util.workers import shards
from ..errors import CapeError, warn_ignored
from ..text.words import longest_word
from . import grids, objects, plain, streams, wiki
from .columns import read_rows
from .formats import ROW_FORMATS, format_of
from .packed import INDEX_FILE
from .records import (
    MAX_RECORD_CHARS,
    MAX_WORD_BYTES,
    Corpus,
    Problems,
    Reading,
    Record,
    Unreadable,
    checked_texts,
    too_long,
)

_BINARY = {name for name, form in ROW_FORMATS.items() if form.binary}
_UNUSED_BY = {
    "unit": {*ROW_FORMATS, "wiki"},
    "encoding": _BINARY,
    **{option: {"text", "wiki"} for option in ("text_column", "id_column", "group_by")},
}
_HEAD_CHARS = 100_000
_LARGE_FILE_BYTES = 2_000_000


def input_files(path: Path) -> list[Path]:
    """The file itself, or a folder's files in name order, without hidden ones."""
    if path != streams.STDIN and not path.exists():
        raise CapeError(f"{path} does not exist. Give a file, a folder, or - for standard input.")
    if not path.is_dir():
        return [path]
    if (path / INDEX_FILE).is_file():
        raise CapeError(
            f"{path} is a packed corpus, which holds word ids and no text. Give the files that it "
            "was packed from."
        )
    files, seen = [], set()
    for folder, folders, names in os.walk(path, followlinks=True, onerror=_refuse_folder):
        seen.add(Path(folder).resolve())
        visible = (name for name in folders if not name.startswith((".", "__MACOSX")))
        folders[:] = [name for name in visible if Path(folder, name).resolve() not in seen]
        files += [Path(folder, name) for name in names if not name.startswith((".", "~$"))]
    if not files:
        raise CapeError(f"{path} holds no files. Give a folder of texts.")
    return sorted(files)


def _refuse_folder(error: OSError) -> None:
    raise streams.unreadable(error.filename, error)


def read_records(
    path: Path, reading: Reading, *, whole: bool = False, split_large: bool = False
) -> Iterator[Record]:
    """Every record under a path.

    Unless `reading` has a unit, a text file in a folder is one record, as is any under `whole`.
    `split_large` streams the big ones.
    """
    reading = settled(Reading, reading)
    problems, found = Problems(reading["skip_bad"]), False
    forms: set[str] = set()
    for file in input_files(path):
        one_record = (whole or file != path) and not (split_large and _is_large(file))
        try:
            for record in _read_file(file, reading, problems, one_record, forms):
                if len(record.text) > MAX_RECORD_CHARS:
                    raise too_long(record.place)
                if len(record.text) > MAX_WORD_BYTES and longest_word(record.text) > MAX_WORD_BYTES:
                    problems.report(
                        record.place, f"a word is longer than the limit of {MAX_WORD_BYTES:,} bytes"
                    )
                else:
                    found = True
                    yield record
        except Unreadable as error:
            if file == path or not reading["skip_bad"]:
                raise
            problems.report(f"the rest of {file}", str(error).rstrip("."))
    _warn_of_unused(reading, forms, streams.name_of(path))
    if not found:
        log.warning("%s holds no records.", streams.name_of(path))
    if problems.count:
        log.warning("Skipped %d bad record(s) in %s.", problems.count, streams.name_of(path))


def read_documents(corpus: Corpus, reading: Reading) -> Iterator[str]:
    """The texts to learn from. Records that share a group become paragraphs of one document."""
    if not isinstance(corpus, Path):
        warn_ignored(changed(Reading, reading), "the corpus is texts, and not a Path to read")
        return checked_texts(corpus, "The corpus must be a pathlib.Path or an iterable of texts")
    if reading.get("id_column"):
        warn_ignored(["id_column"], "nothing that is learned holds ids")
    records = read_records(corpus, reading, split_large=True)
    return _grouped(records) if reading.get("group_by") else (record.text for record in records)


def _is_large(file: Path) -> bool:
    shrunk = 4 if file.suffix.lower() in streams.COMPRESSED_SUFFIXES else 1
    return file.exists() and file.stat().st_size * shrunk > _LARGE_FILE_BYTES


def _warn_of_unused(reading: Reading, forms: set[str], name: str) -> None:
    unused = [
        option for option in changed(Reading, reading) if forms <= _UNUSED_BY.get(option, set())
    ]
    if forms:
        warn_ignored(unused, f"{name} was read as {' and '.join(sorted(forms))}")


def _read_file(
    path: Path, reading: Reading, problems: Problems, whole: bool, forms: set[str]
) -> Iterator[Record]:
    """`whole` makes plain text one record by default. The file's format is added to `forms`."""
    name = streams.name_of(path)
    inner = path.with_suffix("") if path.suffix.lower() in streams.COMPRESSED_SUFFIXES else path
    suffix = inner.suffix.lower()
    source: Any
    with streams.open_bytes(path) as stream, ExitStack() as stack:
        form: str = reading["format"]
        form = format_of(stream.peek(8), suffix) if form == "auto" else form
        if form in _BINARY:
            source = stack.enter_context(_seekable(stream, name))
        else:
            lines = streams.decode_lines(stream, name, reading["encoding"])
            head = next(shards(lines, len, _HEAD_CHARS), [])
            source, form = chain(head, lines), _text_format(form, head, reading)
        forms.add(form)
        if form == "wiki":
            yield from wiki.read_articles(source, name, problems)
        elif form == "text":
            unit = _unit(reading, head, name, whole or suffix in (".md", ".markdown"))
            yield from plain.read_plain(source, name, unit)
        else:
            rows = ROW_FORMATS[form].rows(source, name, reading, problems)
            yield from read_rows(rows, name, reading, problems)


def _text_format(form: str, head: list[str], reading: Reading) -> str:
    if form in ("auto", "json") and objects.is_json_lines(head):
        return "jsonl"
    start = "".join(head).lstrip()
    if form != "auto":
        return "json" if form == "jsonl" and re.match(r"\[\s*\{", start) else form
    if wiki.OPENING.match(start):
        return "wiki"
    if start.startswith(('{"', '[{"', '["')) or start[:40].split()[:2] == ["[", "{"]:
        return "json" if start.rstrip().endswith(("}", "]")) else "text"
    tabular = reading["text_column"] or reading["id_column"] or reading["group_by"]
    return "csv" if tabular or grids.starts_with_header(head, reading) else "text"


def _unit(reading: Reading, head: list[str], name: str, whole: bool) -> str:
    if reading["unit"] != "auto":
        return reading["unit"]
    if whole:
        return "file"
    unit = plain.guess_unit(head)
    log.info("%s: one record a %s. Use --unit to change that.", name, unit)
    return unit


@contextmanager
def _seekable(stream: Any, name: str) -> Iterator[IO[bytes]]:
    """The stream if it is a plain file, and otherwise a temporary copy."""
    if hasattr(stream, "raw") and stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        try:
            shutil.copyfileobj(stream, copy)
        except streams.STREAM_ERRORS as error:
            raise streams.unreadable(name, error) from error
        copy.seek(0)
        yield copy


def _grouped(records: Iterable[Record]) -> Iterator[str]:
    # A group's rows may lie anywhere, so they are sorted on disk rather than held in memory.
    with closing(sqlite3.connect("")) as database:
        database.execute("create table records (name blob, text blob)")
        for record in records:
            if record.group is None:
                yield record.text
            else:
                fields = [field.encode(errors="replace") for field in (record.group, record.text)]
                database.execute("insert into records values (?, ?)", fields)
        rows = database.execute("select name, text from records order by name, rowid")
        for _, group in groupby(rows, key=lambda row: row[0]):
            for part in shards((text.decode() for _, text in group), len, _LARGE_FILE_BYTES):
                yield "\n\n".join(part)
