"""Keeping only the senses that are common enough, and that the topic around a word tells apart."""

from itertools import combinations

import numpy as np

from .._util.vectors import unit_rows
from .light import fit_rule
from .sample import Uses

_SMALLEST_SHARE, _FEWEST_USES = 0.1, 8  # Smaller clusters are mostly one name or one set phrase.


def clear_senses(uses: Uses, centres: np.ndarray, least: float) -> np.ndarray:
    """Merge senses until none is rare, and each pair's clarity is `least` or more."""
    senses = np.unique((uses.vectors @ centres.T).argmax(axis=1), return_inverse=True)[1]
    while senses.any() and (pair := _rarest(uses, senses) or _least_clear(uses, senses, least)):
        senses = np.unique(np.where(senses == pair[0], pair[1], senses), return_inverse=True)[1]
    return _centres(uses, senses)[np.argsort(-np.bincount(senses), kind="stable")]


def _centres(uses: Uses, senses: np.ndarray) -> np.ndarray:
    return unit_rows(np.eye(senses.max() + 1, dtype=np.float32)[:, senses] @ uses.vectors)


def _rarest(uses: Uses, senses: np.ndarray) -> tuple[int, int] | None:
    """A sense that is too rare, and the one nearest to it."""
    sizes, centres = np.bincount(senses), _centres(uses, senses)
    rarest = int(sizes.argmin())
    if sizes[rarest] >= max(_SMALLEST_SHARE * len(senses), _FEWEST_USES):
        return None
    cosines = np.where(np.arange(len(sizes)) == rarest, -np.inf, centres @ centres[rarest])
    return rarest, int(cosines.argmax())


def _least_clear(uses: Uses, senses: np.ndarray, least: float) -> tuple[int, int] | None:
    count = senses.max() + 1
    scores = fit_rule(uses.topics, senses, count)[1]
    pairs = {pair: _clarity(scores, senses, *pair) for pair in combinations(range(count), 2)}
    pair = min(pairs, key=pairs.__getitem__)
    return pair if pairs[pair] < least else None


def _clarity(scores: np.ndarray, senses: np.ndarray, first: int, second: int) -> float:
    """How often a use of the first sense leans more to it than a use of the second does."""
    lean = scores[:, first] - scores[:, second]
    return float(np.mean(lean[senses == first, None] > lean[senses == second]))
