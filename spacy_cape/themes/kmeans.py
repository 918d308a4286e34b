"""k-means. Importing scikit-learn's takes longer than finding the themes of a small file."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse

_MOST_STEPS = 300


def kmeans(points: np.ndarray, count: int, starts: int, seed: int) -> np.ndarray:
    """Each point's cluster, from the tightest of these many runs."""
    random, points = np.random.RandomState(seed), points - points.mean(axis=0)
    runs = (converged(points, points[list(_seeds(points, count, random))]) for _ in range(starts))
    return min(runs, key=lambda run: np.square(points - run[0][run[1]]).sum())[1]


def converged(points: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres and each point's cluster, once Lloyd's steps move no point. None is empty."""
    rows, labels = np.arange(len(points)), np.full(len(points), -1)
    for _ in range(_MOST_STEPS):
        scores = points @ centres.T
        scores -= np.square(centres).sum(axis=1) / 2
        before, labels = labels, scores.argmax(axis=1)
        while not (sizes := np.bincount(labels, minlength=len(centres))).all():
            gaps = np.square(points - centres[labels]).sum(axis=1)
            labels[np.where(sizes[labels] > 1, gaps, -1).argmax()] = sizes.argmin()
        if np.array_equal(before, labels):
            break
        shares = (1 / sizes[labels]).astype(points.dtype)
        centres = scipy.sparse.coo_array((shares, (labels, rows))) @ points
    return centres, labels


def _seeds(points: np.ndarray, count: int, random: np.random.RandomState) -> Iterator[int]:
    """Greedy k-means++: of a few points far from the seeds so far, the one that helps most."""
    squares, gaps = np.square(points).sum(axis=1), np.full(len(points), np.inf)
    tried = np.array([int(random.uniform() * len(points))])
    for number in range(count):
        if number:
            reach = gaps.cumsum()
            tried = reach.searchsorted(reach[-1] * random.uniform(size=2 + int(np.log(count))))
        after = (squares[tried, None] - 2 * points[tried] @ points.T + squares).clip(0, gaps)
        best = after.sum(axis=1).argmin()
        gaps = after[best]
        yield tried[best]
