"""Finding themes: cluster a sample, learn a rule that places any text, and describe each theme."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from .._util.progress import counted
from .._util.vectors import unit_rows
from ..corpus.analysed import Analysed
from ..corpus.cleaning import Cleaner
from ..corpus.languages import CorpusLanguages
from ..corpus.sealing import digest
from ..encoders.joined import Joined
from ..errors import CapeError, LanguageWarning, warn
from ..text.vectors import TextVectors
from .clustering import Clusters, cluster, kmeans
from .describing import described
from .model import NO_THEME, Discriminant, Likeness, ThemeFit, centred, likeliest
from .results import Theme
from .tuning import TUNING, ThemeTuning

_SAMPLE, _KEPT_POINTS = 10_000, 2000
_FEWEST_COPIES = 10


def fit_themes(
    encoders: Sequence[TextVectors],
    texts: Sequence[str],
    corpus: Analysed,
    cleaner: Cleaner,
    count: int | None,
    stop_words: Collection[str],
    seed: int,
    tuning: ThemeTuning = TUNING,
) -> ThemeFit:
    """The `cleaner` made the corpus of the texts.

    Copies of a text count towards a theme's size and name, and do not move its bounds.
    """
    languages = CorpusLanguages.of(corpus, encoders[0])
    # A second encoder may know them, and a corpus that is mostly in them has only its own words.
    sets_apart = len(encoders) == 1 and bool(languages.lacking.mean() < 0.5)
    if (apart := languages.lacking & sets_apart).any():
        named = (f"{code} ({count:,})" for code, count in languages.counted(apart))
        warn(
            f"{counted(apart.sum(), 'texts')} in a language that the model lacks got no theme: "
            f"{', '.join(named)}. To learn one, use: train CORPUS OUT --from multilingual",
            LanguageWarning,
        )
    distinct, copies = corpus.take(np.flatnonzero(~apart)).distinct()
    vectors = Joined.fit(encoders, distinct, tuning.encoder_share)
    sample, size = sampled(vectors, distinct, seed)
    if count and count > len(sample):
        raise CapeError(
            f"n_themes is {count}, and only {len(sample)} of the texts differ in their words. "
            "Ask for fewer themes, or leave the number out."
        )
    often = copies >= max(_FEWEST_COPIES, tuning.own_theme * len(corpus))
    common = distinct.take(np.flatnonzero(often & distinct.has_words))
    rule = fit_rule(sample, count, size, seed, tuning, vectors.of(common[:0] if count else common))
    unnamed = (Theme(""),) * len(rule.biases)
    likeness = _likeness(unit_rows(sample), tuning.unlike)
    digests = [digest([text]) for text in common]
    fit = ThemeFit(cleaner, vectors, rule, (), unnamed, np.zeros(0), likeness, digests)
    fit = replace(fit, sets_apart=sets_apart)

    found = likeliest(fit.probabilities(corpus))
    sizes = np.bincount(found[found != NO_THEME], minlength=len(unnamed))
    order = np.argsort(-sizes, kind="stable")
    rule = rule._replace(weights=rule.weights[:, order], biases=rule.biases[order])
    numbers = np.append(np.argsort(order), NO_THEME).astype(np.int32)
    fit = replace(fit, rule=rule, assignments=numbers[found])
    themes, private = described(fit, texts, corpus, range(len(order)), stop_words, tuning)
    return replace(fit, themes=themes, private=private)


def sampled(vectors: Joined, distinct: Analysed, seed: int) -> tuple[np.ndarray, int]:
    """The vectors of some of the texts, and how many of them have words."""
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(distinct.has_words))
    sample = vectors.of(distinct.take(shuffled[:_SAMPLE]))
    # Texts that differ only in case, punctuation or word order are one point.
    rounded = np.rint(1000 * unit_rows(sample)).astype(np.int16)
    firsts = {point.tobytes(): row for row, point in reversed(list(enumerate(rounded)))}
    return sample[sorted(firsts.values())], len(shuffled)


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
        means = kmeans(points, count, init=means).cluster_centers_
        return means.T, -np.square(means).sum(axis=1) / 2
    return weights, biases


def _sharpness(scores: np.ndarray, neighbours: np.ndarray, doubt: float) -> float:
    """The factor at which the softmax of a text's scores best predicts its neighbours' themes."""
    wanted = (1 - doubt) * neighbours + doubt / neighbours.shape[1]

    def loss(factor: float) -> float:
        return -(wanted * log_softmax(factor * scores, axis=1)).sum()

    return minimize_scalar(loss, bounds=(0.5, 200)).x
