"""Documents with known topic boundaries, and the measures of a segmentation."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .labelled import files, read_text
from .prose import Paragraph, articles, books, sections


class Segmented(NamedTuple):
    sentences: list[str]
    starts: list[int]  # the first sentence of each segment but the first

    @classmethod
    def of(cls, segments: Iterable[Sequence[str]]) -> "Segmented":
        filled = [segment for segment in segments if segment]
        return cls(list(chain(*filled)), np.cumsum(list(map(len, filled)))[:-1].tolist())


def choi() -> list[Segmented]:
    return [marked(path) for path in files("choi", "**/3-11/*.ref")]


def clinical() -> list[Segmented]:
    return [marked(path) for path in files("clinical", "**/*.ref")]


def marked(path: Path) -> Segmented:
    """One sentence a line, with a row of `=` between segments."""
    return Segmented.of(map(_lines, re.split(r"(?m)^={10}.*$", read_text(path))))


def wiki50() -> list[Segmented]:
    """Top-level sections, without the lead."""
    documents = []
    for path in files("wiki50", "data/**/*"):
        parts = re.split(r"(?m)^========,2,.*$", read_text(path))[1:]
        plain = (re.sub(r"(?m)^(========,.*|\*\*\*LIST\*\*\*\.?)$", "", part) for part in parts)
        documents.append(Segmented.of(map(_lines, plain)))
    return documents


def wiki_sections(name: str, fewest_sentences: int = 20) -> list[Segmented]:
    """Articles without their leads, divided at the headings that seem to be top-level.

    The text does not keep a heading's level. One with no text of its own has subsections, which
    last until the next such heading, or until one that other articles use at the top level.
    """
    bodies = [article[1:] for article in sections(name)]
    flat = (takewhile(lambda section: section.paragraphs, body) for body in bodies)
    usual = Counter(section.heading for body in flat for section in body)
    documents = []
    for body in bodies:
        parts: list[list[str]] = []
        nested = False
        for heading, paragraphs in body:
            first_child = nested and not parts[-1]
            if not first_child and (not nested or not paragraphs or usual[heading] >= 3):
                parts.append([])
                nested = not paragraphs
            parts[-1].extend(chain(*paragraphs))
        documents.append(Segmented.of(parts))
    return [d for d in documents if len(d.sentences) >= fewest_sentences and d.starts]


def joined_passages(name: str, count: int, seed: int = 0) -> list[Segmented]:
    """Ten unrelated passages of 3 to 11 sentences, from Wikipedia and now and then a book."""
    random = np.random.default_rng(seed)

    def running(documents: list[list[Paragraph]]) -> list[list[str]]:
        return [text for text in (list(chain(*d)) for d in documents) if len(text) > 11]

    wiki, novels = running(articles(name)), running(books())

    def passage() -> list[str]:
        pool = novels if random.random() < 0.2 else wiki
        text, size = pool[random.integers(len(pool))], random.integers(3, 12)
        start = random.integers(len(text) - size)
        return text[start : start + size]

    return [Segmented.of(passage() for _ in range(10)) for _ in range(count)]


def window_errors(document: Segmented, starts: Sequence[int]) -> tuple[float, float]:
    """Pk and WindowDiff in percent, with a window of half the mean segment length."""
    size = len(document.sentences)
    window = max(2, round(size / (len(document.starts) + 1) / 2))
    if size <= window:
        return 0.0, 0.0
    numbers = [np.searchsorted(s, np.arange(size), "right") for s in (document.starts, starts)]
    true, found = (number[window:] - number[:-window] for number in numbers)
    return 100 * float(((true > 0) != (found > 0)).mean()), 100 * float((true != found).mean())


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]
