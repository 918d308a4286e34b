"""Whole commands' time and memory, from start to saved model."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..._util.workers import shards
from ...cape.objectives import objective_of
from ...readers.reader import read_documents
from ...readers.records import Reading
from ...store.tables import load_table
from ..context import Context
from ..data.labelled import labelled
from ..data.prose import articles, retrieval_pairs
from ..data.sources import fetch, sources
from ..paper_models import CORPUS
from ..peers import MissingPeer, peer_module
from ..results import Cell, Sheet
from ..suites.similarity import paragraph_mrr
from .measuring import python

_SMALL_CHARS, _LARGE_PASSAGES = 15_000_000, 10**6
_CONFIG = Path("configs/cape.cfg")
_SPACY_STEPS = 200


def end_to_end(context: Context) -> Iterator[Sheet]:
    pairs = retrieval_pairs(articles("wiki-test"))
    rows: dict[str, list[Cell]] = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        out, wiki = folder / "out", folder / "wiki"

        def measure(row: str, *arguments: object, model: Path | None = out) -> None:
            usage = python("-m", *arguments, cache=folder / "cache")
            rows[row] = [*usage, paragraph_mrr(load_table(model).encode, pairs) if model else None]

        wiki.mkdir()
        for source in (source for source in sources() if source.startswith("wiki-train")):
            (wiki / source).symlink_to(fetch(source))
        texts = next(shards(read_documents(fetch(CORPUS), Reading()), len, _SMALL_CHARS))
        small = write_texts(folder / "small.jsonl", texts)
        news = write_texts(folder / "news.jsonl", labelled("20ng").train)
        ours = ("spacy_cape", "train")
        measure("pack 510 MB", "spacy_cape", "pack", wiki, folder / "packed", model=None)
        large = (folder / "packed", out, "--passages", _LARGE_PASSAGES)
        measure("train on them, 1M passages", *ours, *large)
        measure("train on 15 MB, no options", *ours, small, out)
        measure("adapt to 20 Newsgroups", *ours, news, out, "--from", context.model)
        if context.attempt("spacy train", _check_spacy_train):
            passages = _SPACY_STEPS * objective_of({}).recipe.batch
            measure(f"15 MB, {passages:,} passages", *ours, small, out, "--passages", passages)
            options = ("--paths.train", small, "--vars.steps", _SPACY_STEPS, "-o", folder / "spacy")
            measure(
                "the same by spacy train",
                "spacy",
                "train",
                _CONFIG,
                *options,
                model=folder / "spacy/model-last",
            )
    columns = ["seconds", "peak MB", "paragraph MRR"]
    yield Sheet(
        "Whole commands", "On all cores, from start to saved model.", columns, rows, (0, 0, 3)
    )


def _check_spacy_train() -> bool:
    if not _CONFIG.exists():
        raise MissingPeer(f"{_CONFIG} is missing. Run from the project's folder.")
    return bool(peer_module("torch"))


def write_texts(path: Path, texts: Iterable[str]) -> Path:
    with path.open("w", encoding="utf8") as file:
        file.writelines(json.dumps({"text": text}) + "\n" for text in texts)
    return path
