"""The jobs' commands at two sizes, and the time of a query."""

import csv
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from ...api.index import Index
from ...readers.reader import read_documents
from ...readers.records import Reading
from ...text.sentences import split_paragraphs, split_sentences
from ..context import Context
from ..data.sources import fetch
from ..results import Cell, Sheet
from .measuring import python

_CORPUS = "wiki-train-2018-aa"
_SIZES = (10_000, 100_000)
_CLASSES, _LABELS_A_CLASS, _QUERIES = 10, 20, 200
_FIRST_DAY, _DAYS = np.datetime64("2024-01-01"), 100
_FEWEST_WORDS, _QUERY_WORDS = 20, 8


def jobs(context: Context) -> Iterator[Sheet]:
    paragraphs = list(islice(_paragraphs(), _SIZES[-1]))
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
            queries.append(_query_milliseconds(Index.load(index), paragraphs[:size]))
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


def _paragraphs() -> Iterator[tuple[int, str]]:
    """Each with the number of its article."""
    for article, text in enumerate(read_documents(fetch(_CORPUS), Reading())):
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


def _query_milliseconds(index: Index, paragraphs: list[tuple[int, str]]) -> float:
    seconds = []
    for _, text in paragraphs[:: len(paragraphs) // _QUERIES + 1]:
        query = " ".join(split_sentences(text)[-1].split()[:_QUERY_WORDS])
        started = time.perf_counter()
        index.search(query)
        seconds.append(time.perf_counter() - started)
    return 1000 * float(np.median(seconds))
