"""Documents with known topic boundaries, and the measures of a segmentation."""

import json
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .labelled import files, read_text
from .prose import Paragraph, articles, books, sections

TUNING_DIALOGUES, TUNING_LECTURES = 100, 12  # The first ones. Results are reported on the others.
_WEAK_F1, _PK_WEIGHT = 30, 2.5
JOINED = "joined passages"
_LONG_ARTICLE = 2000  # words


class Segmented(NamedTuple):
    sentences: list[str]  # or turns, or clips: the set's own units
    starts: list[int]  # the first sentence of each segment but the first

    @classmethod
    def of(cls, segments: Iterable[Sequence[str]]) -> "Segmented":
        filled = [segment for segment in segments if segment]
        return cls(list(chain(*filled)), np.cumsum(list(map(len, filled)))[:-1].tolist())

    @classmethod
    def at(cls, units: Sequence[str], starts: Iterable[int]) -> "Segmented":
        """Blank units are dropped, since they have no place in a text."""
        ends = pairwise(sorted({0, *starts, len(units)}))
        return cls.of([unit.strip() for unit in units[a:b] if unit.strip()] for a, b in ends)

    @property
    def words(self) -> int:
        return sum(len(sentence.split()) for sentence in self.sentences)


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


def meetings(kind: str, tuning: bool = False) -> list[Segmented]:
    """QMSum's turns, with a boundary wherever a span of any topic starts."""
    documents = []
    for path in files("icsi" if kind == "Academic" else "qmsum", f"data/{kind}/*/*.json"):
        if (path.parent.name == "train") == tuning:
            meeting = json.loads(read_text(path))
            spans = chain(*(topic["relevant_text_span"] for topic in meeting["topic_list"]))
            turns = [turn["content"] for turn in meeting["meeting_transcripts"]]
            documents.append(Segmented.at(turns, (int(first) for first, _ in spans)))
    return documents


def dialogues(tuning: bool = False) -> list[Segmented]:
    (path,) = files("dialseg711", "data/eval/*.json")
    rows = json.loads(read_text(path))
    documents = [Segmented.at(row["utterances"], accumulate(row["segments"])) for row in rows]
    return documents[:TUNING_DIALOGUES] if tuning else documents[TUNING_DIALOGUES:]


def lectures(tuning: bool = False) -> list[Segmented]:
    """Transcribed clips. A label marks the last clip of a segment."""
    (path,) = files("avlectures", "**/*.jsonl")
    rows = map(json.loads, _lines(read_text(path)))
    documents = [Segmented.at(r["text"], (np.flatnonzero(r["labels"]) + 1).tolist()) for r in rows]
    return documents[:TUNING_LECTURES] if tuning else documents[TUNING_LECTURES:]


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


Reader = Callable[[], list[Segmented]]
TEST_SETS: dict[str, Reader] = {
    "Choi 3-11": choi,
    "Wiki-50": wiki50,
    "Clinical": clinical,
    "Committee": partial(meetings, "Committee"),
    "AMI": partial(meetings, "Product"),
    "DialSeg711": dialogues,
    "AVLectures": lectures,
}


def long_meetings() -> list[Segmented]:
    """ICSI's research meetings, of about a thousand turns."""
    return meetings("Academic")


def development_sets(words: int) -> dict[str, list[Segmented]]:
    """What settings are chosen on: a counterpart of each test set, of about so many words."""
    wiki = wiki_sections("wiki-dev")
    sets = {
        JOINED: joined_passages("wiki-dev", 100),
        "articles": wiki,
        "long articles": [article for article in wiki if article.words >= _LONG_ARTICLE],
        "committees": meetings("Committee", tuning=True),
        "design meetings": meetings("Product", tuning=True),
        "research meetings": meetings("Academic", tuning=True),
        "dialogues": dialogues(tuning=True),
        "lectures": lectures(tuning=True),
    }
    return {name: subsample(documents, words) for name, documents in sets.items() if documents}


def subsample(documents: list[Segmented], words: int) -> list[Segmented]:
    """A seeded draw of whole documents, which ends as soon as it holds so many words."""
    drawn = [documents[i] for i in np.random.default_rng(0).permutation(len(documents))]
    return drawn[: 1 + np.searchsorted(np.cumsum([d.words for d in drawn]), words)]


class BoundaryScores(NamedTuple):
    f1: float
    pk: float
    window_diff: float


def scores(documents: Sequence[Segmented], found: Sequence[Sequence[int]]) -> BoundaryScores:
    """In percent. F1 pools the hits of all documents, and the others are their means."""
    pairs = list(zip(documents, found, strict=True))
    marks = sum(len(document.starts) + len(starts) for document, starts in pairs)
    f1 = 200 * sum(hits(*pair) for pair in pairs) / max(marks, 1)
    return BoundaryScores(f1, *np.mean([window_errors(*pair) for pair in pairs], axis=0).tolist())


def hits(document: Segmented, starts: Sequence[int]) -> int:
    """The most cuts that can each be paired with a true boundary of their own.

    The two may lie an eighth of the mean segment length apart, or one unit if that is more.
    """
    reach = max(1, len(document.sentences) / (len(document.starts) + 1) / 8)
    waiting, paired = deque(document.starts), 0
    for cut in starts:
        while waiting and waiting[0] < cut - reach:
            waiting.popleft()
        if waiting and waiting[0] <= cut + reach:
            waiting.popleft()
            paired += 1
    return paired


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


def merit(sets: Mapping[str, list[Segmented]], found: Mapping[str, list[list[int]]]) -> float:
    """High F1 and low Pk on real documents, with no kind of text given up for the others."""
    scored = {name: scores(documents, found[name]) for name, documents in sorted(sets.items())}
    joined = scored.pop(JOINED)
    each = [f1 - _PK_WEIGHT * pk - 2 * max(_WEAK_F1 - f1, 0) for f1, pk, _ in scored.values()]
    return float(np.mean(each) - joined.pk)
