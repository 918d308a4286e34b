"""Which line breaks in prose the writer meant, and which only wrap it or turn its page."""

import re
from array import array
from collections.abc import Iterator
from enum import Enum, auto
from math import inf

from .sentence_ends import SentenceRules, ends_in_a_stop
from .sentences import WRAP_WIDTH

_LINE = re.compile(r"[^\s>](?:[^\r\n\u2029]*\S)?")
_BREAK = re.compile("[\r\n\u2029]")
_PAGE_MARK = re.compile(r"\f|\s\d{1,4}(?: -| of \d+)? *[\r\n]|\n\d{1,4} ")
_NARROWEST = 20  # No column is narrower.
_LONGEST_TITLE = 60
_FULL = 0.7  # A wrapped line and the next word fill at least this share of the width.
_RUN_ON = 0.2  # In wrapped text, at least this share of the lines plainly run on.
_MARGIN_LINES = 4  # a page's footer and number, and the next one's header


class Break(Enum):
    PARAGRAPH = auto()
    LINE = auto()
    UNDER_TITLE = auto()  # a heading with no markup


def meant_breaks(
    text: str, start: int, end: int, language: SentenceRules
) -> Iterator[tuple[int, Break]]:
    """The first character of each line that starts afresh."""
    if not _BREAK.search(text, start, end):
        return
    lines = _Lines(text, start, end, language)
    resumed, fresh, width = 0, 0, lines.wrapped_at()
    for number, runs_on in enumerate(lines.running):
        if number < resumed or (runs_on and lines.goes_on(number)):
            continue
        if resumed := lines.resumed(number, width):
            continue
        if (parted := lines.parted[number]) or not lines.wraps(number, width):
            kind = Break.PARAGRAPH if parted else Break.LINE
            is_title = number == fresh and lines.is_title(number)
            fresh = number + 1
            yield lines.starts[fresh], Break.UNDER_TITLE if is_title else kind


class _Lines:
    """The lines that are not blank, without the space at their ends."""

    def __init__(self, text: str, start: int, end: int, language: SentenceRules) -> None:
        self.text, self.stop_words = text, language.stop_words
        self.starts, self.ends = array("q"), array("q")
        for match in _LINE.finditer(text, start, end):
            self.starts.append(match.start())
            self.ends.append(match.end())
        self.cased = len(self) > 1 and not text[start:end].islower()
        self.parted = bytes(map(self._is_parted, self.ends, self.starts[1:]))
        self.running = bytes(map(self._runs_on, range(len(self) - 1)))

    def __len__(self) -> int:
        return len(self.starts)

    def line(self, number: int) -> str:
        return self.text[self.starts[number] : self.ends[number]]

    def size(self, number: int) -> int:
        return self.ends[number] - self.starts[number]

    def is_lower(self, number: int) -> bool:
        return self.text[self.starts[number]].islower()

    def wrapped_at(self) -> int | None:
        """The usual width of a full line, if the text is wrapped."""
        joined = array("q", (n for n in range(len(self) - 1) if not self.parted[n]))
        if not joined:
            return None
        widths = sorted(self.size(n) for n in joined if self.running[n])
        if len(widths) >= _RUN_ON * len(joined):
            return widths[len(widths) // 2]
        # A few lines may all happen to break before names.
        last = self.line(len(self) - 1)
        if len(joined) <= 3 and ends_in_a_stop(last) and self.size(joined[0]) >= 2 * _NARROWEST:
            return None if ends_in_a_stop(self.line(joined[0])) else self.size(joined[0])
        return None

    def goes_on(self, number: int) -> bool:
        """Whether a line that runs on is completed by the next, even over a blank line."""
        short = self.size(number) <= WRAP_WIDTH
        return self.cased and short and self.is_lower(number + 1)

    def wraps(self, number: int, width: int | None) -> bool:
        """Whether the line ends only because the next word had no room."""
        if width is None:
            return bool(self.running[number]) and self.cased
        if self.running[number] or self.is_lower(number + 1):
            return True
        size, word = self.size(number), self.line(number + 1)[:_NARROWEST].split()[0]
        return _FULL * width <= size + len(word) and size <= max(WRAP_WIDTH, width / _FULL)

    def is_title(self, number: int) -> bool:
        """Whether it is a short line with no punctuation at its end, above sentences."""
        if self.size(number) > min(_LONGEST_TITLE, _FULL * self.size(number + 1)):
            return False
        line, below = self.line(number).strip("*_"), self.line(number + 1)
        is_prose = ends_in_a_stop(below) or any(self.running[number + 1 : number + 2])
        return is_prose and line[-1:].isalnum() and not line[0].islower() and ": " not in line

    def resumed(self, number: int, width: int | None) -> int:
        """The line where a sentence goes on after blank lines or the margins of a page, or 0."""
        if not self.cased or not _NARROWEST <= self.size(number) <= WRAP_WIDTH:
            return 0
        if (line := self.line(number)).endswith(":") or ends_in_a_stop(line):
            return 0
        unfinished = self.running[number] or len(line) >= _FULL * (width or inf)
        for later in range(number + 2, min(number + 2 + _MARGIN_LINES, len(self))):
            skipped, full = self.line(later - 1), _FULL * len(line)
            if len(skipped) > WRAP_WIDTH or (len(skipped) >= full and ends_in_a_stop(skipped)):
                break
            turned = _PAGE_MARK.search(self.text, self.ends[number], self.starts[later])
            if self.is_lower(later):
                if turned:
                    return later
                break
            if turned and unfinished and self.size(later) >= full:
                return later
        return number + 1 if self.running[number] and line[-1] != "," else 0

    def _is_parted(self, end: int, start: int) -> bool:
        """Whether the gap between two lines holds a blank one."""
        gap = self.text[end:start]
        return gap != "\n" and (gap.count("\n") > 1 or gap.count("\r") > 1 or "\u2029" in gap)

    def _runs_on(self, number: int) -> bool:
        """Whether the line plainly stops in the middle of a sentence."""
        end = self.ends[number]
        if end - self.starts[number] < _NARROWEST:
            return False
        tail = self.text[end - _NARROWEST : end]
        if tail[-1] in ".:" or ends_in_a_stop(tail):
            return False
        first = self.text[self.starts[number + 1]]
        if first.islower() or tail[-1] in ",-\xad":
            return True
        caseless = first.isalpha() and not first.isupper() and not self.parted[number]
        return caseless or tail.rsplit(None, 1)[-1] in self.stop_words
