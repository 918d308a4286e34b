"""Estimating the classes' shares of some texts, by prediction-powered inference.

The mean probability is steady and may be biased. Held-out labels measure that bias, as far as they
are a random sample (Angelopoulos et al. 2023).
"""

from typing import NamedTuple

import numpy as np

from .results import Share

DEVIATIONS = 1.645  # for a 90% interval
_LEAST_SLOPE = 0.3
_AS_GOOD_AS_SURE = 0.7  # No sample can be proved random, and the rival is labels that nearly are.
_UNCHECKED_ERROR = 0.35  # times the deviation of one text's class, where no labels can check


class Tally(NamedTuple):
    """All that is needed of some texts' probabilities, so that a stream can be counted."""

    texts: int = 0
    sums: np.ndarray = np.zeros(1)
    squares: np.ndarray = np.zeros(1)

    @classmethod
    def of(cls, probabilities: np.ndarray) -> "Tally":
        return cls(
            len(probabilities), probabilities.sum(axis=0), np.square(probabilities).sum(axis=0)
        )

    def plus(self, row: np.ndarray) -> "Tally":
        return Tally(self.texts + 1, self.sums + row, self.squares + row**2)


class ShareEstimator(NamedTuple):
    """Each member has an entry for each class."""

    usual: np.ndarray  # the mean probability on the texts that it was fitted on
    bias: np.ndarray  # of that
    error: np.ndarray  # the standard error that is left
    slope: np.ndarray  # how much of a change in the true share shows in the mean probability

    @classmethod
    def fit(
        cls, usual: np.ndarray, held_out: np.ndarray, truth: np.ndarray, randomness: float
    ) -> "ShareEstimator":
        """`held_out` has probabilities for labelled texts, and `truth` their ones and zeros."""
        spread = np.maximum(usual * (1 - usual), 1e-4)
        unchecked, count = _UNCHECKED_ERROR**2 * spread, len(truth)
        if not count:
            return cls(usual, np.zeros_like(usual), np.sqrt(unchecked), np.ones_like(usual))
        misses = truth - held_out
        # Fits without a fold err otherwise than the last one does, the more so the weaker they are.
        skill = (held_out * truth).sum() / truth.sum().clip(1)
        bias = truth.mean(axis=0) - usual + skill * (usual - held_out.mean(axis=0))
        noise = (np.square(misses).sum(axis=0) + 1) / count**2
        # Much of what so few labels show is noise, so the bias is shrunk by how much that is.
        signal = max((np.square(bias) - noise).sum() / spread.sum(), 1 / count) * spread
        randomness = min(randomness / _AS_GOOD_AS_SURE, 1)
        trust = randomness * signal / (signal + noise)
        variance = randomness * noise + (1 - randomness) * np.maximum(unchecked, noise)
        inside = (held_out * truth).sum(axis=0) + 1, truth.sum(axis=0) + 1
        outside = (held_out * (1 - truth)).sum(axis=0) / (1 - truth).sum(axis=0).clip(1)
        slope = (inside[0] / inside[1] - outside).clip(_LEAST_SLOPE, 1)
        return cls(usual, -trust * bias, np.sqrt(variance), slope)

    def shares(self, tally: Tally, exclusive: bool) -> list[Share]:
        count, mean, square = tally.texts, tally.sums / tally.texts, tally.squares / tally.texts
        # A change beyond chance is larger than it looks, since doubtful texts lean to the usual.
        chance = 2 * np.sqrt(self.usual * (1 - self.usual) * self.slope / count)
        change = np.sign(mean - self.usual) * (np.abs(mean - self.usual) - chance).clip(0)
        hidden = change * (1 / self.slope - 1)
        estimate = (mean - self.bias + hidden).clip(0, 1)
        if exclusive:
            estimate /= estimate.sum()
        own = (mean - square).clip(0) / count
        reach = DEVIATIONS * np.sqrt(self.error**2 + own + (hidden / 2) ** 2)
        ends = (estimate - reach).clip(0), (estimate + reach).clip(max=1)
        return list(map(Share, estimate.tolist(), *(end.tolist() for end in ends)))
