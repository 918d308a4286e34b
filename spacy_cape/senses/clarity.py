"""Keeping only the senses that are common enough, and that the topic around a word tells apart."""

from itertools import combinations

import numpy as np

from .._util.vectors import unit_rows
from .light import fit_rule
from .sample import Uses

# A small cluster is mostly one name or one set phrase, unless it lies far from all the others.
_SMALLEST_SHARE, _FEWEST_USES = 0.1, 8
_FAR = 5 / 3  # times the distance 1 - τ
FIRST_CLUSTERS = 16  # More find rarer senses, and the spare ones are merged here.


def clear_senses(uses: Uses, centres: np.ndarray, tau: float, least: float) -> np.ndarray:
    """Merge senses until none is too rare, and each pair's clarity is `least` or more."""
    senses = np.unique((uses.vectors @ centres.T).argmax(axis=1), return_inverse=True)[1]
    while senses.any() and (pair := _too_rare(uses, senses, tau) or _unclear(uses, senses, least)):
        senses = np.unique(np.where(senses == pair[0], pair[1], senses), return_inverse=True)[1]
    return _centres(uses, senses)[np.argsort(-np.bincount(senses), kind="stable")]


def _centres(uses: Uses, senses: np.ndarray) -> np.ndarray:
    return unit_rows(np.eye(senses.max() + 1, dtype=np.float32)[:, senses] @ uses.vectors)


def _too_rare(uses: Uses, senses: np.ndarray, tau: float) -> tuple[int, int] | None:
    """The rarest such sense, and the one nearest to it."""
    sizes, centres = np.bincount(senses), _centres(uses, senses)
    cosines = centres @ centres.T
    np.fill_diagonal(cosines, -np.inf)
    near = 1 - cosines.max(axis=1) <= _FAR * (1 - tau)
    rare = np.flatnonzero((sizes < _FEWEST_USES) | near & (sizes < _SMALLEST_SHARE * len(senses)))
    if not len(rare):
        return None
    rarest = int(rare[sizes[rare].argmin()])
    return rarest, int(cosines[rarest].argmax())


def _unclear(uses: Uses, senses: np.ndarray, least: float) -> tuple[int, int] | None:
    count = senses.max() + 1
    scores = fit_rule(uses.topics, senses, count)[1]
    pairs = {pair: _clarity(scores, senses, *pair) for pair in combinations(range(count), 2)}
    pair = min(pairs, key=pairs.__getitem__)
    return pair if pairs[pair] < least else None


def _clarity(scores: np.ndarray, senses: np.ndarray, first: int, second: int) -> float:
    """How often a use of the first sense leans more to it than a use of the second does."""
    lean = scores[:, first] - scores[:, second]
    return float(np.mean(lean[senses == first, None] > lean[senses == second]))
