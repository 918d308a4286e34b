"""t-SNE (van der Maaten and Hinton 2008), for a few thousand points.

At that size every pair can repel, which is quicker than scikit-learn's tree, and saves its import.
"""

import numpy as np
import scipy.sparse

from .._util.vectors import nearest, principal_axes

_PERPLEXITY = 30
_EARLY_STEPS, _LATE_STEPS = 250, 150
_BLOCK_ROWS = 64  # so that a block of pairs stays in the cache


def tsne(points: np.ndarray) -> np.ndarray:
    """Two coordinates for each point. The points are of one length, and not all alike."""
    links = affinities(points, min(_PERPLEXITY, len(points) / 4))
    points = points - points.mean(axis=0)
    places = (points @ principal_axes(points)[1][:, :2]).astype(np.float32)
    places *= 1e-4 / places.std()
    # Strong attraction at first gathers the clusters, but it would draw a few points into a line.
    early = min(1 + len(points) / 200, 12)
    for steps, factor, momentum in ((_EARLY_STEPS, early, 0.5), (_LATE_STEPS, 1, 0.8)):
        rate = len(points) / (4 * factor)  # Any faster, and the attraction would overshoot.
        speeds, gains = np.zeros_like(places), np.ones_like(places)
        for _ in range(steps):
            slopes = gradient(places, links, factor)
            gains = np.where(speeds * slopes < 0, gains + 0.2, gains * 0.8).clip(0.01)
            speeds = momentum * speeds - rate * gains * slopes
            places += speeds
    return places


def affinities(points: np.ndarray, perplexity: float) -> scipy.sparse.csr_array:
    """The chance of each pair, if each point has `perplexity` neighbours in effect."""
    count = len(points)
    near = nearest(points, points, min(int(3 * perplexity) + 2, count))[:, 1:]
    cosines = np.einsum("pd,pnd->pn", points, points[near])
    cosines -= cosines.max(axis=1, keepdims=True)
    log_sharpness = np.zeros((count, 1))
    for step in 8 * 0.5 ** np.arange(16):  # bisection
        chances = np.exp(cosines * np.exp(log_sharpness))
        chances /= chances.sum(axis=1, keepdims=True)
        entropy = -(chances * np.log(chances + 1e-30)).sum(axis=1, keepdims=True)
        log_sharpness += step * np.sign(entropy - np.log(perplexity))
    pairs = np.arange(count).repeat(near.shape[1]), near.ravel()
    links = scipy.sparse.csr_array((chances.ravel() / (2 * count), pairs), (count, count), "f4")
    return links + links.T


def gradient(places: np.ndarray, links: scipy.sparse.csr_array, factor: float) -> np.ndarray:
    """Of the divergence between the links and the places, with attraction times `factor`."""
    flat = places[:, 0] + 1j * places[:, 1]
    gaps = flat.repeat(np.diff(links.indptr)) - flat.take(links.indices)
    pulls = np.add.reduceat(gaps * (links.data / (1 + np.abs(gaps) ** 2)), links.indptr[:-1])
    squares, ones = np.square(places).sum(axis=1), np.ones(len(places), places.dtype)
    # One product of these gives 1 + the squared distance of every pair.
    left, right = np.c_[-2 * places, squares + 1, ones], np.c_[places, ones, squares]
    moments, total = np.empty_like(right), 0.0
    for start in range(0, len(places), _BLOCK_ROWS):
        closeness = left[start : start + _BLOCK_ROWS] @ right.T
        np.fill_diagonal(closeness[:, start:], np.inf)
        np.reciprocal(closeness, out=closeness)
        total += (closeness @ ones).sum()
        moments[start : start + _BLOCK_ROWS] = np.square(closeness, out=closeness) @ right
    pushes = (moments[:, 2:3] * places - moments[:, :2]) / total
    return 4 * (factor * np.c_[pulls.real, pulls.imag] - pushes)
