"""Topic segmentation on Choi, Wiki-50 and Clinical, and the calibration of its probabilities."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..._util.vectors import unit_rows
from ...cape.table import Table
from ...segment.limits import Limits
from ...segment.segmenter import segment
from ...segment.stream import changes
from ...segment.topics import analyse
from ...text.vocabulary import running_total
from .. import peers
from ..context import CAPE, Context
from ..data import segmented
from ..data.segmented import Segmented, window_errors
from ..results import Plot, Sheet, with_mean

Splitter = Callable[[list[str]], list[int]]  # from sentences to those that open a new segment
_SETS = {"Choi 3-11": segmented.choi, "Wiki-50": segmented.wiki50, "Clinical": segmented.clinical}
_PENALTIES = (0.8, 1.0, 1.2, 1.4, 1.7, 2.0, 2.5, 3.0)
_CHUNK_SIZES = (5, 10, 20, 40, 80)
_TUNING_DOCUMENTS, _CALIBRATION_DOCUMENTS = 40, 300
_BINS = np.array([0, 0.02, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0])


def segmentation(context: Context) -> Iterator[Sheet | Plot]:
    sets = context.available(dict(_SETS))
    rows = _splitters(context) if sets else {}
    errors = {
        row: {name: mean_errors(split, d) for name, d in sets.items()}
        for row, split in rows.items()
    }
    for column, measure in enumerate(["Pk", "WindowDiff"] if sets else []):
        yield Sheet(
            f"Segmentation: {measure}",
            "Lower is better. Each row has one setting for all sets, chosen on development text.",
            [*_SETS, "mean"],
            {
                row: with_mean([e[n][column] if n in e else None for n in _SETS])
                for row, e in errors.items()
            },
        )
    yield from _calibration(context.table)


def mean_errors(split: Splitter, documents: list[Segmented]) -> list[float]:
    return np.mean([window_errors(d, split(d.sentences)) for d in documents], axis=0).tolist()


def cape_splitter(table: Table) -> Splitter:
    def split(sentences: list[str]) -> list[int]:
        starts = running_total([len(sentence) + 1 for sentence in sentences])[:-1]
        found = segment(table, " ".join(sentences), Limits(), units=starts.tolist())
        return np.searchsorted(starts, [part.start for part in found[1:]]).tolist()

    return split


def _splitters(context: Context) -> dict[str, Splitter]:
    table = context.table
    usual = np.average(table.variances[:-1].mean(axis=1), weights=table.vocabulary.counts)
    constant = replace(table, log_variances=np.full((len(table.codes), 1), np.log(usual), "f2"))
    getters: dict[str, Callable[[], Splitter]] = {
        "no boundaries": lambda: lambda sentences: [],
        "fixed-size chunks": lambda: _tuned(_chunks, _CHUNK_SIZES),
        "kernel change points over WordLlama": lambda: _kernel_splitter(peers.wordllama()),
    }
    if context.full:
        getters["kernel change points over MiniLM"] = lambda: _kernel_splitter(peers.minilm())
        getters["TextTiling"] = _text_tiling
    return {
        **context.available(getters),
        f"{CAPE}, streaming": lambda sentences: [c.sentence for c in changes(table, sentences)],
        f"{CAPE}, constant variances": cape_splitter(constant),
        CAPE: cape_splitter(table),
    }


def _tuned(make: Callable[[Any], Splitter], choices: tuple) -> Splitter:
    """The best choice on the kinds of development text that our own settings were chosen on."""
    joined = segmented.joined_passages("wiki-dev", _TUNING_DOCUMENTS)
    articles = segmented.wiki_sections("wiki-dev", 40)[: 2 * _TUNING_DOCUMENTS]
    return min(map(make, choices), key=lambda split: mean_errors(split, joined + articles)[0])


def _chunks(size: int) -> Splitter:
    return lambda sentences: list(range(size, len(sentences), size))


def _kernel_splitter(encode: peers.Encode) -> Splitter:
    ruptures = peers.peer_module("ruptures")

    def split(penalty: float, sentences: list[str]) -> list[int]:
        vectors = unit_rows(encode(sentences)).astype(np.float64) + 1e-9
        if len(vectors) < 4:
            return []
        return ruptures.KernelCPD(kernel="cosine").fit(vectors).predict(pen=penalty)[:-1]

    return _tuned(lambda penalty: partial(split, penalty), _PENALTIES)


def _text_tiling() -> Splitter:
    """NLTK's, with its defaults. Each sentence is a paragraph, so that it may cut after any."""
    from spacy.lang.en import STOP_WORDS

    tiler = peers.peer_module("nltk.tokenize").TextTilingTokenizer(stopwords=STOP_WORDS)

    def split(sentences: list[str]) -> list[int]:
        try:
            tiles = tiler.tokenize("\n\n".join(sentences))
        except ValueError:  # The text is shorter than its smoothing window.
            return []
        return np.cumsum([len(tile.strip().split("\n\n")) for tile in tiles[:-1]]).tolist()

    return split


def _calibration(table: Table) -> Iterator[Sheet | Plot]:
    held_out = {
        "joined passages": segmented.joined_passages("wiki-test", _CALIBRATION_DOCUMENTS, seed=1),
        "Wikipedia's sections": segmented.wiki_sections("wiki-test"),
    }
    curves, rows = {}, {}
    for name, documents in held_out.items():
        said = np.concatenate([analyse(table, d.sentences).probabilities[1:] for d in documents])
        true = np.concatenate(
            [np.isin(np.arange(1, len(d.sentences)), d.starts) for d in documents]
        )
        bins = np.digitize(said, _BINS[1:-1])
        sizes = np.bincount(bins)
        means = [(np.bincount(bins, v) / sizes.clip(1))[sizes >= 20] for v in (said, true)]
        gap = np.abs(np.bincount(bins, said - true)).sum() / len(said)
        curves[name], rows[name] = means, [gap, np.square(said - true).mean(), true.var()]
    yield Sheet(
        "Boundary probabilities",
        "On held-out Wikipedia text, with no paragraph breaks or headings to go by.",
        ["calibration error", "Brier score", "Brier score of the base rate"],
        rows,
        3,
    )

    def draw(figure: Any) -> None:
        figure.set_size_inches(5, 4.5)
        axes = figure.add_subplot(xlabel="stated probability", ylabel="share that are boundaries")
        axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
        for name, (stated, seen) in curves.items():
            axes.plot(stated, seen, marker="o", label=name)
        axes.legend()

    yield Plot("Reliability of boundary probabilities", draw)
