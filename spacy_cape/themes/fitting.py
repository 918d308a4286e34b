"""Finding themes: cluster a sample, learn a rule that places any text, and describe each theme."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from .._util.vectors import unit_rows
from ..encoders.joined import Joined
from ..errors import CapeError
from ..text.cleaning import Cleaner
from ..text.vectors import TextVectors
from .clustering import Clusters, cluster
from .describing import described
from .kmeans import converged
from .model import NO_THEME, Discriminant, Likeness, ThemeFit, centred, likeliest, worded
from .results import theme
from .tuning import TUNING, ThemeTuning

_SAMPLE, _KEPT_POINTS = 10_000, 2000
_FEWEST_COPIES = 10


def fit_themes(
    encoders: Sequence[TextVectors],
    texts: Sequence[str],
    count: int | None,
    stop_words: Collection[str],
    seed: int,
    tuning: ThemeTuning = TUNING,
    cleaner: Cleaner | None = None,
) -> ThemeFit:
    """Copies of a text count towards a theme's size and name, and do not move its bounds."""
    cleaner = cleaner or Cleaner()
    copies = Counter(cleaner(texts))
    vectors = Joined.fit(encoders, list(copies), tuning.encoder_share)
    sample, size = sampled(vectors, list(copies), seed)
    if count and count > len(sample):
        raise CapeError(
            f"n_themes is {count}, and only {len(sample)} of the texts differ in their words. "
            "Ask for fewer themes, or leave the number out."
        )
    repeated = [text for text, n in copies.items() if n >= _FEWEST_COPIES and text.strip()]
    common = [text for text in repeated if copies[text] >= tuning.own_theme * len(texts)]
    rule = fit_rule(sample, count, size, seed, tuning, vectors.encode([] if count else common))
    unnamed = (theme("", (), 0, ()),) * len(rule.biases)
    likeness = _likeness(unit_rows(sample), tuning.unlike)
    fit = ThemeFit(cleaner, vectors, rule, (), unnamed, np.zeros(0), likeness, common)
    found = likeliest(fit.probabilities(texts))
    order = np.argsort(
        -np.bincount(found[found != NO_THEME], minlength=len(unnamed)), kind="stable"
    )
    fit = replace(
        fit, rule=rule._replace(weights=rule.weights[:, order], biases=rule.biases[order])
    )
    fit = replace(fit, assignments=likeliest(fit.probabilities(texts)))
    return replace(fit, themes=described(fit, texts, range(len(order)), stop_words, tuning))


def sampled(vectors: Joined, texts: Sequence[str], seed: int) -> tuple[np.ndarray, int]:
    """The vectors of some of these distinct texts, and how many of them have words."""
    shuffled = np.random.default_rng(seed).permutation(worded(texts, vectors.encode(texts)))
    sample = vectors.encode([texts[row] for row in shuffled[:_SAMPLE]])
    # Texts that differ only in case, punctuation or word order are one point.
    first = np.unique(unit_rows(sample).round(3), axis=0, return_index=True)[1]
    return sample[np.sort(first)], len(shuffled)


def fit_rule(
    vectors: np.ndarray,
    count: int | None,
    corpus_size: int,
    seed: int,
    tuning: ThemeTuning,
    common: np.ndarray,
) -> Discriminant:
    """Each of the `common` vectors gets a theme of its own, unless it is typical of another."""
    centre = unit_rows(vectors).mean(axis=0)
    points = centred(vectors, centre)
    with threadpool_limits(1):  # The order of a threaded sum varies, and k-means magnifies that.
        clusters = cluster(points, count, corpus_size, seed, tuning)
        for point in centred(common[common.any(axis=1)], centre):
            clusters = _set_apart(int((points @ point).argmax()), points, clusters)
        weights, biases = _discriminant(points.astype(np.float64), clusters, tuning.shrinkage)
        sharpness = _sharpness(points @ weights + biases, clusters.neighbours, tuning.doubt)
    return Discriminant(centre, sharpness * weights, sharpness * biases)


def _set_apart(row: int, points: np.ndarray, clusters: Clusters) -> Clusters:
    labels, count = clusters.labels.copy(), clusters.neighbours.shape[1]
    members = points[labels == labels[row]]
    total = members.sum(axis=0)
    if len(members) < 2 or points[row] @ total >= np.median(members @ total):
        return clusters
    neighbours = np.pad(clusters.neighbours, ((0, 0), (0, 1)))
    labels[row], neighbours[row] = count, np.arange(count + 1) == count
    return Clusters(labels, neighbours)


def _likeness(points: np.ndarray, unlike: float) -> Likeness:
    kept = Likeness(points[:_KEPT_POINTS].astype(np.float16), 0.0)
    return kept._replace(least=unlike * float(np.median(kept.of(points[-_KEPT_POINTS:]))))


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
        means = converged(points, means)[0]
        return means.T, -np.square(means).sum(axis=1) / 2
    return weights, biases


def _sharpness(scores: np.ndarray, neighbours: np.ndarray, doubt: float) -> float:
    """The factor at which the softmax of a text's scores best predicts its neighbours' themes."""
    wanted = (1 - doubt) * neighbours + doubt / neighbours.shape[1]

    def loss(factor: float) -> float:
        return -(wanted * log_softmax(factor * scores, axis=1)).sum()

    return minimize_scalar(loss, bounds=(0.5, 200)).x
