"""From a sample of texts to the rule that places any text: cluster, and learn the clusters."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array
from scipy.special import log_softmax

from .._util.vectors import centred, unit_rows
from ..corpus.analysed import Analysed
from ..corpus.opinions import subject_words
from ..encoders.joined import Joined
from .clustering import Clusters, cluster, kmeans, likely_numbers, unthreaded
from .opinions import sided_clusters
from .rules import Discriminant, Inputs
from .tuning import ThemeTuning


class TextSample(NamedTuple):
    """Texts that differ in their vectors."""

    texts: Analysed
    inputs: Inputs
    drawn_from: int  # so many texts with words

    @classmethod
    def of(cls, vectors: Joined, distinct: Analysed, most: int, seed: int) -> "TextSample":
        shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(distinct.has_words))
        points = vectors.of(texts := distinct.take(shuffled[:most]))
        # Texts that differ only in case, punctuation or word order are one point.
        rounded = np.rint(1000 * unit_rows(points)).astype(np.int16)
        firsts = {point.tobytes(): row for row, point in reversed(list(enumerate(rounded)))}
        texts = texts.take(rows := np.array(sorted(firsts.values()), int))
        return cls(texts, Inputs(points[rows], texts.tones(vectors.encoders[0])), len(shuffled))

    def likely_numbers(self, points: int) -> list[int]:
        """Of themes, for so many of its points."""
        return likely_numbers(points, self.drawn_from * points // len(self.texts))

    def subject_words(self, vectors: Joined, stop_words: Collection[str]) -> csr_array:
        return subject_words(self.texts, vectors.encoders[0], stop_words)


def fit_rule(
    texts: Inputs,
    count: int | None,
    numbers_for: Callable[[int], list[int]],
    seed: int,
    tuning: ThemeTuning,
    by_side: bool = False,
    subjects: csr_array | None = None,
    common: np.ndarray | None = None,
) -> tuple[Discriminant, np.ndarray]:
    """And for each of its columns, the side that it is a bare verdict for, or 0.

    `by_side` keeps complaints from praise, and `subjects` bare verdicts from both. Each of the
    `common` vectors gets a theme of its own, unless it is typical of another.
    """
    centre = unit_rows(texts.vectors).mean(axis=0)
    points, sided = centred(texts.vectors, centre), None
    with unthreaded():
        if by_side:
            sided = sided_clusters(points, texts.tones, subjects, count, numbers_for, seed, tuning)
        if sided:
            clusters, sides, general = sided
        else:
            clusters = cluster(points, [count] if count else numbers_for(len(points)), seed, tuning)
            sides, general = np.zeros((2, clusters.neighbours.shape[1]), int)
        for point in () if common is None else centred(common[common.any(axis=1)], centre):
            row = int((points @ point).argmax())
            if _is_untypical(row, points, clusters):
                label, clusters = clusters.labels[row], _set_apart(row, clusters)
                sides, general = np.append(sides, sides[label]), np.append(general, general[label])
        slopes = tuning.tone_slope * sides
        by_tone = np.outer(texts.tones - tuning.least_praise, slopes)
        weights, biases = discriminant(points.astype(np.float64), clusters, tuning.shrinkage)
        scores = points @ weights + biases
        if len(np.unique((scores + by_tone).argmax(axis=1))) < len(sides):
            slopes, by_tone = 0 * slopes, 0 * by_tone  # No theme may be left without texts.
        sharpness = _sharpness(scores + by_tone, clusters.neighbours, tuning.doubt)
    parts = weights, biases - tuning.least_praise * slopes, slopes
    return Discriminant(centre, *(sharpness * part for part in parts)), general * sides


def _is_untypical(row: int, points: np.ndarray, clusters: Clusters) -> bool:
    members = points[clusters.labels == clusters.labels[row]]
    total = members.sum(axis=0)
    return len(members) > 1 and bool(points[row] @ total < np.median(members @ total))


def _set_apart(row: int, clusters: Clusters) -> Clusters:
    labels, count = clusters.labels.copy(), clusters.neighbours.shape[1]
    neighbours = np.pad(clusters.neighbours, ((0, 0), (0, 1)))
    labels[row], neighbours[row] = count, np.arange(count + 1) == count
    return Clusters(labels, neighbours)


def discriminant(
    points: np.ndarray, clusters: Clusters, shrinkage: float
) -> tuple[np.ndarray, np.ndarray]:
    """Linear discriminant analysis, with equal priors. Every cluster keeps some points."""
    count, dim = clusters.neighbours.shape[1], points.shape[1]
    members = np.eye(count)[clusters.labels]
    means = members.T @ points / members.sum(axis=0).clip(1)[:, None]
    spread = means[clusters.labels]
    spread -= points
    within = spread.T @ spread * (dim / len(points))
    weights = np.linalg.solve(within + shrinkage * np.eye(dim), means.T)
    biases = -np.einsum("td,dt->t", means, weights) / 2
    if len(np.unique((points @ weights + biases).argmax(axis=1))) < count:
        means = kmeans(points, means).cluster_centers_
        return means.T, -np.square(means).sum(axis=1) / 2
    return weights, biases


def _sharpness(scores: np.ndarray, neighbours: np.ndarray, doubt: float) -> float:
    """The factor at which the softmax of a text's scores best predicts its neighbours' themes."""
    wanted = (1 - doubt) * neighbours + doubt / neighbours.shape[1]

    def loss(factor: float) -> float:
        return -(wanted * log_softmax(factor * scores, axis=1)).sum()

    return minimize_scalar(loss, bounds=(0.5, 200)).x
