"""Bayesian online change-point detection (Adams and MacKay 2007), one sentence at a time."""

import numpy as np


class OnlineBocd:
    """Tracks where the current run began. Only the `most_runs` likeliest starts are kept."""

    def __init__(self, dim: int, hazard: float, weight: float = 1, most_runs: int = 64) -> None:
        self.hazard, self.weight, self.most_runs = hazard, weight, most_runs
        self.seen = 0
        self.starts = np.zeros(0, dtype=np.int64)
        self._log_q = np.zeros(0)
        self._precisions, self._weighted_sums = np.zeros((0, dim)), np.zeros((0, dim))

    @property
    def probabilities(self) -> np.ndarray:
        """Of each of `starts`, given the sentences so far."""
        return np.exp(self._log_q)

    def observe(self, x: np.ndarray, s: np.ndarray, s0: float, evidence: float = 0) -> None:
        """Take a sentence's mean and variance, and any other log odds that it opens a run."""
        empty = np.zeros((1, len(x)))
        starts = np.append(self.starts, self.seen)
        precisions = np.vstack([self._precisions, empty])
        weighted_sums = np.vstack([self._weighted_sums, empty])
        spread = 1 / (1 / s0 + precisions)
        variance = spread + s
        error = x - spread * weighted_sums
        log_q = np.append(self._log_q + np.log1p(-self.hazard), np.log(self.hazard) + evidence)
        log_q -= 0.5 * self.weight * (np.log(variance) + error**2 / variance).sum(axis=1)
        kept = np.sort(np.argsort(-log_q)[: self.most_runs])
        self.starts, self._log_q = starts[kept], log_q[kept] - np.logaddexp.reduce(log_q[kept])
        self._precisions = precisions[kept] + 1 / s
        self._weighted_sums = weighted_sums[kept] + x / s
        self.seen += 1
