"""Finding themes: cluster a sample, learn a rule that places any text, and describe each theme."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from .._util.vectors import unit_rows
from ..errors import CapeError
from ..text.keywords import distinct_names, keywords
from ..text.vectors import TextVectors
from .clustering import Clusters, cluster
from .model import NO_THEME, Fit, Rule, centred, likeliest, worded
from .results import Theme

_SAMPLE = 10_000
_KEYWORDS, _EXAMPLES = 10, 3
_SHRINKAGE = 1.0  # added to the variance within themes, in units of an average dimension's
_DOUBT = 0.01  # spread over all themes, so that no confidence is certainty


def fit_themes(
    model: TextVectors,
    texts: Sequence[str],
    count: int | None,
    stop_words: Collection[str],
    seed: int,
) -> Fit:
    """Copies of a text count towards a theme's size, and towards nothing else."""
    rows: dict[str, int] = {}
    copies = np.array([rows.setdefault(text, len(rows)) for text in texts], dtype=np.intp)
    distinct, vectors = list(rows), model.encode(list(rows))
    shuffled = np.random.default_rng(seed).permutation(worded(distinct, vectors))
    with threadpool_limits(1):  # The order of a threaded sum varies, and k-means magnifies that.
        rule = _fit_rule(vectors[shuffled[:_SAMPLE]], count, len(shuffled), seed)
    found = likeliest(rule.apply(model, distinct))[copies]
    sizes = np.bincount(found[found != NO_THEME], minlength=len(rule.biases))
    order = np.argsort(-sizes, kind="stable")
    rule = rule._replace(weights=rule.weights[:, order], biases=rule.biases[order])
    own = likeliest(rule.apply(model, distinct))
    members = [shuffled[own[shuffled] == theme] for theme in range(len(order))]
    words = keywords([[distinct[row] for row in rows] for rows in members], stop_words, _KEYWORDS)
    typical = (rows[_most_typical(centred(vectors[rows], rule.centre))] for rows in members)
    themes = tuple(
        Theme(name, tuple(keys), int(size), tuple(distinct[row] for row in examples))
        for name, keys, size, examples in zip(
            distinct_names(words, "theme"), words, sizes[order], typical, strict=True
        )
    )
    return Fit(model, rule, themes, own[copies])


def _fit_rule(vectors: np.ndarray, count: int | None, corpus_size: int, seed: int) -> Rule:
    # Texts that differ only in case, punctuation or word order are one point.
    first = np.unique(unit_rows(vectors).round(3), axis=0, return_index=True)[1]
    vectors = vectors[np.sort(first)]
    if count and count > len(vectors):
        raise CapeError(
            f"n_themes is {count}, and only {len(vectors)} of the texts differ in their words. "
            "Ask for fewer themes, or leave the number out."
        )
    centre = unit_rows(vectors).mean(axis=0)
    points = centred(vectors, centre)
    clusters = cluster(points, count, corpus_size, seed)
    weights, biases = _discriminant(points.astype(np.float64), clusters)
    sharpness = _sharpness(points @ weights + biases, clusters.neighbours)
    return Rule(centre, sharpness * weights, sharpness * biases)


def _discriminant(points: np.ndarray, clusters: Clusters) -> tuple[np.ndarray, np.ndarray]:
    """Linear discriminant analysis, with equal priors. Every cluster keeps some points."""
    count, dim = clusters.neighbours.shape[1], points.shape[1]
    members = np.eye(count)[clusters.labels]
    means = members.T @ points / members.sum(axis=0).clip(1)[:, None]
    spread = points - means[clusters.labels]
    weights = np.linalg.solve(
        dim * spread.T @ spread / len(points) + _SHRINKAGE * np.eye(dim), means.T
    )
    biases = -np.einsum("td,dt->t", means, weights) / 2
    if len(np.unique((points @ weights + biases).argmax(axis=1))) < count:
        means = KMeans(count, init=means, tol=0).fit(points).cluster_centers_
        return means.T, -np.square(means).sum(axis=1) / 2
    return weights, biases


def _sharpness(scores: np.ndarray, neighbours: np.ndarray) -> float:
    """The factor at which the softmax of a text's scores best predicts its neighbours' themes."""
    wanted = (1 - _DOUBT) * neighbours + _DOUBT / neighbours.shape[1]

    def loss(factor: float) -> float:
        return -(wanted * log_softmax(factor * scores, axis=1)).sum()

    return minimize_scalar(loss, bounds=(0.5, 200)).x


def _most_typical(points: np.ndarray) -> np.ndarray:
    return np.argsort(-points @ points.sum(axis=0), kind="stable")[:_EXAMPLES]
