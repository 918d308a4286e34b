"""Where a passage has a query's words."""

import re
from collections import Counter
from functools import cache
from typing import NamedTuple

from ..text.folding import fold, mark_pattern
from ..text.words import split_words
from .identifiers import unjoined
from .terms import Analyser, Term, unaccented

Span = tuple[int, int]
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"


class Highlighter(NamedTuple):
    analyser: Analyser
    wanted: frozenset[Term]

    def spans(self, text: str) -> list[Span]:
        """In order, with those that touch joined."""
        texts, stems = (
            {t.text for t in self.wanted if (t.kind == "stem") == s} for s in (False, True)
        )
        spans = []
        for chain in _chains().finditer(text):
            whole = fold(chain[0]).replace("_", " ")
            if chain[0] in texts or (
                not whole.isalnum() and not texts.isdisjoint((fold(chain[0]), unjoined(whole)))
            ):
                spans.append(chain.span())
                continue
            found = [(m.span(), m[0]) for m in _words().finditer(text, *chain.span())]
            folded = ["".join(split_words(word)) for _, word in found]
            for (span, _), word, (stem, *_) in zip(
                found, folded, self.analyser.terms(folded), strict=True
            ):
                if stem.text in stems or word in texts or unaccented(word) in texts:
                    spans.append(span)
        for word in (text for text in texts if re.match(f"[{_UNSPACED}]", text)):
            spans += [found.span() for found in re.finditer(re.escape(word), text)]
        return _joined(sorted(spans))


@cache
def _words() -> re.Pattern[str]:
    return re.compile(rf"(?:[^\W_{_UNSPACED}]|(?![\0-\x7f]){mark_pattern()})+(?:\+\+|#(?!\w))?")


@cache
def _chains() -> re.Pattern[str]:
    word = _words().pattern
    return re.compile(rf"(?:(?<![\w-])--)?{word}(?:(?:[-_./:]+|,(?=\d{{3}})){word})*")


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in spans:
        if joined and start <= joined[-1][1]:
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined


def densest(spans: list[Span], text: str, width: int) -> int:
    """The start of the highlight from which the next `width` characters hold most of them."""

    def worth(first: int) -> tuple[int, int]:
        near = Counter(
            text[a:b].lower()
            for a, b in spans[first : first + width]
            if b <= spans[first][0] + width
        )
        return sum(map(len, near)), near.total()

    return spans[max(range(len(spans)), key=worth)][0] if spans else 0
