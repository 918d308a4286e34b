"""WikiExtractor's output, and the headings in Wikipedia text."""

import html
import re
from collections.abc import Iterable, Iterator

from .records import MAX_RECORD_CHARS, InputFile, Problems, Record, too_long

OPENING = re.compile(r'<doc id="([^"]*)"')
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,200}>")
_LONGEST_HEADING = 60
_UNCLOSED = "this article has no </doc>, so the file may be truncated"


def read_wiki(lines: Iterable[str], source: InputFile) -> Iterator[Record]:
    return read_articles(lines, source.name, source.problems)


def read_articles(
    lines: Iterable[str], name: str, problems: Problems, headings: bool = False
) -> Iterator[Record]:
    """Articles without their titles, with blank lines between paragraphs."""
    opened: Record | None = None
    body: list[str] = []
    size = 0
    for number, line in enumerate(lines, 1):
        if opening := OPENING.match(line):
            if opened:
                problems.report(opened.place, _UNCLOSED)
            opened, body, size = Record("", f"{name}, line {number}", opening[1]), [], 0
        elif opened and line.startswith("</doc>"):
            yield opened._replace(text=_article(body[1:], headings))
            opened = None
        elif opened:
            body.append(line)
            size += len(line)
            if size > MAX_RECORD_CHARS:
                raise too_long(opened.place)
        elif not line.isspace():
            problems.report(f"{name}, line {number}", "this text is outside any <doc>")
    if opened:
        problems.report(opened.place, _UNCLOSED)


def is_heading(line: str) -> bool:
    """WikiExtractor writes a heading as a short line that ends in a full stop."""
    short = len(line) <= _LONGEST_HEADING and line.count(" ") < 6
    return (short and line.endswith(".")) or line.startswith("Section::::")


def _article(lines: list[str], headings: bool) -> str:
    cleaned = (_TAG.sub(" ", html.unescape(line)).strip() for line in lines)
    return "\n\n".join(line for line in cleaned if line and (headings or not is_heading(line)))
