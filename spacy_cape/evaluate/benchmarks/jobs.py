"""The jobs' commands at two sizes, a query and encoding, beside any earlier release."""

import csv
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice, product
from pathlib import Path

import numpy as np

from ...readers.reader import read_documents
from ...readers.records import Reading
from ...text.sentences import split_paragraphs, split_sentences
from ..context import Context
from ..data.sources import fetch, sources
from ..results import Sheet
from .measuring import Cost, python

_CORPUS = "wiki-train-2018-aa"
_SIZES = (10_000, 100_000)
_CLASSES, _LABELS_A_CLASS, _QUERIES = 10, 20, 200
_FIRST_DAY, _DAYS = np.datetime64("2024-01-01"), 100
_FEWEST_WORDS, _QUERY_WORDS = 20, 8
_NOW, _RELEASE, _TURNS = "now", "release", 2
_COMMANDS = {
    "classify": ("{}.csv", "--label-column", "label"),
    "themes": ("{}.csv", "--html", "{}.html"),
    "trends": (),
    "index": ("{}",),
}
_TIMING = """
import json, statistics, sys, timeit
from spacy_cape import Cape, Index
index, cape, (queries, texts) = Index.load(sys.argv[1]), Cape.load(), json.load(open(sys.argv[2]))
query = statistics.median(timeit.timeit(lambda: index.search(own), number=1) for own in queries)
encoding = min(timeit.repeat(lambda: cape.encode(texts, threads=1), number=1))
json.dump([1000 * query, 1000 * encoding], open(sys.argv[3], "w"))
"""


def jobs(context: Context) -> Iterator[Sheet]:
    paragraphs = list(islice(paragraphs_of_articles(), _SIZES[-1]))
    versions = {_NOW: None} | ({_RELEASE: context.release} if context.release else {})
    costs: dict[str, dict[str, Cost]] = defaultdict(dict)  # by row and version
    speeds: dict[str, dict[str, float]] = defaultdict(dict)
    with tempfile.TemporaryDirectory() as name:
        source, asked, timed = (Path(name, file) for file in ("in.csv", "asked.json", "timed.json"))
        for size in _SIZES:
            _write(source, paragraphs[:size])
            for command, (version, folder) in product(_COMMANDS, versions.items()):
                outputs = (own.format(Path(name, version)) for own in _COMMANDS[command])
                model = context.model if version == _NOW else "default"
                arguments = "-m", "spacy_cape", command, source, *outputs, "--model", model
                costs[f"{command}, {size:,}"][version] = python(*arguments, folder=folder)
            texts = [text for _, text in paragraphs[:size]]
            asked.write_text(json.dumps([queries_from(texts), texts[: _SIZES[0]]]))
            for version, folder in [*versions.items()] * _TURNS:
                python("-c", _TIMING, Path(name, version), asked, timed, folder=folder)
                rows = f"a query, {size:,}", f"encode, {_SIZES[0]:,}"
                for row, own in zip(rows, json.loads(timed.read_bytes()), strict=True):
                    speeds[row][version] = min(speeds[row].get(version, own), own)
    words = np.mean([len(text.split()) for _, text in paragraphs])
    yield Sheet(
        "The jobs' commands",
        f"On all cores, from start to saved output, on Wikipedia's paragraphs of {words:.0f} words "
        f"on average. `classify` has up to {_CLASSES * _LABELS_A_CLASS} labels, and `themes` "
        "writes its page too.",
        ["seconds", "peak MB", "the release: seconds", "the release: peak MB", "times as fast"],
        {
            row: [
                *own[_NOW],
                *own.get(_RELEASE, (None, None)),
                _ratio({v: c[0] for v, c in own.items()}),
            ]
            for row, own in costs.items()
        },
        (1, 0, 1, 0, 2),
    )
    yield Sheet(
        "A query, and encoding",
        f"Milliseconds: the median of {_QUERIES} queries of up to {_QUERY_WORDS} words, and all "
        "the paragraphs on one core.",
        ["milliseconds", "the release", "times as fast"],
        {row: [own[_NOW], own.get(_RELEASE), _ratio(own)] for row, own in sorted(speeds.items())},
        2,
    )


def _ratio(times: dict[str, float]) -> float | None:
    return times[_RELEASE] / times[_NOW] if _RELEASE in times else None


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
