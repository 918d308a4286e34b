"""What the readers share: a record, the options for reading, and the limits."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

from .._util.progress import log
from .._util.settings import Setting
from .._util.workers import shards
from ..errors import CapeError

Corpus = Path | Iterable[str]
MAX_RECORD_CHARS = 50_000_000
MAX_WORD_BYTES = 100_000
MAX_NESTING = 100
MAX_UNPACKED_BYTES = 2_000_000_000  # of an archive, a workbook or a compressed binary file
MAX_DOCX_BYTES = 50_000_000  # of XML, which takes forty times that when it is parsed
Format = Literal[
    "auto", "text", "jsonl", "json", "json-map", "csv", "tsv", "xlsx", "parquet", "docbin", "wiki",
    "html", "pdf", "docx", "zip", "eml", "mbox", "subtitles",
]  # fmt: skip
Unit = Literal["auto", "file", "paragraph", "line"]
_REPORTED_SKIPS = 5


class Unreadable(CapeError):
    """A file that cannot be read on from some point. In a folder, it may be skipped."""


class Marks(NamedTuple):
    """Offsets in a text, the first of which may lie before it."""

    pages: Sequence[int] = ()  # where each of a PDF's begins
    cues: Sequence[tuple[int, float]] = ()  # where each of a transcript's begins, and its second

    def seconds_at(self, offset: int) -> float | None:
        before = bisect_right(self.cues, offset, key=lambda cue: cue[0])
        return self.cues[max(before - 1, 0)][1] if self.cues else None


NO_MARKS = Marks()


class Record(NamedTuple):
    text: str
    place: str  # such as "notes.csv, line 12"
    id: Any = None
    group: str | None = None
    ending: str | None = None  # what follows it, if it is a line or a paragraph of plain text
    fields: Mapping[str, Any] | None = None  # its whole row, if it is a table's
    columns: tuple[str, ...] = ()  # those of `fields` that the text came from
    marks: Marks = NO_MARKS
    file: Path | None = None
    garbled: str | None = None  # the text as it came, if it was repaired

    @property
    def size(self) -> int:
        """In characters, with each of its cells as a few dozen."""
        return len(self.text) + 1 + 40 * len(self.fields or ())


class MarkedText(str):
    marks = NO_MARKS


class Reading(TypedDict, total=False):
    """How to read the input. The defaults work it out from the files."""

    format: Annotated[Format, Setting("auto", "The files' format.")]
    unit: Annotated[Unit, Setting("auto", "What a record is in plain text.")]
    text_column: Annotated[
        str | list[str] | None,
        Setting(
            None, "The column or field that holds the text, by name or number. Several are joined."
        ),
    ]
    id_column: Annotated[str | None, Setting(None, "A column to carry through to the output.")]
    group_by: Annotated[
        str | None,
        Setting(None, "A column whose equal values make rows one document to learn from."),
    ]
    encoding: Annotated[str | None, Setting(None, "The text's encoding, such as cp1250.")]
    header: Annotated[bool | None, Setting(None, "Whether a table's first row names its columns.")]
    skip_rows: Annotated[int, Setting(0, "How many lines or rows of titles lie above a table.")]
    sheet: Annotated[str | None, Setting(None, "A workbook's sheet, by name or number.")]
    delimiter: Annotated[
        str | None, Setting(None, "What parts the cells: a character, tab, or none.")
    ]
    quoting: Annotated[
        Literal["auto", "csv", "none"], Setting("auto", 'Whether " encloses a cell, or is text.')
    ]
    keep_empty: Annotated[bool, Setting(False, "Make a table's empty rows records too.")]
    strip_html: Annotated[bool, Setting(False, "Take HTML's tags and entities out of the texts.")]
    whole_page: Annotated[bool, Setting(False, "Keep a web page's menus, notices and footer.")]
    skip_bad: Annotated[bool, Setting(False, "Leave out bad records and count them; do not stop.")]


@dataclass
class Problems:
    """Stops at the first bad record, or counts them if they may be skipped."""

    skip: bool
    count: int = 0
    files: int = 0

    def report(self, place: str, problem: str) -> None:
        if not self.skip:
            raise CapeError(f"{place}: {problem}. Correct it, or pass --skip-bad to leave it out.")
        self.count += 1
        if self.count <= _REPORTED_SKIPS:
            log.warning("Skipped %s: %s.", place, problem)

    def skip_file(self, place: str, reason: str) -> None:
        """Each is named, since its records cannot be counted."""
        self.files += 1
        log.warning("Skipped %s. %s", place, reason)

    def summarise(self, name: str) -> None:
        counts = {"bad record(s)": self.count, "bad file(s)": self.files}
        if skipped := [f"{count} {kind}" for kind, count in counts.items() if count]:
            log.warning("Skipped %s in %s.", " and ".join(skipped), name)


class InputFile(NamedTuple):
    """One file, and how it is to be read."""

    name: str
    reading: Reading
    problems: Problems
    every_field: bool = False  # Otherwise only the text, the id and the group are wanted.


def text_columns(reading: Reading) -> list[str]:
    asked = reading["text_column"] or []
    return list(map(str, asked if isinstance(asked, list | tuple) else [asked]))


def too_long(place: str) -> CapeError:
    return Unreadable(
        f"{place}: a record is longer than the limit of {MAX_RECORD_CHARS:,} characters. "
        "Split it, save JSON as JSON Lines, or read plain text with --unit paragraph."
    )


def joined(lines: Iterable[str], name: str) -> str:
    """A file that is read whole."""
    text = "".join(next(shards(lines, len, MAX_RECORD_CHARS + 1), []))
    if len(text) > MAX_RECORD_CHARS:
        raise too_long(name)
    return text


def checked_texts(texts: Iterable[str], expected: str) -> Iterator[str]:
    """The texts, unless they would be a string's characters, a dict's keys or column names."""
    if isinstance(texts, Mapping):
        raise CapeError(f"{expected}, not a {type(texts).__name__}. Pass its .values().")
    if (
        isinstance(texts, str | bytes)
        or not isinstance(texts, Iterable)
        or hasattr(texts, "columns")
    ):
        raise CapeError(f"{expected}, not a {type(texts).__name__}. Write [text] for one text.")

    def checked() -> Iterator[str]:
        for number, text in enumerate(texts):
            if not isinstance(text, str):
                raise CapeError(
                    f'Text {number} is {text!r:.40}, not a str. Use "" if it is missing.'
                )
            yield text

    return checked()


def corpus_path(setting: Path | str | None) -> Path:
    """A config's path, which spaCy checks but does not convert."""
    if setting is None:
        raise CapeError("The config names no corpus. Pass --paths.train with a file or a folder.")
    return Path(setting)
