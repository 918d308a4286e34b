"""Where paragraphs and sentences start, by rules that need no model of the language."""

import re
from itertools import pairwise

from .._kernels.sentences import starts_after_stops

WRAP_WIDTH = 160  # No hard-wrapped text has a longer line.
_LONGEST_SENTENCE = 600
_STRETCH = 120  # Text with no sentence ends is cut into stretches of about this many characters.

_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*\n)+|\u2029")
_SHORT_FORMS = "Mr Mrs Ms Dr Prof St Jr Sr Gen Col Lt Capt Rev Mt No Fig vs ca cf"
_ABBREVIATIONS = frozenset(_SHORT_FORMS.split())
_SPACE = re.compile(r"\s(?=\S)")


def paragraph_starts(text: str) -> list[int]:
    """Blank lines end paragraphs. So do line breaks, unless the lines may be hard-wrapped."""
    blocks = [0, *(match.end() for match in _BLANK_LINES.finditer(text)), len(text)]
    starts = []
    for start, end in pairwise(blocks):
        lines = text[start:end].split("\n")
        if max(map(len, lines)) <= WRAP_WIDTH:
            lines = [text[start:end]]
        for line in lines:
            if line and not line.isspace():
                starts.append(start)
            start += len(line) + 1
    return [0, *starts[1:]]


def sentence_starts(paragraph: str) -> list[int]:
    starts = starts_after_stops(paragraph, _ABBREVIATIONS)
    if len(paragraph) <= _LONGEST_SENTENCE:
        return starts
    return [cut for span in pairwise([*starts, len(paragraph)]) for cut in _cuts(paragraph, *span)]


def _cuts(text: str, start: int, end: int) -> list[int]:
    cuts = [start]
    if end - start > _LONGEST_SENTENCE:
        while end - (at := cuts[-1] + _STRETCH) > _STRETCH // 2:
            space = _SPACE.search(text, at, at + _STRETCH // 2)
            cuts.append(space.end() if space else at)
    return cuts


def cut_at(text: str, starts: list[int]) -> list[str]:
    """Pieces that join to the text exactly."""
    return [text[start:end] for start, end in pairwise([*starts, len(text)])]


def split_paragraphs(text: str) -> list[str]:
    return cut_at(text, paragraph_starts(text)) if "\n" in text or "\u2029" in text else [text]


def split_sentences(paragraph: str) -> list[str]:
    return cut_at(paragraph, sentence_starts(paragraph))
