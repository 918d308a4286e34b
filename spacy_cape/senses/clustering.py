"""From the vectors of one word's occurrences to its senses."""

from collections.abc import Iterable

import numpy as np
from sklearn.cluster import KMeans

from .._util.vectors import mean_cosine, unit_rows
from ..text.words import MAX_SENSES

_FIRST_CLUSTERS = 8
_FEWEST_IN_A_SENSE = 5
_RESTARTS = 2
_SHARE_OF_SPREAD = 0.4


def calibrated_tau(words: Iterable[np.ndarray]) -> float:
    """Senses differ by a fixed share of how far this encoder spreads a usual word's occurrences."""
    alike = [mean_cosine(vectors.sum(axis=0), len(vectors)) for vectors in words]
    return float(1 - _SHARE_OF_SPREAD * (1 - np.median(alike)))


def grown_senses(vectors: np.ndarray, tau: float, seed: int) -> np.ndarray:
    """The slides' rule: the centres for the last k at which every pair has a cosine below τ."""
    centres = unit_rows(vectors.sum(axis=0, keepdims=True))
    for k in range(2, min(MAX_SENSES, _distinct(vectors)) + 1):
        candidates = unit_rows(_k_means(vectors, k, seed)[0])
        if (candidates @ candidates.T)[np.triu_indices(len(candidates), 1)].max(initial=-1) >= tau:
            break
        centres = candidates
    return centres


def merged_senses(
    vectors: np.ndarray, tau: float, seed: int, first: int = _FIRST_CLUSTERS
) -> np.ndarray:
    """Start with too many clusters, and merge until every pair has a cosine below τ.

    Growing k from 2 halves a common sense before it finds a rare one, and then stops.
    """
    k = min(first, len(vectors) // _FEWEST_IN_A_SENSE, _distinct(vectors))
    if k < 2:
        return unit_rows(vectors.sum(axis=0, keepdims=True))
    sums, sizes = _k_means(vectors, k, seed)
    while len(sums) > 1:
        # A few occurrences make a noisy centre. These lengths leave that noise out.
        lengths = sizes * np.sqrt(np.maximum(mean_cosine(sums, sizes), 1e-3))
        cosines = sums @ sums.T / np.outer(lengths, lengths)
        np.fill_diagonal(cosines, -np.inf)
        if cosines.max() >= tau or len(sums) > MAX_SENSES:
            gone = int(cosines.max(axis=1).argmax())
        elif sizes.min() < _FEWEST_IN_A_SENSE:
            gone = int(sizes.argmin())
        else:
            break
        nearest = cosines[gone].argmax()
        sums[nearest] += sums[gone]
        sizes[nearest] += sizes[gone]
        sums, sizes = np.delete(sums, gone, axis=0), np.delete(sizes, gone)
    return unit_rows(sums[np.argsort(-sizes, kind="stable")])


METHODS = {"merge": merged_senses, "grow": grown_senses}


def _k_means(vectors: np.ndarray, k: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The sum and the size of each cluster, the largest first."""
    labels = KMeans(k, n_init=_RESTARTS, random_state=seed).fit_predict(vectors)
    members = np.unique(labels)[:, None] == labels
    members = members[np.argsort(-members.sum(axis=1), kind="stable")]
    return members.astype(np.float32) @ vectors, members.sum(axis=1)


def _distinct(vectors: np.ndarray) -> int:
    return len(np.unique((vectors @ vectors[0]).round(3)))
