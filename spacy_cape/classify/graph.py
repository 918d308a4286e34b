"""Spreading beliefs about classes between texts that are near each other (Zhou et al. 2004)."""

import numpy as np
import scipy.sparse

from .ngrams import Sparse
from .tuning import ClassifierTuning

_STEPS = 10
_CHUNK_ROWS = 500


def neighbour_graph(points: np.ndarray, words: Sparse, tuning: ClassifierTuning) -> Sparse:
    """Symmetric and normalised. Among texts with near vectors, shared words decide."""
    count, nearest, weights = len(points), [], []
    for rows in np.array_split(np.arange(count), -(-count // _CHUNK_ROWS)):
        cosines = points[rows] @ points.T
        cosines[np.arange(len(rows)), rows] = -np.inf
        near = _largest(cosines, tuning.candidates)
        shared = words[rows.repeat(tuning.candidates)].multiply(words[near.ravel()]).sum(axis=1)
        likeness = np.take_along_axis(cosines, near, 1) + np.asarray(shared).reshape(near.shape)
        best = _largest(likeness, tuning.neighbours)
        nearest.append(np.take_along_axis(near, best, 1).ravel())
        weights.append(np.take_along_axis(likeness, best, 1).ravel().clip(1e-3) ** 3)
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


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(values, -count, axis=1)[:, -count:]
