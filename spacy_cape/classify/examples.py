"""The labelled texts that a classifier keeps: the nearest to a text, and whether any is near."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .ngrams import Hashing, Ngrams, Sparse, find_ngrams, side_by_side
from .results import LabelledText

KEPT_CHARS = 1000
_KINDS = ("words", "characters")
_MOST_NGRAMS = 200_000


@dataclass(frozen=True, eq=False)
class Examples:
    """They are also the first landmarks of each view, in this order."""

    labelled: Sequence[LabelledText]
    hashing: Hashing

    def __len__(self) -> int:
        return len(self.labelled)

    def cosines(self, texts: Sequence[str]) -> np.ndarray:
        """By TF-IDF, in which what no example has still counts towards a text's length."""
        ngrams, own = self._ngrams
        found = find_ngrams([text[:KEPT_CHARS] for text in texts], _KINDS, self.hashing)
        return (side_by_side(ngrams, found, unknown_count=True) @ own.T).toarray()

    @cached_property
    def _ngrams(self) -> tuple[list[Ngrams], Sparse]:
        found = find_ngrams([example.text for example in self.labelled], _KINDS, self.hashing)
        ngrams = [Ngrams.fit(kind, bags, 1, _MOST_NGRAMS, 1) for kind, bags in found.items()]
        return ngrams, side_by_side(ngrams, found)


class Scope(NamedTuple):
    """How far a text's signs of belonging fall below those of held-out examples.

    The signs are the confidence, and the cosine of the nearest example by each kind of vector.
    """

    weights: np.ndarray
    bias: float

    @classmethod
    def fit(cls, signs: np.ndarray, usual: np.ndarray, margin: float) -> "Scope":
        """`usual` has made-up signs, which count while the real ones are few."""
        rows = np.vstack([signs, usual])
        weights = 1 / rows.std(axis=0).clip(0.1)
        sums = rows @ weights
        slope = 2 / max(sums.std(), 0.5)
        return cls(slope * weights, float(2 * margin - slope * sums.mean()))

    def probabilities(self, signs: np.ndarray) -> np.ndarray:
        return expit(signs @ self.weights + self.bias)
