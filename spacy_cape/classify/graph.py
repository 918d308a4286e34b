"""Spreading beliefs about classes between texts that are near each other (Zhou et al. 2004)."""

import numpy as np
import scipy.sparse

from .ngrams import Sparse

_NEIGHBOURS, _CANDIDATES = 10, 30
_FROM_NEIGHBOURS = 0.9  # of a text's belief, at each step
_STEPS = 10
_CHUNK_ROWS = 500


def neighbour_graph(points: np.ndarray, words: Sparse) -> Sparse:
    """Symmetric and normalised. Among texts with near vectors, shared words decide."""
    count, nearest, weights = len(points), [], []
    for rows in np.array_split(np.arange(count), -(-count // _CHUNK_ROWS)):
        cosines = points[rows] @ points.T
        cosines[np.arange(len(rows)), rows] = -np.inf
        near = _largest(cosines, _CANDIDATES)
        shared = words[rows.repeat(_CANDIDATES)].multiply(words[near.ravel()]).sum(axis=1)
        likeness = np.take_along_axis(cosines, near, 1) + np.asarray(shared).reshape(near.shape)
        best = _largest(likeness, _NEIGHBOURS)
        nearest.append(np.take_along_axis(near, best, 1).ravel())
        weights.append(np.take_along_axis(likeness, best, 1).ravel().clip(1e-3) ** 3)
    starts = _NEIGHBOURS * np.arange(count + 1)
    links = Sparse((np.hstack(weights), np.hstack(nearest), starts), shape=(count, count))
    links = links + links.T
    scale = scipy.sparse.diags(np.asarray(links.sum(axis=1)).ravel() ** -0.5)
    return (scale @ links @ scale).tocsr()


def spread(graph: Sparse, beliefs: np.ndarray) -> np.ndarray:
    """Each text's share in each class, once it has heard from its neighbours."""
    heard = beliefs
    for _ in range(_STEPS):
        heard = _FROM_NEIGHBOURS * (graph @ heard) + (1 - _FROM_NEIGHBOURS) * beliefs
    return heard / heard.sum(axis=1, keepdims=True)


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(values, -count, axis=1)[:, -count:]
