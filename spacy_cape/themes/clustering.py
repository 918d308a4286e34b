"""Clustering vectors along their graph of nearest neighbours, and choosing how many clusters."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from math import isqrt
from typing import NamedTuple

import numpy as np
import scipy.sparse
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from .._util.vectors import principal_axes, unit_rows
from .._util.workers import Workers
from ..corpus.neighbours import nearest
from .tuning import TUNING, ThemeTuning

_FEWEST_NEIGHBOURS = 3  # With fewer, most links are forced, and plain k-means does better.
_STARTS, _TRIAL_STARTS = 8, 2  # of k-means: for the result, and for each number that is tried
_TOLERANCE = 1e-3
_NUMBERS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 24, 29, 35, 42, 50, 60)
_POOLS = ThreadpoolController()


class Clusters(NamedTuple):
    labels: np.ndarray
    neighbours: np.ndarray  # for each point, the share of its neighbours in each cluster


def cluster(
    points: np.ndarray, numbers: list[int], seed: int, tuning: ThemeTuning = TUNING
) -> Clusters:
    """Into the best of these numbers. `points` are distinct unit vectors."""
    count = numbers[0]
    if numbers == [1]:
        return Clusters(np.zeros(len(points), np.intp), np.ones((len(points), 1)))
    # A point cannot have more true neighbours than its cluster has members.
    degree = min(tuning.neighbours, isqrt(len(points)), len(points) // numbers[0] - 1)
    graph = neighbour_graph(points, max(degree, 1))
    clustered = points if degree < _FEWEST_NEIGHBOURS else _smoothed(points, graph, tuning)
    trial_starts = _STARTS if degree < _FEWEST_NEIGHBOURS else _TRIAL_STARTS
    exact = clustered.astype(np.float64)  # k-means++ would convert them for each centre.

    def first_centres(count: int, starts: int) -> list[np.ndarray]:
        random = np.random.RandomState(seed)
        return [
            clustered[kmeans_plusplus(exact, count, random_state=random)[1]] for _ in range(starts)
        ]

    def tightest(starts: list[np.ndarray]) -> np.ndarray:
        """By k-means' own measure. Modularity would split a large cluster to even out the sizes."""
        runs = Workers().each(partial(kmeans, clustered), starts)
        return min(runs, key=lambda run: run.inertia_).labels_

    with unthreaded():
        if len(numbers) > 1:
            # k-means++ draws one centre after another, so its first few serve each smaller number.
            drawn = first_centres(max(numbers), trial_starts)
            scores = Workers().each(
                lambda n: modularity(graph, tightest([own[:n] for own in drawn])), numbers
            )
            enough = max(scores) - tuning.nearly
            count = min(n for n, score in zip(numbers, scores, strict=True) if score >= enough)
        labels = tightest(first_centres(count, _STARTS))
    return Clusters(labels, walk_over(graph) @ np.eye(count)[labels])


@contextmanager
def unthreaded() -> Iterator[None]:
    """The order of a threaded sum varies, and k-means magnifies that."""
    # Equal points raise the warning.
    with (
        _POOLS.limit(limits=1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        yield


def kmeans(points: np.ndarray, centres: np.ndarray) -> KMeans:
    with _POOLS.limit(limits=1, user_api="openmp"):  # Each thread has a limit of its own.
        return KMeans(len(centres), init=centres, tol=_TOLERANCE).fit(points)


def modularity(graph: scipy.sparse.csr_array, labels: np.ndarray) -> float:
    """The share of links that stay within a cluster, less the share that would by chance."""
    links, total = graph.tocoo(), graph.sum()
    within = links.data[labels[links.row] == labels[links.col]].sum() / total
    return float(within - np.square(np.bincount(labels, graph.sum(axis=1)) / total).sum())


def likely_numbers(points: int, corpus_size: int) -> list[int]:
    """A large corpus deserves more than its few broadest themes, however clear those are."""
    fewest = max(int(corpus_size**0.2), isqrt(corpus_size) // 16)
    possible = [number for number in _NUMBERS if number <= min(2 * isqrt(points), points // 2)]
    return [number for number in possible if number >= fewest] or possible[-1:] or [1]


def neighbour_graph(points: np.ndarray, degree: int) -> scipy.sparse.csr_array:
    """Each point is linked with this many of the nearest others, and twice if that is mutual."""
    near = nearest(points, points, degree + 1)[:, 1:].ravel()
    pairs = np.arange(len(points)).repeat(degree), near
    links = scipy.sparse.csr_array((np.ones(len(near), "f4"), pairs), (len(points),) * 2)
    return links + links.T


def _smoothed(points: np.ndarray, graph: scipy.sparse.csr_array, tuning: ThemeTuning) -> np.ndarray:
    """Each point moves to the mean of its neighbourhood, which keeps its subject and not its
    wording. Clusters of any shape become round, as k-means needs them."""
    smoothed = own = points @ principal_axes(points)[1][:, : tuning.axes]
    walk = walk_over(graph + scipy.sparse.eye_array(len(points), dtype=np.float32))
    for _ in range(tuning.steps):
        smoothed = unit_rows(walk @ smoothed)
    return smoothed + tuning.own_share * own


def walk_over(graph: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    return scipy.sparse.diags_array(1 / graph.sum(axis=1)) @ graph
