"""Where paragraphs and sentences start, by rules that need no model of the language."""

import re
from itertools import pairwise
from operator import sub

from .._kernels.sentences import cut_at, starts_after_stops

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
    ends = [*starts[1:], len(paragraph)]
    if ends[-1] <= _LONGEST_SENTENCE or max(map(sub, ends, starts)) <= _LONGEST_SENTENCE:
        return starts
    return [cut for span in zip(starts, ends, strict=True) for cut in _cuts(paragraph, *span)]


def _cuts(text: str, start: int, end: int) -> list[int]:
    cuts = [start]
    if end - start > _LONGEST_SENTENCE:
        while end - (at := cuts[-1] + _STRETCH) > _STRETCH // 2:
            space = _SPACE.search(text, at, at + _STRETCH // 2)
            cuts.append(space.end() if space else at)
    return cuts


def split_paragraphs(text: str) -> list[str]:
    return cut_at(text, paragraph_starts(text)) if "\n" in text or "\u2029" in text else [text]


def split_sentences(paragraph: str) -> list[str]:
    return cut_at(paragraph, sentence_starts(paragraph))
