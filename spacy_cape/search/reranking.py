"""Putting a query's first hits in the order of a model that reads each beside the query."""

from dataclasses import replace
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..errors import CapeError
from .results import Hit

DEPTH = 30  # hits, at least, that are read


class Reranker(Protocol):
    def predict(self, pairs: list[tuple[str, str]], /) -> ArrayLike:
        """A score for each query and passage. Higher is better."""


def reranked(query: str, hits: list[Hit], reranker: Reranker, tier: float) -> list[Hit]:
    """Phrases, identifiers and unwanted words keep their places, which are a `tier` apart."""
    if not hits:
        return []
    given = reranker.predict([(query, hit.text) for hit in hits])
    scores = np.asarray(given.tolist() if hasattr(given, "tolist") else given, float)
    if scores.size != len(hits) or not np.isfinite(scores).all():
        raise CapeError(
            f"The reranker gave {given!r:.60} for {len(hits)} pairs. Its predict must give one "
            "finite number for each."
        )
    tiers = np.ceil(np.array([hit.score for hit in hits]) / tier - 0.5)
    scores = scores.ravel() + (tiers - tiers.min()) * (np.ptp(scores) + 1)
    return [replace(hits[at], score=scores.item(at)) for at in np.argsort(-scores, kind="stable")]
