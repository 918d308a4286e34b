"""HTML as text with its paragraphs, headings, items and rows. Lexbor parses it as browsers do."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..records import InputFile, joined
from .furniture import is_furniture, main_parts
from .visibility import is_hidden, settle_visibility

OPENING = re.compile(r"(?:<\?xml[^>]*>\s*)?(?:<!doctype html|<html)\b", re.IGNORECASE)
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)\b([^<>]*)/>", re.IGNORECASE)
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_BLOCKS = """
    address article aside blockquote body button caption dd details dialog div dl dt fieldset
    figcaption figure footer form header hr li main nav ol p pre section summary table td th tr ul
"""
_BREAKS = {*_BLOCKS.split(), *_HEADINGS}
_NO_TAG = re.compile(r"<(?!!--|[!/?]?[A-Za-z][^<>]*>)")  # as in "if a<b then"
_PLAIN_WHEN_RAISED = re.compile(r"st|nd|rd|th|[\[(®™†‡*].*|")
_LONGEST_CELL, _WIDEST_SPAN = 300, 100  # A table with longer cells only lays out a page.


def page_text(lines: Iterable[str], source: InputFile) -> str:
    # XHTML closes any element in its tag, where HTML would take the rest of the page as its text.
    page = _SELF_CLOSED.sub(r"<\1\2></\1>", joined(lines, source.name))
    return markdown_of(page, source.reading["whole_page"])


def markdown_of(html: str, whole: bool) -> str:
    """Under the page's title, if it has no main heading."""
    page = parsed(html)
    settle_visibility(page)
    parts = [page.body or page.root] if whole else main_parts(page)
    left_out = is_hidden if whole else lambda node: is_hidden(node) or is_furniture(node)
    text = "\n\n".join(filter(None, (_Text(marks=True).of(part, left_out) for part in parts)))
    title = " ".join(found.text().split()) if (found := page.css_first("head > title")) else ""
    return f"# {title}\n\n{text}".strip() if title and not re.search("(?m)^# ", text) else text


def stripped(text: str) -> str:
    """A text's words and paragraphs, with no marks in place of its tags."""
    if "<" not in text and "&" not in text:
        return text
    return _Text(marks=False).of(parsed(_NO_TAG.sub("&lt;", text)).root, is_hidden)


def parsed(html: str) -> Any:
    from selectolax.lexbor import LexborHTMLParser

    return LexborHTMLParser(html.encode(errors="replace"))


class _Text:
    def __init__(self, marks: bool) -> None:
        self._marks, self._mark, self._preformatted = marks, "", 0
        self._blocks: list[str] = []
        self._run: list[str] = []

    def of(self, root: Any, left_out: Callable[[Any], bool]) -> str:
        """Each element is a generator of its children, so that no depth of them is too great."""
        opened = [self._element(root)]
        while opened:
            if (node := next(opened[-1], None)) is None:
                opened.pop()
            elif node.tag == "-text":
                # Line breaks mean nothing in a page, but a column's text may rely on them.
                text = node.text_content
                self._run.append(
                    text if self._preformatted or not self._marks else text.replace("\n", " ")
                )
            elif not (node.tag or "-").startswith(("-", "_")) and not left_out(node):
                opened.append(self._element(node))
        self._end_block()
        return re.sub(r"(?m)^(\|.*\|)\n\n(?=\|)", "\\1\n", "\n\n".join(self._blocks))

    def _element(self, node: Any) -> Iterator[Any]:
        tag, children = node.tag, node.iter(include_text=True)
        if tag in _BREAKS:
            self._end_block()
        self._preformatted += tag == "pre"
        if tag == "br":
            self._run.append("\n")
        elif tag == "math" and (spelt := node.attributes.get("alttext")):
            self._run.append(f" {spelt} ")
        elif tag in ("sup", "sub"):
            yield from self._raised(children, "^" if tag == "sup" else "_")
        elif self._marks and tag in ("ol", "ul"):
            yield from self._items(node, children)
        elif self._marks and tag in ("thead", "tbody", "tfoot"):
            yield from self._rows(children)
        else:
            self._mark += _HEADINGS.get(tag, "") * self._marks
            yield from children
        if tag in _BREAKS:
            self._end_block()
        self._preformatted -= tag == "pre"
        self._mark = "" if tag in _HEADINGS else self._mark

    def _raised(self, children: Iterator[Any], sign: str) -> Iterator[Any]:
        """10^6 is not 106. H2O and 1st stay one word."""
        run, start = self._run, len(self._run)
        yield from children
        before, text = "".join(run[max(start - 2, 0) : start])[-1:], "".join(run[start:]).strip()
        if not _PLAIN_WHEN_RAISED.fullmatch(text) and (sign == "^" or before.isdigit()):
            run[start:] = [sign, text if text.lstrip("-−").isalnum() else f"({text})", "\0"]

    def _items(self, node: Any, children: Iterator[Any]) -> Iterator[Any]:
        number = _whole(node, "start", 1)
        for child in children:
            if child.tag == "li":
                self._end_block()
                number = _whole(child, "value", number)
                self._mark, number = f"{number}. " if node.tag == "ol" else "- ", number + 1
            yield child
            self._mark = "" if child.tag == "li" else self._mark

    def _rows(self, rows: Iterator[Any]) -> Iterator[Any]:
        """A cell that spans columns or rows leaves the others empty, so that none shifts."""
        covered: dict[int, int] = {}  # by column, the last row that a cell above reaches
        for number, row in enumerate(r for r in rows if r.tag == "tr" and not is_hidden(r)):
            first, cells = len(self._blocks), list[str]()
            for cell in (c for c in row.iter() if c.tag in ("td", "th") and not is_hidden(c)):
                while covered.get(len(cells), -1) >= number:
                    cells.append("")
                start, span = len(self._blocks), min(_whole(cell, "colspan", 1), _WIDEST_SPAN)
                yield cell
                covered |= dict.fromkeys(
                    range(len(cells), len(cells) + span), number + _whole(cell, "rowspan", 1) - 1
                )
                cells += [" ".join(self._blocks[start:]), *[""] * (span - 1)]
            plain = all(
                len(c) <= _LONGEST_CELL and not c.startswith(("# ", "##", "| ")) for c in cells
            )
            if len(cells) > 1 and plain and any(cells):
                escaped = (" ".join(cell.split()).replace("|", "\\|") for cell in cells)
                self._blocks[first:] = [f"| {' | '.join(escaped)} |"]

    def _end_block(self) -> None:
        # A raised number is parted from a word that follows it.
        text, self._run = re.sub("\0(?=\\w)", " ", "".join(self._run)).replace("\0", ""), []
        if not text.strip():
            return
        if self._preformatted and self._marks:
            self._blocks.append("\n".join(["```", text.strip("\n"), "```"]))
        else:
            lines = (" ".join(line.split()) for line in text.strip().split("\n"))
            self._blocks.append(self._mark + (" " if "#" in self._mark else "\n").join(lines))
        self._mark = ""


def _whole(node: Any, name: str, default: int) -> int:
    value = (node.attributes.get(name) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default
