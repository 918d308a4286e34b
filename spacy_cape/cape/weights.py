"""The table while it is trained, with the kernels that pool it and update it sparsely."""

from dataclasses import dataclass

import numpy as np

from .._util.kernels import kernel, prefetch_row
from ..text.vocabulary import Bags

LARGEST_VARIANCE_STEP = 0.5
VARIANCE_RANGE = (1e-4, 1e6)
TINY = 1e-20
_AHEAD = 6  # rows


@dataclass(frozen=True, eq=False)
class Weights:
    rows: np.ndarray  # each word's mean and then its variances, side by side for the cache
    history: np.ndarray  # AdaGrad's sums of squares: one for the mean, one for the variances
    dim: int

    @classmethod
    def of(
        cls, means: np.ndarray, variances: np.ndarray | float, variance_width: int, damping: float
    ) -> "Weights":
        words, dim = means.shape
        rows = np.empty((words, dim + variance_width), dtype=np.float32)
        rows[:, :dim], rows[:, dim:] = means, variances
        return cls(rows, np.full((words, 2), [damping, TINY], dtype=np.float32), dim)

    @property
    def means(self) -> np.ndarray:
        return self.rows[:, : self.dim]

    @property
    def variances(self) -> np.ndarray:
        return self.rows[:, self.dim :]

    def pool(self, bags: Bags) -> np.ndarray:
        """Each sentence's x = Σθ / n and S = Σσ² / n², side by side. No words gives 0 and 1."""
        return _pool(self.rows, self.dim, bags.ids, bags.offsets)

    def update(self, bags: Bags, gradient: np.ndarray, rate: float, variance_rate: float) -> None:
        """One AdaGrad step on the rows of these words, from the gradient at `pool`'s output."""
        ids, offsets = bags
        _update(self.rows, self.history, self.dim, ids, offsets, gradient, rate, variance_rate)


def rare_entry_size(means: np.ndarray) -> float:
    """The root mean square of the last tenth of the rows."""
    return float(np.sqrt(np.square(means[-max(len(means) // 10, 1) :]).mean()))


@kernel
def _divide(row: np.ndarray, dim: int, words: int) -> None:
    """Divide a row's mean by the number of words, and its variances by the square of that."""
    share = np.float32(1 / words)
    row *= share
    variances = row[dim:]
    variances *= share


@kernel
def _pool(rows: np.ndarray, dim: int, ids: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Bag b is the words `ids[offsets[b] : offsets[b + 1]]`, which index `rows`."""
    pooled = np.zeros((len(offsets) - 1, rows.shape[1]), dtype=np.float32)
    for sentence in range(len(pooled)):
        start, end = offsets[sentence], offsets[sentence + 1]
        for at in range(start, end):
            prefetch_row(rows, ids[min(at + _AHEAD, len(ids) - 1)])
            word = ids[at]
            for column in range(rows.shape[1]):
                pooled[sentence, column] += rows[word, column]
        if end > start:
            _divide(pooled[sentence], dim, end - start)
        else:
            pooled[sentence, dim:] = 1
    return pooled


@kernel
def _update(
    rows: np.ndarray,
    history: np.ndarray,
    dim: int,
    ids: np.ndarray,
    offsets: np.ndarray,
    gradient: np.ndarray,
    rate: float,
    variance_rate: float,
) -> None:
    """Step `rows` and `history` in place. `gradient` has a row for each bag, and is used up."""
    # A word's occurrences are chained, so that its row is read and written once a batch.
    latest = np.full(len(rows), -1, dtype=np.int32)
    earlier = np.empty(len(ids), dtype=np.int32)
    owner = np.empty(len(ids), dtype=np.int32)
    distinct = np.empty(len(ids), dtype=np.int32)
    count = 0
    for sentence in range(len(offsets) - 1):
        start, end = offsets[sentence], offsets[sentence + 1]
        _divide(gradient[sentence], dim, max(end - start, 1))
        for at in range(start, end):
            word = ids[at]
            distinct[count] = word
            count += latest[word] < 0
            owner[at], earlier[at], latest[word] = sentence, latest[word], at
    total = np.empty(rows.shape[1], dtype=np.float32)
    of_mean, of_variances = total[:dim], total[dim:]
    for number in range(count):
        coming = distinct[min(number + _AHEAD, count - 1)]
        prefetch_row(rows, coming)
        prefetch_row(history, coming)
        word = distinct[number]
        total[:] = 0
        at = latest[word]
        while at >= 0:
            sentence = owner[at]
            for column in range(len(total)):
                total[column] += gradient[sentence, column]
            at = earlier[at]
        _step_mean(rows[word, :dim], history[word], of_mean, rate)
        _step_variances(rows[word, dim:], history[word], of_variances, variance_rate)


@kernel
def _step_mean(mean: np.ndarray, history: np.ndarray, gradient: np.ndarray, rate: float) -> None:
    """AdaGrad for one word, with one sum of squares for its whole mean."""
    squares = np.float32(0)
    for column in range(len(mean)):
        squares += gradient[column] * gradient[column]
    history[0] += squares / len(mean)
    step = np.float32(rate / np.sqrt(history[0]))
    for column in range(len(mean)):
        mean[column] -= step * gradient[column]


@kernel
def _step_variances(
    variances: np.ndarray, history: np.ndarray, gradient: np.ndarray, rate: float
) -> None:
    """A step in log σ², taken as a product, so that variances stay positive."""
    squares = np.float32(0)
    for column in range(len(variances)):
        gradient[column] *= variances[column]
        squares += gradient[column] * gradient[column]
    history[1] += squares / len(variances)
    step, limit = np.float32(rate / np.sqrt(history[1])), np.float32(LARGEST_VARIANCE_STEP)
    low, high = np.float32(VARIANCE_RANGE[0]), np.float32(VARIANCE_RANGE[1])
    for column in range(len(variances)):
        factor = np.float32(1) - min(max(step * gradient[column], -limit), limit)
        variances[column] = min(max(variances[column] * factor, low), high)
