"""HTML as text with its paragraphs, headings, items and rows."""

import codecs
import re
from collections.abc import Iterable
from html.parser import HTMLParser

from ..records import MAX_RECORD_CHARS, too_long

OPENING = re.compile(r"(?:<\?xml[^>]*>\s*)?(?:<!doctype html|<html)\b", re.IGNORECASE)
_CHARSET = re.compile(rb"<meta[^>]+charset\s*=\s*[\"']?([\w-]+)", re.IGNORECASE)
_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "select", "title"}
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_BLOCKS = """
    address article aside blockquote body button caption dd details div dl dt fieldset figcaption
    figure footer form header hr li main ol p pre section summary table td th tr ul
"""
_BREAKS = {*_BLOCKS.split(), *_HEADINGS, *_UNSEEN - {"script", "style", "svg"}}
_LONGEST_CELL = 300  # A table with longer ones only lays out a page.


def declared_encoding(start: bytes) -> str | None:
    """What the page says, unless decoding finds that by itself."""
    if start.startswith(codecs.BOM_UTF8) or not (found := _CHARSET.search(start[:2048])):
        return None
    try:
        name = codecs.lookup(found[1].decode()).name
    except LookupError:
        return None
    return None if name.startswith(("utf", "ascii")) or name in ("cp1252", "iso8859-1") else name


def page_text(lines: Iterable[str], name: str) -> str:
    """The page as Markdown, under its title if it has no main heading."""
    parts, size = [], 0
    for line in lines:
        parts.append(line)
        if (size := size + len(line)) > MAX_RECORD_CHARS:
            raise too_long(name)
    page = _Page(marks=True)
    text = page.read("".join(parts))
    if page.title and not re.search("^# ", text, re.MULTILINE):
        return f"# {page.title}\n\n{text}".strip()
    return text


def stripped(text: str) -> str:
    """A text's words and paragraphs, with no marks in place of its tags."""
    return _Page(marks=False).read(text) if "<" in text or "&" in text else text


class _Page(HTMLParser):
    def __init__(self, marks: bool) -> None:
        super().__init__()
        self.title = ""
        self._marks, self._mark, self._preformatted = marks, "", False
        self._blocks: list[str] = []
        self._run: list[str] = []
        self._row_start: int | None = None
        # Hidden text is dropped when its element closes, so one that never does loses nothing.
        self._hidden: list[tuple[str, int, int]] = []

    def read(self, html: str) -> str:
        self.feed(html.replace("<![", "<!-["))  # Older parsers fail on a marked section.
        self.close()
        self._end_block()
        joined = "\n\n".join(self._blocks)
        return re.sub(r"(?m)^(\|.*\|)\n\n(?=\|)", "\\1\n", joined) if self._marks else joined

    def handle_starttag(self, tag: str, attrs: list) -> None:
        if tag in _BREAKS:
            self._end_block()
        if tag in _UNSEEN:
            self._hidden.append((tag, len(self._blocks), len(self._run)))
        elif tag == "br":
            self._run.append("\n")
        elif tag == "tr":
            self._row_start = len(self._blocks)
        elif self._marks and (tag in _HEADINGS or tag == "li"):
            self._mark = _HEADINGS.get(tag, "- ")
        self._preformatted |= tag == "pre"

    def handle_endtag(self, tag: str) -> None:
        while any(tag == hidden for hidden, _, _ in self._hidden[-20:]):
            hidden, blocks, run = self._hidden.pop()
            if hidden == "title" and not self._hidden:
                self.title = self.title or " ".join("".join(self._run).split())
            if hidden == tag:
                del self._run[run if blocks == len(self._blocks) else 0 :], self._blocks[blocks:]
                break
        if tag in _BREAKS:
            self._end_block()
        if tag == "tr":
            self._end_row()
        self._mark = "" if tag in _HEADINGS or tag == "li" else self._mark
        self._preformatted &= tag != "pre"

    def handle_data(self, data: str) -> None:
        # Line breaks mean nothing in a page, but a column's text may rely on them.
        keeps_lines = self._preformatted or not self._marks
        self._run.append(data if keeps_lines else data.replace("\n", " "))

    def _end_block(self) -> None:
        text, self._run = "".join(self._run), []
        if not text.strip():
            return
        if self._preformatted and self._marks:
            self._blocks.append("\n".join(["```", text.strip("\n"), "```"]))
        else:
            lines = (" ".join(line.split()) for line in text.strip().split("\n"))
            self._blocks.append(self._mark + (" " if "#" in self._mark else "\n").join(lines))
        self._mark = ""

    def _end_row(self) -> None:
        start, self._row_start = self._row_start, None
        cells = self._blocks[start:] if self._marks and start is not None else []
        if len(cells) > 1 and all(len(c) <= _LONGEST_CELL and c[0] != "#" for c in cells):
            self._blocks[start:] = [f"| {' | '.join(cells)} |".replace("\n", " ")]
