"""What the readers share: a record, the options for reading, and the limits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

from .._util.progress import log
from ..errors import CapeError, check_choice

Corpus = Path | Iterable[str]
MAX_RECORD_CHARS = 50_000_000
MAX_WORD_BYTES = 100_000
MAX_NESTING = 100
FORMATS = ("auto", "text", "jsonl", "json", "csv", "tsv", "xlsx", "parquet", "docbin", "wiki")
UNITS = ("auto", "file", "paragraph", "line")
_REPORTED_SKIPS = 5


class Unreadable(CapeError):
    """A file that cannot be read on from some point. In a folder, it may be skipped."""


class Record(NamedTuple):
    text: str
    place: str  # such as "notes.csv, line 12"
    id: Any = None
    group: str | None = None
    ending: str | None = None  # what follows it, if it is a line or a paragraph of plain text


@dataclass(frozen=True)
class Reading:
    """How to read the input. The defaults work it out from the files."""

    format: str = "auto"
    unit: str = "auto"
    text_column: str | None = None
    id_column: str | None = None
    group_by: str | None = None
    encoding: str | None = None
    skip_bad: bool = False

    def __post_init__(self) -> None:
        check_choice("format", self.format, FORMATS)
        check_choice("unit", self.unit, UNITS)

    @classmethod
    def split_from(cls, settings: dict[str, Any]) -> tuple["Reading", dict[str, Any]]:
        """The settings that are about reading, and the rest."""
        rest = dict(settings)
        return cls(**{f.name: rest.pop(f.name) for f in fields(cls) if f.name in rest}), rest


@dataclass
class Problems:
    """Stops at the first bad record, or counts them if they may be skipped."""

    skip: bool
    count: int = 0

    def report(self, place: str, problem: str) -> None:
        if not self.skip:
            raise CapeError(f"{place}: {problem}. Correct it, or pass --skip-bad to leave it out.")
        self.count += 1
        if self.count <= _REPORTED_SKIPS:
            log.warning("Skipped %s: %s.", place, problem)


def too_long(place: str) -> CapeError:
    return Unreadable(
        f"{place}: a record is longer than the limit of {MAX_RECORD_CHARS:,} characters. "
        "Split it, or read plain text with --unit paragraph."
    )


def checked_texts(texts: Iterable[str], expected: str) -> Iterator[str]:
    """The texts, unless they would be a bare string's characters or a table's column names."""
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
