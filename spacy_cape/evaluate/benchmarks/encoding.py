"""Embedding speed beside the peers, and what CAPE adds to a spaCy pipeline."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ...api.cape import Cape
from .. import peers
from ..context import CAPE, Context
from ..cores import one_core
from ..data.labelled import labelled
from ..data.prose import articles, retrieval_pairs
from ..results import Cell, Plot, Sheet
from ..suites.similarity import paragraph_mrr
from .measuring import fastest, paragraphs, python

_MODEL2VEC = "model2vec's engine"
_SHARE_OF_TEXTS = {"en_core_web_lg": 10, "MiniLM": 100}  # The slow ones get every nth text.
_SHORT, _PARTS = 12, 3  # words; runs
_COMPARED, _SHORT_WORDS = 2000, 20
_STARTS = 4  # of Python, for each script


def encoding(context: Context) -> Iterator[Sheet | Plot]:
    cape, long = Cape(context.table), paragraphs()
    unseen = (s for article in articles("wiki-dev") for paragraph in article for s in paragraph)
    short = [sentence for sentence in unseen if sentence.count(" ") < _SHORT]
    getters: dict[str, Callable[[], peers.Encode]] = {
        CAPE: lambda: partial(cape.encode, threads=1),
        _MODEL2VEC: lambda: peers.model2vec_engine(cape.dim).encode,
        "WordLlama": peers.wordllama,
        "en_core_web_lg": partial(peers.spacy_pipeline, "en_core_web_lg"),
        "MiniLM": partial(peers.minilm, cached=False),
    }
    rows = context.available(getters)
    with one_core():
        speeds = [speed for texts in (long, short) for speed in _words_a_second(rows, texts)]
    pairs = retrieval_pairs(articles("wiki-test"))
    table: dict[str, list[Cell]] = {}
    for row, encode in rows.items():
        encode = peers.minilm() if row == "MiniLM" else encode
        mrr = None if row == _MODEL2VEC else paragraph_mrr(encode, pairs)
        table[row] = [*(speed[row] / 1e6 for speed in speeds), mrr]
    yield Sheet(
        "Speed and quality",
        "Speeds are millions of words a second on one core, on new text and on the same again. "
        "model2vec's engine runs a random int8 table "
        "of our width with BERT's vocabulary, so it has a speed and no quality.",
        ["paragraphs", "paragraphs again", "short sentences", "sentences again", "paragraph MRR"],
        table,
        3,
    )
    yield Plot("Quality against speed", partial(_draw, table))
    scaling = {}
    for name, texts in {"paragraphs": long * 10, "short sentences": short * 30}.items():
        jobs = {str(n): partial(cape.encode, texts, threads=n) for n in (1, 2)}
        one, two = fastest(jobs, 5).values()
        scaling[name] = [one / two]
    yield Sheet("Encoding on two threads", "Against one thread.", ["speed-up"], scaling, 2)
    yield _other_languages(context, {row: rows[row] for row in (CAPE, _MODEL2VEC) if row in rows})


def _other_languages(context: Context, rows: dict[str, peers.Encode]) -> Sheet:
    table: dict[str, list[Cell]] = {}
    for name, data in context.each(("sib-de", "sib-zh"), labelled).items():
        texts = [*data.train, *data.test]
        with one_core():
            seconds = fastest({row: partial(encode, texts) for row, encode in rows.items()}, 10)
        ours, theirs = len(texts) / seconds[CAPE], seconds.get(_MODEL2VEC)
        table[name] = [ours, theirs and len(texts) / theirs, theirs and theirs / seconds[CAPE]]
    note = "Sentences a second on one core, on the same ones again."
    return Sheet("Encoding other languages", note, [CAPE, _MODEL2VEC, "ratio"], table, (0, 0, 2))


def _words_a_second(rows: dict[str, peers.Encode], texts: list[str]) -> list[dict[str, float]]:
    """The best speeds on new texts and on the same again, since an engine may cache words."""
    new, again = dict.fromkeys(rows, 0.0), dict.fromkeys(rows, 0.0)
    size = len(texts) // _PARTS
    for start in range(0, size * _PARTS, size):
        for row, encode in rows.items():
            given = texts[start : start + size : _SHARE_OF_TEXTS.get(row, 1)]
            words = sum(len(text.split()) for text in given)
            for best in (new, again):
                best[row] = max(best[row], words / fastest({row: partial(encode, given)}, 1)[row])
    return [new, again]


def _draw(table: dict[str, list[Any]], figure: Any) -> None:
    axes = figure.add_subplot(xscale="log", xlabel="million words a second, one core")
    axes.set(ylabel="paragraph MRR", xmargin=0.15, ymargin=0.15)
    for row, (speed, *_, mrr) in table.items():
        if mrr is None:
            axes.axvline(speed, color="grey", linestyle=":", label=row)
        else:
            axes.scatter(speed, mrr, s=60, label=row)
    figure.legend(loc="outside right upper")


def in_spacy(context: Context) -> Iterator[Sheet]:
    import spacy

    texts = paragraphs()

    def run(with_vectors: bool) -> float:
        nlp = spacy.blank("en")  # A new one each time: a warm tokenizer would have seen the texts.
        if with_vectors:
            nlp.add_pipe("cape_vectors", config={"model": context.model})
        nlp("Warm up.").vector  # noqa: B018
        read = (lambda doc: doc.vector) if with_vectors else len
        return fastest({"": lambda: [read(doc) for doc in nlp.pipe(texts)]}, 1)[""]

    blank, ours = np.min([[run(False), run(True)] for _ in range(3)], axis=0)
    start = "import spacy; nlp = spacy.blank('en'); "
    first = f"nlp.add_pipe('cape_vectors', config={{'model': {context.model!r}}}); "
    scripts = [start + "nlp('A cat.')", start + first + "nlp('A cat.').vector"]
    starts = [[python("-c", script).seconds for script in scripts] for _ in range(_STARTS)]
    bare, loaded = np.min(starts, axis=0)
    yield Sheet(
        "In a spaCy pipeline",
        "Seconds, for a blank English pipeline.",
        ["blank", "with cape_vectors", "added", "added, %"],
        {
            f"{len(texts):,} paragraphs, reading doc.vector": _added(blank, ours),
            "starting, and a first text": _added(bare, loaded),
        },
        (2, 2, 2, 0),
    )
    yield _beside_ordinary_vectors(context, texts)


def _beside_ordinary_vectors(context: Context, texts: list[str]) -> Sheet:
    """Ordinary vectors are the model's own words, in spaCy's table."""
    import spacy
    from spacy.vectors import Vectors

    words, ordinary, ours = context.table.vocabulary.words, spacy.blank("en"), spacy.blank("en")
    ordinary.vocab.vectors = Vectors(data=context.table.means(), keys=words)
    ours.add_pipe("cape_vectors", config={"model": context.model})
    short = [" ".join(text.split()[:_SHORT_WORDS]) for text in texts[:_COMPARED]]

    def seconds(nlp: Any) -> list[float]:
        docs, sentences = list(nlp.pipe(texts[:_COMPARED])), list(nlp.pipe(short))
        jobs = {
            "tokens": lambda: [token.vector for doc in docs for token in doc],
            "first": lambda: [sentences[0].similarity(doc) for doc in sentences],
            "again": lambda: [sentences[1].similarity(doc) for doc in sentences],
        }
        return list(fastest(jobs, 1).values())

    with warnings.catch_warnings(action="ignore"):  # of texts that have no vector
        theirs, own = 1000 * np.min([[seconds(ordinary), seconds(ours)] for _ in range(3)], axis=0)
    rows = "every token's vector", "one Doc against many", "another against the same"
    return Sheet(
        "Beside ordinary vectors",
        f"Milliseconds, for {_COMPARED:,} paragraphs or their first {_SHORT_WORDS} words.",
        ["ordinary", "cape_vectors", "ratio"],
        {row: [a, b, b / a] for row, a, b in zip(rows, theirs.tolist(), own.tolist(), strict=True)},
        (1, 1, 2),
    )


def _added(before: float, after: float) -> list[float]:
    return [before, after, after - before, 100 * (after / before - 1)]
