"""Each boundary's probability over all segmentations, and the best cuts within limits.

Vectors and their weights are float32, and other numbers float64.
"""

from typing import Protocol

import numpy as np

UNDERSIZED: float  # The cost of a run under the minimum, so that only the maximum can force one.

class _Sums(Protocol):
    @property
    def pulls(self) -> np.ndarray: ...
    @property
    def precisions(self) -> np.ndarray: ...
    @property
    def words(self) -> np.ndarray: ...

def accumulate(x: np.ndarray, weights: np.ndarray) -> None:
    """Replace each row by the weighted sum of the rows so far, which is kept in float64."""

def likeliest_of_each_cell(lengths: np.ndarray, layout: np.ndarray, cell_size: int) -> np.ndarray:
    """Of the units that start in a cell, the one that the layout favours, or else the last."""

def boundary_probabilities(
    evidence: _Sums, odds: np.ndarray, sharpness: float, shortness: float, unity: float
) -> np.ndarray:
    """Forward-backward: the probability that a segment starts at each unit.

    `odds` are each boundary's prior log odds, and a run of n words costs `shortness` / n.
    Leaving the text whole earns `unity`.
    """

def gathered(
    probabilities: np.ndarray, order: np.ndarray, words: np.ndarray, reach: float
) -> np.ndarray:
    """Each unit in turn takes the probability of its neighbours, until it holds a whole boundary.

    So a boundary that is sure to lie near here counts once and in full, though its place is unsure.
    """

def best_path(
    gains: np.ndarray, shift: float, sizes: np.ndarray, least: float, most: float
) -> np.ndarray:
    """The first unit of each segment, where a cut earns its gain plus `shift`.

    `sizes` are prefix sums. A unit over the maximum stands alone.
    """

class OpenRuns:
    """Bayesian online change-point detection, over the likeliest starts of the current run."""

    def __init__(self, dim: int, noise: float) -> None: ...
    def observe(
        self,
        direction: np.ndarray,
        words: float,
        precision: float,
        log_odds: float,
        sharpness: float,
    ) -> tuple[int, float]:
        """Take a sentence. Give the likeliest start, and its probability give or take a sentence.

        `log_odds` are those of a change here, for each word of a usual sentence.
        """
