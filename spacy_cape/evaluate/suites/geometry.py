"""The CAPE paper's own measures and figures: modularity and normalised distance."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform

from ..._util.vectors import unit_rows
from ...cape.model.bocd import OnlineBocd
from ...cape.model.table import Table
from ...cape.objectives import objective_of
from ..context import Context
from ..data.prose import Paragraph, articles, books, full_sentences, retrieval_pairs
from ..paper_models import LONG, paper_models
from ..peers import Encode, random_vectors
from ..results import Cell, Plot, Sheet
from .similarity import paragraph_mrr

_PASSAGES, _SIDE = 1000, 3  # sentences from each of a passage's two paragraphs
_QUOTED = {
    10: (0.304, 0.163, 1.173, 0.910),
    100: (0.396, 0.286, 1.300, 1.243),
    500: (0.465, 0.376, 1.389, 1.343),
}


def geometry(context: Context) -> Iterator[Sheet | Plot]:
    wiki = articles("wiki-test")
    samples = {"Wikipedia": draw_passages(wiki), "books": draw_passages(books())}
    pairs, models = retrieval_pairs(wiki), paper_models()
    encoders: dict[str, Encode] = {}
    for dim, table in models.items():
        encoders[f"random, d = {dim}"] = random_vectors(dim)
        encoders[f"before training, d = {dim}"] = paper_models(trained=False)[dim].encode
        encoders[f"paper's objective, d = {dim}"] = table.encode
    if long := context.long_paper_model:
        encoders[LONG] = long.encode
    encoders |= context.encoders(transformers=False)
    measures = {
        f"{name}, {source}": {row: measure(encode(sample)) for row, encode in encoders.items()}
        for name, measure in {"modularity": modularity, "distance": normalised_distance}.items()
        for source, sample in samples.items()
    }
    rows: dict[str, list[Cell]] = {
        row: [*(float(np.median(m[row])) for m in measures.values()), paragraph_mrr(encode, pairs)]
        for row, encode in encoders.items()
    }
    rows |= {f"quoted: the paper, d = {dim}": [*values, None] for dim, values in _QUOTED.items()}
    yield Sheet(
        "Modularity and normalised distance",
        "Medians. Random vectors do well on both, so paragraph MRR stands beside them. Training "
        "starts from random vectors that are shorter for common words.",
        [*measures, "MRR"],
        rows,
        3,
    )
    yield Plot("Their spread", partial(_draw_boxes, measures))
    # The suite's own models are trained too briefly to show topics.
    drawn, name = (long, LONG) if long else (context.table, context.model)
    yield Plot(f"Four paragraphs: {name}", partial(_draw_passage, drawn, samples["Wikipedia"]))


def draw_passages(documents: list[list[Paragraph]]) -> list[str]:
    """Three sentences from one paragraph and three from another, many times over."""
    usable = [p for p in map(full_sentences, chain(*documents)) if len(p) >= _SIDE]
    random = np.random.default_rng(0)
    drawn = (random.choice(len(usable), 2, replace=False) for _ in range(_PASSAGES))
    return [sentence for pair in drawn for number in pair for sentence in usable[number][:_SIDE]]


def modularity(vectors: np.ndarray) -> np.ndarray:
    """Of each passage's correlation matrix, with its diagonal as self-loops, which count twice."""
    weights = _correlations(vectors.reshape(-1, 2 * _SIDE, vectors.shape[1])) + np.eye(2 * _SIDE)
    blocks = weights.reshape(-1, 2, _SIDE, 2, _SIDE).sum(axis=(2, 4))
    shares = blocks / blocks.sum(axis=(1, 2), keepdims=True)
    return np.trace(shares, axis1=1, axis2=2) - np.square(shares.sum(axis=2)).sum(axis=1)


def normalised_distance(vectors: np.ndarray) -> np.ndarray:
    """Each sentence's median distance to the others of a sample, over its own length."""
    sample = vectors[:: 2 * _SIDE]
    sample = sample[sample.any(axis=1)]
    others = squareform(pdist(sample))[~np.eye(len(sample), dtype=bool)].reshape(len(sample), -1)
    return np.median(others, axis=1) / np.linalg.norm(sample, axis=1)


def _correlations(vectors: np.ndarray) -> np.ndarray:
    units = unit_rows(vectors - vectors.mean(axis=-1, keepdims=True))
    return units @ units.swapaxes(-1, -2)


def _draw_boxes(measures: dict[str, dict[str, np.ndarray]], figure: Any) -> None:
    panels = figure.subplots(1, len(measures), sharey=True)
    for axes, (title, rows) in zip(panels, measures.items(), strict=True):
        axes.boxplot(list(rows.values()), orientation="horizontal", showfliers=False)
        axes.set_title(title, fontsize="medium")
    panels[0].set_yticks(range(1, len(rows) + 1), list(rows))
    panels[0].invert_yaxis()


def _draw_passage(table: Table, sample: list[str], figure: Any) -> None:
    sentences = sample[: 4 * _SIDE]
    x, s = table.encode(sentences), table.variance(sentences)
    hazard = 1 / objective_of({"objective": "paper"}).recipe.run_length
    bocd, posterior = OnlineBocd(table.dim, hazard), np.zeros((len(x), len(x)))
    for t in range(len(x)):
        bocd.observe(x[t], s[t], table.s0)
        posterior[t - bocd.starts, t] = bocd.probabilities
    left, right = figure.subplots(1, 2)
    ends = (0.5, len(x) + 0.5)
    heat = left.imshow(
        _correlations(x), cmap="RdBu_r", vmin=-1, vmax=1, extent=(*ends, *ends[::-1])
    )
    runs = right.imshow(posterior, cmap="Greys", vmin=0, vmax=1, origin="lower", extent=ends * 2)
    left.set(title="correlation", xlabel="sentence", ylabel="sentence")
    right.set(title="BOCD; red lines are true changes", xlabel="sentence", ylabel="run length")
    right.vlines(np.arange(_SIDE, len(x), _SIDE) + 0.5, *ends, colors="red", linewidths=0.8)
    figure.colorbar(heat)
    figure.colorbar(runs)
