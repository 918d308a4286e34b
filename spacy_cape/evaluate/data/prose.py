"""Unlabelled prose and scored sentence pairs: Wikipedia, books, STS and concept matching."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...readers.records import Problems
from ...readers.wiki import is_heading, read_articles
from ...text.sentences import split_paragraphs, split_sentences
from .labelled import files, read_text
from .sources import Unavailable, fetch, sources

Paragraph = list[str]  # of sentences
_FEWEST_WORDS = 5


class Pairs(NamedTuple):
    first: list[str]
    second: list[str]
    scores: np.ndarray

    @classmethod
    def of(cls, rows: list[tuple[str, str, float]]) -> "Pairs":
        first, second, scores = zip(*rows, strict=True)
        return cls(list(first), list(second), np.array(scores))


def sentences_of(paragraph: str) -> Paragraph:
    return [" ".join(sentence.split()) for sentence in split_sentences(paragraph)]


def full_sentences(paragraph: Paragraph) -> Paragraph:
    return [sentence for sentence in paragraph if sentence.count(" ") + 1 >= _FEWEST_WORDS]


class Section(NamedTuple):
    heading: str  # empty for an article's lead
    paragraphs: list[Paragraph]


@cache
def sections(name: str) -> list[list[Section]]:
    """Each Wikipedia article that has text, as the sections that its headings mark."""
    articles = []
    for path in files(name, "**/wiki_*"):
        lines = read_text(path).splitlines(keepends=True)
        for record in read_articles(lines, str(path), Problems(skip=False), headings=True):
            parts = [Section("", [])]
            for line in filter(None, record.text.split("\n\n")):
                if is_heading(line):
                    parts.append(Section(line, []))
                else:
                    parts[-1].paragraphs.append(sentences_of(line))
            articles.append(parts)
    return [article for article in articles if any(part.paragraphs for part in article)]


def articles(name: str) -> list[list[Paragraph]]:
    return [[p for part in article for p in part.paragraphs] for article in sections(name)]


@cache
def books() -> list[list[Paragraph]]:
    texts = (read_text(files(name, "*.txt")[0]) for name in sources() if name.startswith("book-"))
    bodies = (re.split(r"\*\*\* (?:START|END) OF.*", text)[1] for text in texts)
    return [[sentences_of(paragraph) for paragraph in split_paragraphs(body)] for body in bodies]


def retrieval_pairs(documents: list[list[Paragraph]], count: int = 1000, seed: int = 0) -> Pairs:
    """Two sentences from one paragraph of each of `count` documents."""
    random = np.random.default_rng(seed)
    rows: list[tuple[str, str, float]] = []
    for number in random.permutation(len(documents)):
        usable = [p for p in map(full_sentences, documents[number]) if len(p) >= 2]
        if usable and len(rows) < count:
            paragraph = usable[random.integers(len(usable))]
            first, second = sorted(random.choice(len(paragraph), 2, replace=False))
            rows.append((paragraph[first], paragraph[second], 1.0))
    return Pairs.of(rows)


@cache
def sts() -> dict[str, list[Pairs]]:
    """The sub-sets of each year."""
    years: dict[str, list[Pairs]] = {}
    for path in files("sts", "**/*.input.*"):
        scores = read_text(path.with_name(path.name.replace(".input.", ".gs."))).split("\n")
        lines = (line.split("\t") for line in read_text(path).split("\n"))
        rows = [(a[0], a[1], float(s)) for a, s in zip(lines, scores, strict=False) if s.strip()]
        years.setdefault(path.parent.parent.name[:5], []).append(Pairs.of(rows))
    return years


def concept_pairs(folder: Path | None = None) -> Pairs:
    """Science projects and the concepts that they do or do not match."""
    folder = folder or fetch("concept") / "concept-project-mapping-dataset"
    if not (folder / "projects.txt").exists():
        raise Unavailable("the local archive lacks projects.txt, which only its repository has.")
    projects, concepts, labels = (
        read_text(folder / f"{name}.txt").strip().split("\n")
        for name in ("projects", "concepts", "annotations")
    )
    rows = zip(projects, concepts, labels, strict=True)
    return Pairs.of([(p.split("\t||\t")[-1], c.split("\t")[-1], float(y)) for p, c, y in rows])
