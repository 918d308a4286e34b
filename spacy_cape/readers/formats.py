"""The formats, and how a file shows which it is."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from . import mail, wiki
from .documents import docx, html, pdf, subtitles
from .folders import IMAGES
from .records import InputFile, Reading, Record, Unreadable
from .tables import delimited, docbin, objects, parquet, sheets

_OLE = b"\xd0\xcf\x11\xe0"  # what old and encrypted Office files begin with
_ROWS = frozenset({"text_column", "id_column", "group_by", "strip_html"})
_GRID = _ROWS | {"header", "skip_rows", "keep_empty"}
_DELIMITED = _GRID | {"encoding", "delimiter", "quoting"}


class Format(NamedTuple):
    """A format has either `records` or `text`. Both take a seekable file if it is `binary`, and
    otherwise lines.
    """

    suffixes: tuple[str, ...]
    options: frozenset[str]  # those of `Reading` that it has a use for
    records: Callable[[Any, InputFile], Iterator[Record]] | None = None
    text: Callable[[Any, InputFile], str] | None = None  # of a whole document, as Markdown
    binary: bool = False


FORMATS = {
    "jsonl": Format((".jsonl", ".ndjson"), _ROWS | {"encoding"}, objects.read_json_lines),
    "json": Format((".json",), _ROWS | {"encoding"}, objects.read_json),
    "json-map": Format((), _ROWS | {"encoding"}, objects.read_json),
    "csv": Format((".csv",), _DELIMITED, partial(delimited.read_delimited, tabs=False)),
    "tsv": Format((".tsv", ".tab"), _DELIMITED, partial(delimited.read_delimited, tabs=True)),
    "xlsx": Format((".xlsx", ".xlsm"), _GRID | {"sheet"}, sheets.read_workbook, binary=True),
    "parquet": Format((".parquet",), _ROWS, parquet.read_parquet, binary=True),
    "docbin": Format((".spacy",), _ROWS, docbin.read_docbin, binary=True),
    "wiki": Format((), frozenset({"encoding", "strip_html"}), wiki.read_wiki),
    "html": Format(
        (".html", ".htm", ".xhtml"),
        frozenset({"unit", "encoding", "whole_page"}),
        text=html.page_text,
    ),
    "pdf": Format((".pdf",), frozenset({"unit"}), text=pdf.pdf_text, binary=True),
    "docx": Format((".docx", ".docm"), frozenset({"unit"}), text=docx.docx_text, binary=True),
    "eml": Format((".eml",), _ROWS | {"encoding"}, mail.read_message, binary=True),
    "mbox": Format((".mbox", ".mbx"), _ROWS | {"encoding"}, mail.read_mailbox, binary=True),
    "subtitles": Format(
        (".vtt", ".srt"), frozenset({"unit", "encoding"}), text=subtitles.transcript
    ),
    "zip": Format((".zip",), frozenset(), binary=True),
    "text": Format((), frozenset({"unit", "encoding", "strip_html"})),
}


def format_by_start(start: bytes, suffix: str, name: str) -> str:
    """By the file's first bytes, or else its name. "auto" leaves it to the text."""
    _refuse_unread(start, suffix, name)
    magics = {b"PK\x03\x04": "zip", b"PK\x05\x06": "zip", b"PAR1\x15": "parquet", b"%PDF-": "pdf"}
    by_magic = [form for magic, form in magics.items() if start.startswith(magic)]
    by_suffix = [form for form, about in FORMATS.items() if suffix in about.suffixes]
    signs = {} if suffix in (".txt", ".md") else {"mbox": mail.MAILBOX, "eml": mail.HEADER}
    by_header = [form for form, sign in signs.items() if sign.match(start)]
    return [*by_magic, *by_suffix, *by_header, "auto"][0]


def format_by_text(form: str, head: list[str], suffix: str, reading: Reading) -> str:
    if form in ("auto", "json") and objects.is_json_lines(head):
        return "jsonl"
    start = "".join(head).lstrip()
    if form != "auto":
        return "json" if form == "jsonl" and re.match(r"\[\s*\{", start) else form
    if wiki.OPENING.match(start):
        return "wiki"
    if subtitles.OPENING.match(start):
        return "subtitles"
    if html.OPENING.match(start) and suffix not in (".md", ".markdown"):
        return "html"
    if start.startswith(('{"', '[{"', '["')) or start[:40].split()[:2] == ["[", "{"]:
        return "json" if start.rstrip().endswith(("}", "]")) else "text"
    asked: Any = reading
    tabular = any(
        asked[option] for option in ("text_column", "id_column", "group_by", "header", "delimiter")
    )
    return "csv" if tabular or delimited.starts_with_header(head) else "text"


def unread_format(name: str) -> Unreadable:
    return Unreadable(f"{name} is in a format that is not read. Save it as PDF, docx, xlsx or CSV.")


def _refuse_unread(start: bytes, suffix: str, name: str) -> None:
    if start.startswith(_OLE) and suffix in (".docx", ".xlsx", ".docm", ".xlsm"):
        raise Unreadable(
            f"{name} is encrypted, or in Office's old format. Save it again with no password."
        )
    if start.startswith((_OLE, b"{\\rtf")):
        raise unread_format(name)
    if suffix in IMAGES or start.startswith((b"\x89PNG", b"\xff\xd8\xff", b"GIF8")):
        raise Unreadable(
            f"{name} is an image, which is binary data. Give its text, by OCR if need be."
        )
    if start.startswith((b"7z\xbc\xaf", b"Rar!\x1a")) or start[257:262] == b"ustar":
        raise Unreadable(f"{name} is an archive of a kind that is not read. Unpack it, or zip it.")
