"""Keeping only the senses that a word's context tells apart."""

from itertools import combinations

import numpy as np

from .._util.vectors import unit_rows
from .light import fit_rule
from .sample import Uses


def clear_senses(uses: Uses, centres: np.ndarray, least: float) -> np.ndarray:
    """Merge the least distinct pair of senses until each pair's clarity is `least` or more."""
    senses = (uses.vectors @ centres.T).argmax(axis=1)
    while True:
        senses = np.unique(senses, return_inverse=True)[1]
        count = senses.max() + 1
        if count == 1:
            break
        scores = fit_rule(uses.contexts, senses, count)[1]
        pairs = {pair: _clarity(scores, senses, *pair) for pair in combinations(range(count), 2)}
        kept, gone = min(pairs, key=pairs.__getitem__)
        if pairs[kept, gone] >= least:
            break
        senses[senses == gone] = kept
    commonest_first = np.argsort(-np.bincount(senses), kind="stable")
    return unit_rows(np.array([uses.vectors[senses == k].sum(axis=0) for k in commonest_first]))


def _clarity(scores: np.ndarray, senses: np.ndarray, first: int, second: int) -> float:
    """How often a use of the first sense leans more to it than a use of the second does."""
    lean = scores[:, first] - scores[:, second]
    return float(np.mean(lean[senses == first, None] > lean[senses == second]))
