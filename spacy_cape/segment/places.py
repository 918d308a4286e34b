"""The places where a reader would cut a text, and the kind of each."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from enum import IntEnum
from heapq import merge

from ..text.blocks import TABLE_RULE, Block, Kind, read_blocks
from ..text.sentence_ends import Doubt, SentenceRules, ends_in_a_stop, sentence_ends
from ..text.sentences import WRAP_WIDTH
from ..text.wrapping import Break, meant_breaks
from .limits import Ruler


class Place(IntEnum):
    """What starts at a place, from the best for a cut to the worst."""

    HEADING = 0
    PARAGRAPH = 1
    LINE = 2  # an item, a cue, a turn, or a line that is not wrapped
    SENTENCE = 3
    LIKELY_SENTENCE = 4
    INTRODUCED = 5  # a block after a colon
    ROW = 6  # of a table or of code
    POSSIBLE_SENTENCE = 7
    UNLIKELY_SENTENCE = 8
    FORCED = 9  # by a limit
    ATTACHED = 10  # to what is above it, like a heading's text


_SENTENCES = {
    Doubt.NONE: Place.SENTENCE,
    Doubt.SLIGHT: Place.LIKELY_SENTENCE,
    Doubt.SOME: Place.POSSIBLE_SENTENCE,
    Doubt.MUCH: Place.UNLIKELY_SENTENCE,
}
_BREAKS = {
    Break.PARAGRAPH: Place.PARAGRAPH,
    Break.LINE: Place.LINE,
    Break.UNDER_TITLE: Place.ATTACHED,
}
_DOUBTFUL = frozenset({Place.POSSIBLE_SENTENCE, Place.UNLIKELY_SENTENCE})
_ROW = re.compile(r"(?<![^\r\n])[^\S\r\n]*+\S[^\r\n]*")
_HTML_ROW = re.compile(r"<tr\b(?:(?!<tr\b).)*?</tr>", re.DOTALL | re.IGNORECASE)
_CLOSING = re.compile(r"[\s>]*+(?:[`~]{3,}+|[)\]}]++[,;]?|</\w+>)\s*+$")
_SPACE = re.compile(r"\s(?=\S)")
_DEEPEST_INDENT = 80
_LONGEST_BLOCK = 2000  # With no maximum, a longer block may hold several topics.
_LONGEST_SENTENCE = 600
_STRETCH = 120  # Text with no sentence ends is cut into stretches of about this many characters.


class Places:
    """Reads a text. What must stay whole, and fits the maximum, has no places inside it.

    `sentences` are offsets to use in place of the sentence ends that would be found.
    """

    def __init__(
        self, ruler: Ruler, language: SentenceRules, sentences: Sequence[int] | None = None
    ) -> None:
        self._text, self._ruler = ruler.text, ruler
        self._language, self._sentences = language, sentences
        self.offsets, self.kinds = array("q", [0]), array("b", [Place.PARAGRAPH])
        self.headings: list[Block] = []
        above = None
        for block in read_blocks(self._text):
            if block.kind in (Kind.ITEM, Kind.TURN):
                self._close_item(block)
            else:
                self._add(block.start if above else 0, self._opening(block, above))
                self._add_inside(block)
            above = block

    def _add(self, offset: int, kind: Place) -> None:
        if offset > self.offsets[-1]:
            self.offsets.append(offset)
            self.kinds.append(kind)

    def _opening(self, block: Block, above: Block | None) -> Place:
        if block.kind is Kind.RULE or (above and above.kind is Kind.HEADING):
            return Place.ATTACHED
        if block.kind is Kind.HEADING:
            return Place.HEADING
        if above and self._text[above.end - 1] == ":":
            return Place.INTRODUCED
        return Place.PARAGRAPH

    def _stays_whole(self, start: int, end: int) -> bool:
        if self._ruler.limits.most is None:
            return end - start <= _LONGEST_BLOCK
        return self._ruler.fits(start, end)

    def _close_item(self, item: Block) -> None:
        first = max(bisect_right(self.offsets, item.start) - 1, 0)
        if self.kinds[first] == Place.PARAGRAPH:
            self.kinds[first] = Place.LINE
        is_speech = item.kind is Kind.TURN and item.end - item.start > _LONGEST_SENTENCE
        if not is_speech and self._stays_whole(item.start, item.end):
            del self.offsets[first + 1 :], self.kinds[first + 1 :]

    def _add_inside(self, block: Block) -> None:
        kind, start, end = block[:3]
        if kind is Kind.HEADING:
            self.headings.append(block)
        elif kind is Kind.PROSE:
            self._add_prose(block.body, end)
        elif kind is Kind.FENCE and self._ruler.fits(start, end):
            return
        elif kind is Kind.TABLE or not self._stays_whole(start, end):
            self._add_rows(block)

    def _add_rows(self, block: Block) -> None:
        text, rules = self._text, 0
        rows = _HTML_ROW.finditer(text, block.start, block.end)
        whole = (row.span() for row in rows if self._stays_whole(*row.span()))
        kept, attached = next(whole, None), False
        for number, line in enumerate(_ROW.finditer(text, block.start, block.end)):
            start, end = line.span()
            while kept and kept[1] <= start:
                kept = next(whole, None)
            if kept and kept[0] < start:
                continue
            is_rule = block.kind is Kind.TABLE and bool(TABLE_RULE.match(line[0]))
            if number:
                closes = is_rule or attached or _CLOSING.match(line[0])
                self._add(start, Place.ATTACHED if closes else Place.ROW)
            # A header needs a row under it, as do a fence's first line and a cue's times.
            rules += is_rule
            attached = (is_rule and rules == 1) or (not number and block.kind is Kind.FENCE)
            attached |= block.kind is Kind.CUE and (not number or "-->" in line[0])
            if not self._stays_whole(start, end):
                self._add_prose(start, end)

    def _add_prose(self, start: int, end: int) -> None:
        """Doubtful ends wait for the next sure one, and are needed only if that is too far."""
        limited, sure, kept = self._ruler.limits.most is not None, start, len(self.offsets)
        line, first, listed = start, kept, False
        for offset, kind in self._in_prose(start, end):
            ends_line = kind == Place.LINE or (listed and kind < Place.LINE)
            if ends_line and first < len(self.offsets) and self._is_record(line, offset):
                del self.offsets[first:], self.kinds[first:]
                kept = first
            if kind not in _DOUBTFUL and limited and kept < len(self.offsets):
                size = offset - sure
                if size <= _LONGEST_SENTENCE and self._ruler.holds(self.offsets[kept - 1], offset):
                    del self.offsets[kept:], self.kinds[kept:]
            if offset - max(self.offsets[-1], start) > _LONGEST_SENTENCE:
                self._add_stretches(max(self.offsets[-1], start), offset)
            if offset < end:
                self._add(offset, kind)
            if kind not in _DOUBTFUL:
                sure, kept = offset, len(self.offsets)
            if kind <= Place.LINE:
                line, first, listed = offset, kept, kind == Place.LINE

    def _is_record(self, start: int, end: int) -> bool:
        """Whether it is one short line that does not end as prose does, like a line of a log."""
        if end - start > WRAP_WIDTH:
            return False
        line = self._text[start:end].strip()
        return "\n" not in line and not ends_in_a_stop(line) and self._ruler.holds(start, end)

    def _in_prose(self, start: int, end: int) -> Iterator[tuple[int, Place]]:
        """The places in order, the best first where two coincide, and then the end."""
        text, last = self._text, start
        breaks = meant_breaks(text, start, end, self._language)
        lines = ((self._with_indent(offset), _BREAKS[kind]) for offset, kind in breaks)
        for offset, kind in merge(lines, self._sentence_places(start, end)):
            if offset > last:
                introduced = kind <= Place.LINE and text[last:offset].rstrip().endswith(":")
                yield offset, Place.INTRODUCED if introduced else kind
                last = offset
        yield end, Place.PARAGRAPH

    def _sentence_places(self, start: int, end: int) -> Iterator[tuple[int, Place]]:
        if (given := self._sentences) is None:
            ends = sentence_ends(self._text, start, end, self._language)
            return ((self._with_indent(offset), _SENTENCES[doubt]) for offset, doubt in ends)
        inside = given[bisect_right(given, start) : bisect_left(given, end)]
        return ((self._with_indent(offset), Place.SENTENCE) for offset in inside)

    def _with_indent(self, offset: int) -> int:
        """The start of the line, if only its indent is before the offset."""
        if self._text[offset - 2] not in " \t\f>\n":
            return offset
        before = self._text[max(offset - _DEEPEST_INDENT, 0) : offset]
        bare = before.rstrip(" \t\f>")
        return offset - len(before) + len(bare) if bare.endswith("\n") else offset

    def _add_stretches(self, start: int, end: int) -> None:
        """Text with no sentence ends has topics too. A long sentence is cut only by a limit."""
        text = self._text
        if self._sentences is not None or (
            end - start <= _LONGEST_BLOCK and self._ends(start, end)
        ):
            return
        while end - (at := start + _STRETCH) > _STRETCH // 2:
            if line := text.find("\n", at - _STRETCH // 2, min(at + _STRETCH, end - 2)) + 1:
                start = line
            else:
                space = _SPACE.search(text, at, at + _STRETCH // 2)
                start = space.end() if space else at
            self._add(start, Place.SENTENCE if line else Place.LIKELY_SENTENCE)

    def _ends(self, start: int, end: int) -> bool:
        sentence = self._text[start:end].rstrip()
        return ends_in_a_stop(sentence) and not sentence.islower()
