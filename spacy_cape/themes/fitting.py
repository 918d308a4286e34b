"""Finding themes: cluster a sample, learn a rule that places any text, and describe each theme."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from .._util.vectors import unit_rows
from ..encoders.remembered import Remembered
from ..errors import CapeError
from ..text.keywords import distinct_names, keywords
from ..text.vectors import TextVectors
from ..text.words import has_words
from .clustering import Clusters, cluster
from .model import NO_THEME, Discriminant, ThemeFit, centred, joined, likeliest, worded
from .results import Theme
from .tuning import TUNING, ThemeTuning

_SAMPLE = 10_000
_KEYWORDS, _EXAMPLES = 10, 3


def fit_themes(
    encoders: Sequence[TextVectors],
    texts: Sequence[str],
    count: int | None,
    stop_words: Collection[str],
    seed: int,
    tuning: ThemeTuning = TUNING,
) -> ThemeFit:
    """Copies of a text count towards a theme's size, and towards nothing else."""
    rows: dict[str, int] = {}
    copies = np.array([rows.setdefault(text, len(rows)) for text in texts], dtype=np.intp)
    distinct = list(rows)
    encoders = [Remembered.of(encoder, distinct) for encoder in encoders]
    scales = _scales(encoders, distinct[:: len(distinct) // _SAMPLE + 1], tuning.encoder_share)
    encode = partial(joined, encoders, scales)
    shuffled = np.random.default_rng(seed).permutation(worded(distinct, encode(distinct)))
    sample = encode([distinct[row] for row in shuffled[:_SAMPLE]])
    with threadpool_limits(1):  # The order of a threaded sum varies, and k-means magnifies that.
        rule = _fit_rule(sample, count, len(shuffled), seed, tuning)
    found = likeliest(rule.apply(encode, distinct))[copies]
    sizes = np.bincount(found[found != NO_THEME], minlength=len(rule.biases))
    order = np.argsort(-sizes, kind="stable")
    rule = rule._replace(weights=rule.weights[:, order], biases=rule.biases[order])
    own = likeliest(rule.apply(encode, distinct))
    members = [shuffled[own[shuffled] == theme] for theme in range(len(order))]
    groups = [[distinct[row] for row in rows] for rows in members]
    words = keywords(groups, stop_words, _KEYWORDS)
    typical = (_most_typical(group, centred(encode(group), rule.centre)) for group in groups)
    themes = tuple(
        Theme(name, tuple(keys), int(size), examples)
        for name, keys, size, examples in zip(
            distinct_names(words, "theme"), words, sizes[order], typical, strict=True
        )
    )
    return ThemeFit(encoders, scales, rule, themes, own[copies])


def _scales(encoders: Sequence[TextVectors], texts: Sequence[str], share: float) -> list[float]:
    """What gives each its share of the variance, since some encoders use only a narrow cone."""
    if len(encoders) == 1:
        return [1.0]
    worded_texts = list(filter(has_words, texts))
    variances = [unit_rows(e.encode(worded_texts)).var(axis=0).sum() for e in encoders]
    return np.sqrt(np.divide([1 - share, share], np.maximum(variances, 1e-6))).tolist()


def _fit_rule(
    vectors: np.ndarray, count: int | None, corpus_size: int, seed: int, tuning: ThemeTuning
) -> Discriminant:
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
    clusters = cluster(points, count, corpus_size, seed, tuning)
    weights, biases = _discriminant(points.astype(np.float64), clusters, tuning.shrinkage)
    sharpness = _sharpness(points @ weights + biases, clusters.neighbours, tuning.doubt)
    return Discriminant(centre, sharpness * weights, sharpness * biases)


def _discriminant(
    points: np.ndarray, clusters: Clusters, shrinkage: float
) -> tuple[np.ndarray, np.ndarray]:
    """Linear discriminant analysis, with equal priors. Every cluster keeps some points."""
    count, dim = clusters.neighbours.shape[1], points.shape[1]
    members = np.eye(count)[clusters.labels]
    means = members.T @ points / members.sum(axis=0).clip(1)[:, None]
    spread = points - means[clusters.labels]
    weights = np.linalg.solve(
        dim * spread.T @ spread / len(points) + shrinkage * np.eye(dim), means.T
    )
    biases = -np.einsum("td,dt->t", means, weights) / 2
    if len(np.unique((points @ weights + biases).argmax(axis=1))) < count:
        means = KMeans(count, init=means, tol=0).fit(points).cluster_centers_
        return means.T, -np.square(means).sum(axis=1) / 2
    return weights, biases


def _sharpness(scores: np.ndarray, neighbours: np.ndarray, doubt: float) -> float:
    """The factor at which the softmax of a text's scores best predicts its neighbours' themes."""
    wanted = (1 - doubt) * neighbours + doubt / neighbours.shape[1]

    def loss(factor: float) -> float:
        return -(wanted * log_softmax(factor * scores, axis=1)).sum()

    return minimize_scalar(loss, bounds=(0.5, 200)).x


def _most_typical(texts: Sequence[str], points: np.ndarray) -> tuple[str, ...]:
    order = np.argsort(-points @ points.sum(axis=0), kind="stable")
    return tuple(texts[row] for row in order[:_EXAMPLES])
