"""Whether a hit is any good, on a scale that holds for every query."""

from collections.abc import Sequence

import numpy as np

from .postings import AllPostings, Matched
from .query import Query


def matches(
    rows: np.ndarray,
    cosines: np.ndarray,
    query: Query,
    matched: Matched,
    postings: AllPostings,
    weights: Sequence[float],
) -> np.ndarray:
    """`cosines` are the query's with these passages."""
    held, known, total = np.zeros(len(rows)), 0.0, 1e-9
    for weight, found in query.words:
        rarity = weight * min(matched.rarities[lists] for lists in found)
        held += rarity * (postings.have(found[0], rows) | postings.have(found[1], rows))
        known += rarity * any(map(postings.is_used, found))
        total += rarity
    # A long query is seldom all in one passage, so it is forgiven more.
    length = np.log1p(sum(word.weight == 1 for word in query.words))
    signs = np.broadcast_arrays(held / total, cosines, known / total, length, 1)
    return 1 / (1 + np.exp(-np.dot(weights, signs)))
