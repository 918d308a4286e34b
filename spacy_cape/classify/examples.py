"""What a classifier keeps of its labelled texts: the nearest to a text, and whether any is near."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .._util.arrays import check_below
from ..corpus.analysed import Analysed
from .ngrams import Hashing, Ngrams, Sparse, find_ngrams, fit_ngrams, side_by_side
from .results import LabelledText

KINDS = ("words", "characters")
_MOST_NGRAMS = 200_000


@dataclass(frozen=True, eq=False)
class Examples:
    """They are also the first landmarks of each view, in this order.

    Their n-grams are pooled by class, since one text's own would all but spell it out.
    """

    labelled: Sequence[LabelledText]
    hashing: Hashing
    ngrams: Sequence[Ngrams]
    pools: Sparse  # rows of unit length
    owners: np.ndarray  # each example's pool

    def __post_init__(self) -> None:
        check_below("pools", self.owners, self.pools.shape[0])
        self.pools.check_format()
        if len(self.owners) != len(self) or not np.isfinite(self.pools.data).all():
            raise ValueError("its examples do not fit their n-grams")

    def __len__(self) -> int:
        return len(self.labelled)

    def cosines(self, corpus: Analysed) -> np.ndarray:
        """With each one's pool, by TF-IDF. What no example has counts towards a text's length."""
        found = find_ngrams(corpus.openings, KINDS, self.hashing)
        own = side_by_side(self.ngrams, found, unknown_count=True)
        return (own @ self.pools.T).toarray()[:, self.owners]


def example_ngrams(
    corpus: Analysed, is_public: Callable[[str], bool]
) -> tuple[Sequence[Ngrams], Sparse]:
    return fit_ngrams(corpus.openings, dict.fromkeys(KINDS, 1), _MOST_NGRAMS, is_public, fewest=1)


def pooled(rows: Sparse, owners: np.ndarray, counted: np.ndarray | bool = True) -> Sparse:
    """The root of each pool's sum, which keeps its rarer n-grams in view."""
    members = counted * np.ones(len(owners), np.float32), (owners, np.arange(len(owners)))
    sums = Sparse(members) @ rows
    return Sparse(sums.multiply(1 / sums.sum(axis=1).clip(1e-9))).sqrt().astype(np.float32)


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
