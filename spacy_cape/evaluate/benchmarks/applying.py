"""Segmenting, tagging and embedding: their speed, and how they grow with the input."""

import re
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ...api.cape import Cape
from ...api.senses import Senses, inventory_of
from ...senses.settings import DEFAULT_ENCODER
from ...senses.tagger import rewritten
from .. import peers
from ..context import Context
from ..cores import one_core
from ..results import Cell, Sheet
from .measuring import fastest, paragraphs, python

_MEGABYTE = 10**6
_SEGMENTED_CHARS, _EMBEDDED_MEGABYTES = _MEGABYTE, (100, 1000)
_TAGGED_TEXTS = 50  # for the transformer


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

    senses = Senses.load()
    inventory, every = inventory_of(senses), paragraphs()
    some = every[:: len(every) // _TAGGED_TEXTS + 1]
    encoder, ignored = peers.transformer(DEFAULT_ENCODER), frozenset(inventory.ignored)
    batches, nlp = encoder.batches(some), spacy.blank("en")
    nlp.add_pipe("cape_senses")
    jobs: dict[str, tuple[list[str], Callable[[], object]]] = {
        "the bare transformer": (some, lambda: list(map(encoder.forward, batches))),
        "tag, transformer": (
            some,
            lambda: rewritten(some, inventory.nearest(some, encoder.encode(some, ignored))),
        ),
        "tag, light": (every, partial(senses.tag, every)),
        "cape_senses in a pipeline, light": (every, lambda: sum(map(len, nlp.pipe(every)))),
    }
    seconds = fastest({row: job for row, (_, job) in jobs.items()}, repeats=2)
    rates = {r: sum(len(t.split()) for t in texts) / seconds[r] for r, (texts, _) in jobs.items()}
    yield Sheet(
        "Tagging senses",
        "The bundled senses on Wikipedia. BERT has all cores, and the light tagger one.",
        ["words a second", "times the bare transformer"],
        {row: [rate, rate / rates["the bare transformer"]] for row, rate in rates.items()},
        (0, 2),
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
