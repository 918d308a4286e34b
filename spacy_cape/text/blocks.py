"""A text as headings, prose, items, tables, code and cues: Markdown, and what plain text shares."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple


class Kind(Enum):
    PROSE = auto()  # one paragraph or several
    HEADING = auto()
    RULE = auto()
    TABLE = auto()
    FENCE = auto()
    VERBATIM = auto()  # indented code, HTML, a formula or front matter
    CUE = auto()
    ITEM = auto()
    TURN = auto()


class Block(NamedTuple):
    kind: Kind
    start: int  # of its first line
    end: int  # of its last line, without the line break
    body: int = 0  # where prose starts, after an item's mark
    level: int = 0  # a heading's, from 1; 0 inside a list or a quote
    title: str = ""


# Quote marks count as indentation, so what is quoted is read like anything else.
_LINE = re.compile(r"((?>(?:[^\S\r\n]|[>\ufeff])*))([^\r\n]*+)(?:\r\n?|\n)?")
_TIME = r"(?:\d{1,3}:)?\d\d?:\d\d"
_NAME = r"[^\W\d_a-z][\w.'’-]{0,20}+(?>(?: [^\W_a-z][\w.'’-]{0,20}+){0,3})"
_SPEAKER = rf"(?:[\[(]?{_TIME}[\])]? )?\**+{_NAME}(?: [\[(]{_TIME}[\])])?\**+(?::\**+\s|：)"
_BULLETS = "-*+•◦▪‣●"
_LABEL = (
    r"(?P<number>\d{1,3})(?:\.\d\d?){0,3}[.)]|\(?(?:[a-z]|[ivx]{2,4})[.)]|\(\d\d?\)"
    r"|\[\^?\d{1,3}\](?::|(?! [a-z]))"  # a reference or a footnote
)
_MARK = re.compile(
    r"(?P<fence>`{3,}+(?!.*`)|~{3,}+)"
    r"|(?P<heading>#{1,6})[ \t]++(?=\S)"
    r"|(?P<rule>(?>(?:[-*_=][ \t]*+){3,})$)"
    rf"|(?P<item>(?:[{_BULLETS}]|{_LABEL})[ \t]++(?=\S)(?!\d++ -\s*+$))"  # but not a page number
    rf"|(?P<cue>{_TIME}[.,]\d+ +--> )"
    r"|(?P<html><(?:!--|/?[a-zA-Z][a-zA-Z\d-]*+(?:[\s/>]|$))|\$\$\s*$)"
    r"|(?P<row>\||\+[-=]{2})"
    rf"|(?P<turn>{_SPEAKER})"
)
_SPEAKERS = re.compile(rf"\n{_SPEAKER}")
# Lines that start with a letter, above another such line, can only be prose. They are read at once.
_PLAIN = re.compile(r"(?:[\r\n]++([^\W\d_](?![ivx]{0,3}[.)])[^\r\n]*+)(?=[\r\n]++[^\W\d_])){1,100}")
_UNDERLINE = re.compile(r"([-=~^])\1++\s*$")
TABLE_RULE = re.compile(r"(?=.*[-=])(?=.*[|+])[-=|+: \t]++$")
_FRONT_MATTER = re.compile(r"\ufeff?---\r?\n\w+:.*\n(?:[^\r\n].*\n){0,100}?---(?=\r?\n|\Z)")
_CLOSED_BY = re.compile(r"<!--|\$\$|<(pre|script|style|table)\b", re.IGNORECASE)
_INLINE_TAG = re.compile(r"<(?:a|b|i|em|strong|code|span|sup|sub|kbd)\b.*[^>\s]\s*+$")
_WORDS = re.compile(r"(?<!\S)(?:[^\W\d_]{1,20}[,.;:]? ){5}")
_CODE_SIGN = re.compile(r"[=_{}#$<>\\]|\w\(")
_LONGEST_TITLE = 200
_SHORT_LINE = 30
_CODE_INDENT = 4


class _Line(NamedTuple):
    start: int
    body: int
    end: int
    next: int
    indent: int

    @property
    def blank(self) -> bool:
        return self.body == self.end


def read_blocks(text: str) -> Iterator[Block]:
    """The blocks in order, except that an item or a turn follows the blocks inside it."""
    return _Reader(text).blocks()


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.items: list[tuple[Kind, int, int]] = []  # the open ones: kind, start and indent
        self.prose: tuple[int, int] | None = None  # the start and body of the open prose
        self.end = 0  # of the last line that was not blank
        self.above = 0  # the start of the last line of prose
        self.number = 0  # of the last numbered item
        self.unclosed: set[str] = set()  # closing tags that need not be looked for again
        self.dialogue = len(list(islice(_SPEAKERS.finditer(text), 2))) == 2

    def blocks(self) -> Iterator[Block]:
        text, running = self.text, False  # whether the line above was prose
        if matter := _FRONT_MATTER.match(text):
            yield Block(Kind.VERBATIM, 0, matter.end())
        line = self._line(matter.end() if matter else 0)
        while line.start < len(text):
            below = self._line(line.next)
            if line.blank:
                line, running = below, False
                continue
            mark = self._mark(line, below, running)
            block = self._leaf(line, below, mark, running)
            if block or mark or not running:
                yield from self._close(line.indent, prose=bool(block or mark))
            body = line.body
            if mark and not block and mark["turn"]:
                self.items.append((Kind.TURN, line.start, len(text)))
            elif mark and not block and mark["item"]:
                body = mark.end()
                self.items.append((Kind.ITEM, line.start, line.indent + 2))
                if (inner := _MARK.match(text, body, line.end)) and inner["fence"]:
                    block = self._fence(line, inner["fence"], line.indent + body - line.body)
            if block:
                yield block
                self.end, line, running = block.end, self._line(self._line(block.end).next), False
            else:
                self.prose = self.prose or (line.start, body)
                self.above, self.end = line.start, line.end
                if not (self.items or self.dialogue) and (plain := _PLAIN.match(text, line.end)):
                    self.above, self.end = plain.span(1)
                    below = self._line(self._line(self.end).next)
                line, running = below, True
        yield from self._close(-1, prose=True)

    def _line(self, start: int) -> _Line:
        match = _LINE.match(self.text, start)
        assert match
        body, end = match.span(2)
        indent = len(match[1].lstrip("\f\ufeff").expandtabs(4)) if body > start else 0
        return _Line(start, body, end, match.end(), indent)

    def _lines_after(self, line: _Line) -> Iterator[_Line]:
        while (line := self._line(line.next)).start < len(self.text):
            yield line

    def _close(self, indent: int, prose: bool) -> Iterator[Block]:
        """End the items that a line at this indent is outside, and the prose in them."""
        if self.prose and (prose or (self.items and indent < self.items[-1][2])):
            yield Block(Kind.PROSE, self.prose[0], self.end, self.prose[1])
            self.prose = None
        while self.items and indent < self.items[-1][2]:
            kind, start, _ = self.items.pop()
            yield Block(kind, start, self.end)

    def _margin(self, line: _Line) -> int:
        """The indent of the item that the line is in."""
        return next((indent for *_, indent in reversed(self.items) if indent <= line.indent), 0)

    def _mark(self, line: _Line, below: _Line, running: bool) -> re.Match[str] | None:
        """What opens the line, unless wrapping may have put it there."""
        mark = _MARK.match(self.text, line.body, line.end)
        if not mark or (mark["turn"] and not self.dialogue):
            return None
        if mark["html"] and (running or _INLINE_TAG.match(self.text, line.body, line.end)):
            return None
        if running and self.text[self.end - 1] not in ".:!?":
            if mark["turn"] and not self.items:
                return None
            if mark["item"] and not self._is_listed(mark, line, below):
                return None
        if mark["number"]:
            self.number = int(mark["number"])
        return mark

    def _is_listed(self, mark: re.Match[str], line: _Line, below: _Line) -> bool:
        """Whether a mark under an unfinished line opens an item."""
        if mark[0][0] in _BULLETS or self._opens(below, "item"):
            return True
        above = self._line(self.above)
        if above.end - above.body < _SHORT_LINE or self._opens(above, "item"):
            return True
        return bool(self.items) and mark["number"] in (None, str(self.number + 1))

    def _opens(self, line: _Line, name: str) -> bool:
        mark = _MARK.match(self.text, line.body, line.end)
        return bool(mark and mark[name])

    def _leaf(
        self, line: _Line, below: _Line, mark: re.Match[str] | None, running: bool
    ) -> Block | None:
        """The block that starts at this line, if it is one that holds no others."""
        text, name = self.text, mark.lastgroup if mark else None
        if mark and name == "fence":
            return self._fence(line, mark["fence"], self._margin(line))
        if name == "cue" or (not running and self._opens(below, "cue")):
            return self._run(Kind.CUE, line)
        if name == "item":
            return None
        if name == "html":
            return self._html(line)
        if not running and line.indent >= _CODE_INDENT and name != "row" and self._is_code(line):
            return self._indented(line)
        if mark and name == "heading":
            title = text[mark.end() : line.end].rstrip()
            if (bare := title.rstrip("#")).endswith((" ", "\t")):
                title = bare.rstrip()
            return self._heading(line, line.end, len(mark["heading"]), title)
        if name == "rule":
            return self._overlined(line, below) or Block(Kind.RULE, line.start, line.end)
        if name == "row" or (
            text.find("|", line.body, line.end) >= 0
            and TABLE_RULE.match(text, below.body, below.end)
        ):
            return self._run(Kind.TABLE, line)
        if not running and (under := _UNDERLINE.match(text, below.body, below.end)):
            title = text[line.body : line.end].rstrip()
            # Other underlines are reStructuredText's, and as long as their titles.
            if len(title) <= _LONGEST_TITLE and (
                under[1] in "=-" or len(under[0]) >= len(title) > 3
            ):
                return self._heading(line, below.end, "=-~^".index(under[1]) + 1, title)
        return None

    def _overlined(self, line: _Line, below: _Line) -> Block | None:
        """A title between two rows of equals signs."""
        text, under = self.text, self._line(below.next)
        if below.blank or not text[line.body] == text[under.body : under.body + 1] == "=":
            return None
        return self._heading(line, under.end, 1, text[below.body : below.end].rstrip())

    def _heading(self, line: _Line, end: int, level: int, title: str) -> Block:
        nested = self._margin(line) or ">" in self.text[line.start : line.body]
        return Block(Kind.HEADING, line.start, end, level=0 if nested else level, title=title)

    def _fence(self, first: _Line, fence: str, margin: int) -> Block:
        """It ends at its closing line, or else with its item, its quote or the text."""
        text, end = self.text, first.end
        quoted = ">" in text[first.start : first.body]
        for line in self._lines_after(first):
            if quoted and ">" not in text[line.start : line.body]:
                break
            if line.blank:
                continue
            if line.indent < margin:
                break
            end = line.end
            if (
                text.startswith(fence, line.body)
                and line.indent < max(margin, first.indent) + _CODE_INDENT
                and not text[line.body : end].rstrip().strip(fence[0])
            ):
                break
        return Block(Kind.FENCE, first.start, end)

    def _run(self, kind: Kind, first: _Line) -> Block:
        """It ends at a blank line, or where a fence, a heading or the next cue starts."""
        end = first.end
        for line in self._lines_after(first):
            mark = _MARK.match(self.text, line.body, line.end)
            name = mark.lastgroup if mark else None
            if line.blank or name in ("fence", "heading"):
                break
            if name == "cue" and line.start > first.next:
                break
            is_row = name == "row" or "|" in self.text[line.body : line.end]
            if kind is Kind.TABLE and not is_row:
                break
            end = line.end
        return Block(kind, first.start, end)

    def _html(self, first: _Line) -> Block:
        """Some elements run to their closing tags, over blank lines."""
        if opener := _CLOSED_BY.match(self.text, first.body):
            closer = f"</{opener[1]}>" if opener[1] else opener[0].replace("<!--", "-->")
            if closer not in self.unclosed:
                if (at := self.text.find(closer, opener.end())) >= 0:
                    return Block(Kind.VERBATIM, first.start, self._line(at + len(closer) - 1).end)
                self.unclosed.add(closer)
        return self._run(Kind.VERBATIM, first)

    def _is_code(self, line: _Line) -> bool:
        """Plain text indents its prose too."""
        place = self.text, line.body, line.end
        deep = line.indent >= self._margin(line) + _CODE_INDENT
        quoted = self.text[line.start] == ">"
        return deep and not quoted and bool(_CODE_SIGN.search(*place) or not _WORDS.search(*place))

    def _indented(self, first: _Line) -> Block:
        end, least = first.end, self._margin(first) + _CODE_INDENT
        for line in self._lines_after(first):
            if not line.blank:
                if line.indent < least or self._opens(line, "fence"):
                    break
                end = line.end
        return Block(Kind.VERBATIM, first.start, end)
