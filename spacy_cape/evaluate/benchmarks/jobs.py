"""The jobs' commands at two sizes, and the time of a query."""

import csv
import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ...api.index import Index
from ...readers.reader import read_documents
from ...readers.records import Reading
from ...text.sentences import split_paragraphs, split_sentences
from ..context import Context
from ..data.sources import fetch, sources
from ..results import Cell, Sheet
from .measuring import median_milliseconds, python

_CORPUS = "wiki-train-2018-aa"
_SIZES = (10_000, 100_000)
_CLASSES, _LABELS_A_CLASS, _QUERIES = 10, 20, 200
_FIRST_DAY, _DAYS = np.datetime64("2024-01-01"), 100
_FEWEST_WORDS, _QUERY_WORDS = 20, 8


def jobs(context: Context) -> Iterator[Sheet]:
    paragraphs = list(islice(paragraphs_of_articles(), _SIZES[-1]))
    rows: dict[str, list[Cell]] = {"classify": [], "themes": [], "trends": [], "index": []}
    queries: list[Cell] = []
    with tempfile.TemporaryDirectory() as name:
        source, table, index = (Path(name, file) for file in ("in.csv", "out.csv", "index"))
        commands = {
            "classify": (table, "--label-column", "label"),
            "themes": (table, "--html", Path(name, "themes.html")),
            "trends": (),
            "index": (index,),
        }
        for size in _SIZES:
            _write(source, paragraphs[:size])
            for command, rest in commands.items():
                usage = python("-m", "spacy_cape", command, source, *rest, "--model", context.model)
                rows[command] += usage
            asked = queries_from([text for _, text in paragraphs[:size]])
            queries += median_milliseconds({"": Index.load(index).search}, asked).values()
    words = np.mean([len(text.split()) for _, text in paragraphs])
    yield Sheet(
        "The jobs' commands",
        f"On all cores, from start to saved output, on Wikipedia's paragraphs of {words:.0f} words "
        f"on average. `classify` has up to {_CLASSES * _LABELS_A_CLASS} labels, and `themes` "
        "writes its page too.",
        [f"{size:,}: {measure}" for size in _SIZES for measure in ("seconds", "peak MB")],
        rows,
        0,
    )
    note = f"The median of {_QUERIES} queries of up to {_QUERY_WORDS} words."
    yield Sheet("A query", note, [f"{size:,}" for size in _SIZES], {"milliseconds": queries})


def paragraphs_of_articles(prefix: str = _CORPUS) -> Iterator[tuple[int, str]]:
    """Each with the number of its article."""
    sets = (read_documents(fetch(name), Reading()) for name in sources() if name.startswith(prefix))
    for article, text in enumerate(chain.from_iterable(sets)):
        long = (p.strip() for p in split_paragraphs(text) if p.count(" ") >= _FEWEST_WORDS)
        yield from ((article, paragraph) for paragraph in long)


def _write(path: Path, paragraphs: list[tuple[int, str]]) -> None:
    """The first paragraphs of the first articles have their article as their label.

    Each of those articles has one date, and so is a trend.
    """
    labelled = dict.fromkeys(range(_CLASSES), 0)
    with path.open("w", encoding="utf8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "label", "date", "text"])
        for row, (article, text) in enumerate(paragraphs):
            day = _FIRST_DAY + (article if article < _CLASSES else row) % _DAYS
            wanted = labelled.get(article, _LABELS_A_CLASS) < _LABELS_A_CLASS
            if wanted:
                labelled[article] += 1
            writer.writerow([row, f"article {article}" if wanted else "", day, text])


def queries_from(texts: Sequence[str]) -> list[str]:
    chosen = texts[:: len(texts) // _QUERIES + 1]
    return [" ".join(split_sentences(text)[-1].split()[:_QUERY_WORDS]) for text in chosen]
