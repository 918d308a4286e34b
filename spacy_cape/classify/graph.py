"""Spreading beliefs about classes between texts that are near each other (Zhou et al. 2004)."""

import numpy as np
import scipy.sparse

from .._kernels.scoring import sparse_products
from .._kernels.selecting import best_in_rows
from ..corpus.neighbours import over_cosines
from .ngrams import Sparse
from .tuning import ClassifierTuning

_STEPS = 10


def neighbour_graph(points: np.ndarray, words: Sparse, tuning: ClassifierTuning) -> Sparse:
    """Symmetric and normalised. Among texts with near vectors, shared words decide."""
    count = len(points)

    def linked(block: slice, cosines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.arange(block.start, block.stop)
        cosines[rows - block.start, rows] = -np.inf
        near = best_in_rows(cosines, tuning.candidates)
        likeness = np.take_along_axis(cosines, near, 1) + sparse_products(words, block.start, near)
        best = best_in_rows(likeness, tuning.neighbours)
        weights = np.take_along_axis(likeness, best, 1).ravel().clip(1e-3) ** 3
        return np.take_along_axis(near, best, 1).ravel(), weights

    nearest, weights = zip(*over_cosines(points, points, linked), strict=True)
    starts = tuning.neighbours * np.arange(count + 1)
    links = Sparse((np.hstack(weights), np.hstack(nearest), starts), shape=(count, count))
    links = links + links.T
    scale = scipy.sparse.diags(np.asarray(links.sum(axis=1)).ravel() ** -0.5)
    return (scale @ links @ scale).tocsr()


def spread(graph: Sparse, beliefs: np.ndarray, from_neighbours: float) -> np.ndarray:
    """Each text's share in each class, once it has heard from its neighbours."""
    heard = beliefs
    for _ in range(_STEPS):
        heard = from_neighbours * (graph @ heard) + (1 - from_neighbours) * beliefs
    return heard / heard.sum(axis=1, keepdims=True)
