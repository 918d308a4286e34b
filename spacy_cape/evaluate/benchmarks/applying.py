"""Segmenting, tagging and embedding: their speed, and how they grow with the input."""

import re
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ...api.cape import Cape
from ...api.senses import Senses, inventory_of
from .. import peers
from ..context import Context
from ..data.labelled import labelled
from ..results import Cell, Sheet
from .measuring import fastest, one_core, paragraphs, python
from .training import write_texts

_MEGABYTE = 10**6
_SEGMENTED_CHARS, _EMBEDDED_MEGABYTES = _MEGABYTE, (100, 1000)
_TAGGED_TEXTS, _FITTED_CHARS = 100, 2000


def segmenting(context: Context) -> Iterator[Sheet]:
    cape, text = Cape(context.table), "\n\n".join(paragraphs())
    small, large = text[:_SEGMENTED_CHARS], (text * 10)[: 10 * _SEGMENTED_CHARS]
    pages = [small[at : at + 10_000] for at in range(0, len(small), 10_000)]
    jobs: dict[str, Callable[[], object]] = {
        "CAPE, 1 MB": partial(cape.segment, small),
        "CAPE, 10 MB": partial(cape.segment, large),
        "CAPE, 100 texts of 10 kB": lambda: list(map(cape.segment, pages)),
    }
    one_word = ". ".join(re.findall(r"[A-Za-z]+", small.title()))[: len(small)]
    jobs["CAPE, 1 MB of one-word sentences"] = partial(cape.segment, one_word)
    jobs["CAPE, 1 MB with max_chars=3"] = partial(cape.segment, small, max_chars=3)
    weighed = [row for row in jobs if " MB" in row]
    if wordllama := context.attempt("WordLlama", peers.wordllama_model):
        jobs["WordLlama, 1 MB"] = partial(wordllama.split, small)
        jobs["WordLlama, 100 texts of 10 kB"] = lambda: list(map(wordllama.split, pages))
    with one_core():
        rows: dict[str, list[Cell]] = {row: [s, None] for row, s in fastest(jobs).items()}
    for row in weighed:
        tracemalloc.start()
        jobs[row]()
        rows[row][1] = tracemalloc.get_traced_memory()[1] / _MEGABYTE
        tracemalloc.stop()
    note = "On one core. Memory is the peak that the call allocates."
    yield Sheet("Segmenting", note, ["seconds", "peak MB"], rows, (2, 0))


def tagging(context: Context) -> Iterator[Sheet]:
    import spacy

    peers.transformer(peers.MINILM)
    data = labelled("20ng")
    with tempfile.TemporaryDirectory() as name:
        corpus = write_texts(Path(name, "news.jsonl"), (t[:_FITTED_CHARS] for t in data.train))
        out = Path(name, "senses")
        fit = python("-m", "spacy_cape", "fit-senses", corpus, out, "--encoder", peers.MINILM)
        nlp, inventory = spacy.load(out), inventory_of(Senses.load(out))
    texts = [text[:_FITTED_CHARS] for text in data.test[:: len(data.test) // _TAGGED_TEXTS]]
    encoder, ignored = inventory.load_encoder(), frozenset(inventory.ignored)
    batches = encoder.batches(texts)
    seconds = fastest(
        {
            "the bare encoder": lambda: list(map(encoder.forward, batches)),
            "tag": lambda: inventory.rewrite(texts, encoder.encode(texts, ignored)),
            "cape_senses in a pipeline": lambda: list(nlp.pipe(texts)),
        },
        repeats=2,
    )
    words = sum(len(text.split()) for text in texts)
    yield Sheet(
        "Tagging senses",
        f"With MiniLM, on all cores. Fitting on the first {_FITTED_CHARS:,} characters of each "
        f"training text of 20 Newsgroups peaked at {fit.megabytes:,.0f} MB.",
        ["words a second", "% of the bare encoder"],
        {row: [words / s, 100 * seconds["the bare encoder"] / s] for row, s in seconds.items()},
        0,
    )


def embedding(context: Context) -> Iterator[Sheet]:
    block = "".join(f"{text}\n" for text in paragraphs()).encode()
    rows = {}
    with tempfile.TemporaryDirectory() as name:
        source, out = Path(name, "texts.txt"), Path(name, "vectors.npy")
        for megabytes in _EMBEDDED_MEGABYTES:
            with source.open("wb") as file:
                file.writelines([block] * round(megabytes * _MEGABYTE / len(block)))
            usage = python("-m", "spacy_cape", "embed", source, out, "--model", context.model)
            rows[f"{source.stat().st_size / _MEGABYTE:,.0f} MB"] = list(usage)
    note = "The embed command on all cores, with one paragraph a line."
    yield Sheet("Embedding large files", note, ["seconds", "peak MB"], rows, (1, 0))
