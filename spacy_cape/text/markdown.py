"""Markdown's marks within a line, which a snippet or a title does without."""

import re
from collections.abc import Iterator

# Each named group is what is kept. `a * b`, `__init__` and `snake_case` are text.
_MARKED = re.compile(
    r"""
      `+ (?P<code> [^`\n]{1,300} ) `+
    | !? \[ (?P<link> [^][\n]{0,300} ) \] \( [^()\s]{0,500} (?: [ ] "[^"\n]{0,100}" )? \)
    | (?<![\w*]) (?P<stars> \*{1,3} ) (?P<stressed> [^\s*] (?: [^*]{0,300} [^\s*] )? )
      (?P=stars) (?![\w*])
    | (?<!\w) _ (?P<slanted> [^\W_] (?: [^_]{0,300} [^\s_] )? ) _ (?!\w)
    | ^ [ ]{0,3} (?: \#{1,6} [ ]+ | ```.* )
    | [ ]* \{ (?: \#[\w-]+ | \w+=["'] ) [^{}\n]{0,200} \} (?= [ ]* $ )
    """,
    re.VERBOSE | re.MULTILINE,
)


def mark_spans(text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
    for found in _MARKED.finditer(text, start, len(text) if end is None else end):
        kind = next(
            (k for k in ("code", "link", "stressed", "slanted") if found[k] is not None), ""
        )
        first, last = found.span(kind) if kind else (found.end(), found.end())
        yield found.start(), first
        if kind not in ("", "code"):
            yield from mark_spans(text, first, last)
        yield last, found.end()


def without_marks(text: str) -> str:
    kept, at = [], 0
    for start, end in mark_spans(text):
        kept.append(text[at:start])
        at = end
    return "".join([*kept, text[at:]])
