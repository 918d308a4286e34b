"""The table while it is trained, which is pooled and updated sparsely."""

from dataclasses import dataclass

import numpy as np

from ..._kernels import training
from ..._util.workers import ALONE, Crew
from ...text.vocabulary import Bags

TINY = 1e-20


@dataclass(frozen=True, eq=False)
class Weights:
    rows: np.ndarray  # each word's mean and then its variances, side by side for the cache
    history: np.ndarray  # AdaGrad's sums of squares: one for the mean, one for the variances
    dim: int

    @classmethod
    def of(
        cls, means: np.ndarray, variances: np.ndarray | float, variance_width: int, damping: float
    ) -> "Weights":
        weights = cls.zeros(len(means), means.shape[1], variance_width, damping)
        weights.means[:], weights.variances[:] = means, variances
        return weights

    @classmethod
    def zeros(cls, words: int, dim: int, variance_width: int, damping: float) -> "Weights":
        rows = np.zeros((words, dim + variance_width), dtype=np.float32)
        return cls(rows, np.full((words, 2), [damping, TINY], dtype=np.float32), dim)

    @property
    def means(self) -> np.ndarray:
        return self.rows[:, : self.dim]

    @property
    def variances(self) -> np.ndarray:
        return self.rows[:, self.dim :]

    def pool(self, bags: Bags, crew: Crew = ALONE) -> np.ndarray:
        """Each sentence's x = Σθ / n and S = Σσ² / n², side by side. No words gives 0 and 1."""
        pooled = np.empty((len(bags.offsets) - 1, self.rows.shape[1]), np.float32)

        def fill(member: int) -> None:
            own = crew.part(member, len(pooled))
            training.pool(self.rows, self.dim, bags.ids, bags.offsets[own.start :], pooled[own])

        crew.each(fill)
        return pooled

    def update(
        self,
        bags: Bags,
        gradient: np.ndarray,
        rate: float,
        variance_rate: float,
        crew: Crew = ALONE,
    ) -> None:
        """One AdaGrad step on the rows of these words. It uses up the gradient at `pool`'s output.

        Each row is stepped by one thread, so their number changes nothing.
        """
        training.through_means(gradient, self.dim, bags.offsets)
        step = self.rows, self.history, self.dim, *bags, gradient, rate, variance_rate
        crew.each(lambda member: training.update(*step, member, crew.size))


def rare_rows(words: int) -> slice:
    """The last tenth."""
    return slice(-max(words // 10, 1), None)


def entry_size(means: np.ndarray) -> float:
    return float(np.sqrt(np.square(means).mean()))


def rare_entry_size(means: np.ndarray) -> float:
    return entry_size(means[rare_rows(len(means))])
