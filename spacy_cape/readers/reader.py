"""The one reader behind every command: any supported file or folder, as a stream of records."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path, PurePath
from typing import IO, Any

from .._util.progress import log
from .._util.settings import changed, settled
from .._util.workers import shards
from ..errors import CapeError, warn_ignored
from ..text.mojibake import repaired
from ..text.words import has_longer_word
from . import plain, streams, zips
from .documents import html
from .documents.pdf_folders import read_ahead
from .folders import input_files
from .formats import FORMATS, format_by_start, format_by_text, unread_format
from .groups import grouped
from .records import (
    MAX_RECORD_CHARS,
    MAX_UNPACKED_BYTES,
    MAX_WORD_BYTES,
    Corpus,
    InputFile,
    MarkedText,
    Marks,
    Problems,
    Reading,
    Record,
    Unreadable,
    checked_texts,
    too_long,
)

_HEAD_CHARS = 100_000
_LARGE_FILE_BYTES = 2_000_000
_DEEPEST_ZIP, _SHOWN_FILES = 3, 3


def read_records(
    path: Path,
    reading: Reading,
    *,
    whole: bool = False,
    split_large: bool = False,
    every_field: bool = False,
    verbatim: bool = False,
    wanted: Callable[[Path], bool] | None = None,
    unread: set[Path] | None = None,
) -> Iterator[Record]:
    """Every record under a path.

    Unless `reading` has a unit, a text file in a folder is one record, as is any under `whole`.
    `split_large` streams the big ones. `every_field` is for writing the rows out again.
    Unless `verbatim`, text that an export has garbled is repaired.
    With `wanted`, only such files are read, and each record names its own.
    `unread` gets the files that `skip_bad` left out, wholly or from some point on.
    """
    files, left_out = input_files(path)
    run, found = _Run(settled(Reading, reading), every_field, left_out), False
    files = list(filter(wanted, files))
    for file, run.pdf_text in zip(files, read_ahead(files), strict=True):
        one_record = (whole or file != path) and not (split_large and _is_large(file))
        read = run.file if file == path else run.one_of_many
        before, is_empty = replace(run.problems), True
        for record in read(streams.name_of(file), partial(streams.opened, file), one_record):
            if run.is_sound(record):
                found, is_empty = True, False
                if not verbatim and (text := repaired(record.text)) != record.text:
                    record = record._replace(text=text, garbled=record.text)
                yield record._replace(file=file) if wanted else record
        skipped = run.problems != before if is_empty else run.problems.files > before.files
        if skipped and unread is not None:
            unread.add(file)
    run.report(streams.name_of(path), found or wanted is not None)


def read_documents(corpus: Corpus, reading: Reading) -> Iterator[str]:
    """The texts to learn from. Records that share a group become paragraphs of one document."""
    if not isinstance(corpus, Path):
        warn_ignored(changed(Reading, reading), "the corpus is texts, and not a Path to read")
        return checked_texts(corpus, "The corpus must be a pathlib.Path or an iterable of texts")
    if reading.get("id_column"):
        warn_ignored(["id_column"], "nothing that is learned holds ids")
    records = read_records(corpus, reading, split_large=True)
    return grouped(records) if reading.get("group_by") else (record.text for record in records)


class _Run:
    """One reading of one input, which keeps count of what it meets."""

    def __init__(self, reading: Reading, every_field: bool, left_out: list[str]) -> None:
        self._reading, self._every_field, self._left_out = reading, every_field, left_out
        self.problems, self._forms = Problems(reading["skip_bad"]), set[str]()
        self._depth, self._room = 0, MAX_UNPACKED_BYTES  # of the archives that are open
        self.pdf_text: str | None = None  # the current file's, if it was read ahead

    def file(self, name: str, opener: Callable[[], Any], whole: bool) -> Iterator[Record]:
        """`whole` makes plain text one record by default."""
        reading, suffix = self._reading, _suffix(name)
        with streams.open_bytes(name, opener) as stream, ExitStack() as stack:
            form: str = reading["format"]
            if form == "auto" or (suffix == ".zip" and not FORMATS[form].binary):
                form = format_by_start(stream.peek(4096)[:4096], suffix, name)
            content: Any
            if form in FORMATS and FORMATS[form].binary:
                content, head = stack.enter_context(streams.seekable(stream, name)), []
                form = zips.kind_of_zip(content, name) if form == "zip" else form
            else:
                lines = streams.decode_lines(stream, name, reading["encoding"])
                head = next(shards(lines, len, _HEAD_CHARS), [])
                content, form = chain(head, lines), format_by_text(form, head, suffix, reading)
            if form == "zip":
                yield from self._archive(content, name)
            elif form in FORMATS:
                yield from self._records(
                    form, content, name, head, whole or suffix in (".md", ".markdown")
                )
            else:
                raise unread_format(name)

    def one_of_many(self, name: str, opener: Callable[[], Any], whole: bool) -> Iterator[Record]:
        started = False
        try:
            for record in self.file(name, opener, whole):
                started = True
                yield record
        except Unreadable as error:
            if not self._reading["skip_bad"]:
                raise CapeError(f"{error} --skip-bad leaves such files out.") from error
            self.problems.skip_file(f"the rest of {name}" if started else name, str(error))

    def is_sound(self, record: Record) -> bool:
        if len(record.text) > MAX_RECORD_CHARS:
            raise too_long(record.place)
        if len(record.text) > MAX_WORD_BYTES and has_longer_word(record.text, MAX_WORD_BYTES):
            problem = f"a word is longer than the limit of {MAX_WORD_BYTES:,} bytes"
            self.problems.report(record.place, problem)
            return False
        return True

    def report(self, name: str, found: bool) -> None:
        used = {"format", "skip_bad"}.union(*(FORMATS[form].options for form in self._forms))
        if self._forms:
            unused = [option for option in changed(Reading, self._reading) if option not in used]
            warn_ignored(unused, f"{name} was read as {' and '.join(sorted(self._forms))}")
        if left_out := self._left_out:
            shown = ", ".join(left_out[:_SHOWN_FILES] + ["..."] * (len(left_out) > _SHOWN_FILES))
            log.info(
                "Left out %d file(s) or folder(s) that hold no texts: %s", len(left_out), shown
            )
        if not found:
            log.warning("%s holds no records.", name)
        self.problems.summarise(name)

    def _records(
        self, form: str, content: Any, name: str, head: list[str], whole: bool
    ) -> Iterator[Record]:
        self._forms.add(form)
        reading, about = self._reading, FORMATS[form]
        source = InputFile(name, reading, self.problems, self._every_field)
        if about.text:
            text = (form == "pdf" and self.pdf_text) or about.text(content, source)
            unit = plain.unit_for(reading, head, name, True)
            parts = plain.read_plain(text.splitlines(keepends=True), name, unit)
            return _with_marks(parts, text) if isinstance(text, MarkedText) else parts
        if about.records:
            records = about.records(content, source)
        else:
            records = plain.read_plain(content, name, plain.unit_for(reading, head, name, whole))
        if reading["strip_html"]:
            return (record._replace(text=html.stripped(record.text)) for record in records)
        return records

    def _archive(self, file: IO[bytes], name: str) -> Iterator[Record]:
        """It is read as the folder that it would unpack to."""
        if self._depth == _DEEPEST_ZIP:
            raise Unreadable(f"{name} lies within {_DEEPEST_ZIP} other archives. Unpack those.")
        if self._depth == 0:
            self._room = MAX_UNPACKED_BYTES
        self._room -= zips.check_unpacked_size(file, name, MAX_UNPACKED_BYTES)
        if self._room < 0:
            raise streams.too_large(f"The archive around {name}", MAX_UNPACKED_BYTES)
        self._depth += 1
        try:
            for place, opener in zips.members(file, name, self._left_out):
                yield from self.one_of_many(place, opener, whole=True)
        finally:
            self._depth -= 1


def _with_marks(records: Iterator[Record], whole: MarkedText) -> Iterator[Record]:
    (pages, cues), end = whole.marks, 0
    for record in records:
        start = whole.find(record.text, end)
        end = start + len(record.text)
        own = cues[max(bisect_left(cues, (start + 1,)) - 1, 0) : bisect_left(cues, (end,))]
        earlier = [page - start for page in pages if page <= end]
        yield record._replace(marks=Marks(earlier, [(at - start, time) for at, time in own]))


def _suffix(name: str) -> str:
    path = PurePath(name)
    inner = path.with_suffix("") if path.suffix.lower() in streams.COMPRESSED_SUFFIXES else path
    return inner.suffix.lower()


def _is_large(file: Path) -> bool:
    shrunk = 4 if file.suffix.lower() in streams.COMPRESSED_SUFFIXES else 1
    return file.exists() and file.stat().st_size * shrunk > _LARGE_FILE_BYTES
