"""Which passages make up which records. Work on the split ones costs nothing for the others."""

import numpy as np

from ..text.vocabulary import running_total


class RecordRows:
    """`records` gives each passage's record, in order. Here only those with passages count."""

    def __init__(self, records: np.ndarray) -> None:
        self._bounds = np.append(np.flatnonzero(np.diff(records, prepend=-1)), len(records))
        sizes = np.diff(self._bounds)
        self.record_count = len(sizes)
        self.split = np.flatnonzero(sizes > 1)
        self._sizes = sizes[self.split]
        self._starts = running_total(self._sizes)[:-1]
        self._rows = np.flatnonzero((sizes > 1).repeat(sizes))
        self.owners = np.full(len(records), -1, dtype=np.int32)  # places in `split`
        self.owners[self._rows] = np.arange(len(self.split)).repeat(self._sizes)

    def rows(self, record: int) -> slice:
        return slice(self._bounds[record], self._bounds[record + 1])

    def maxima(self, values: np.ndarray) -> np.ndarray:
        """Over each record's passages."""
        maxima = values[self._bounds[:-1]]
        maxima[self.split] = np.maximum.reduceat(values[self._rows], self._starts)
        return maxima

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Over each split record's passages."""
        return np.add.reduceat(values[self._rows], self._starts)

    def blended(self, values: np.ndarray, of_split: np.ndarray, weight: float) -> np.ndarray:
        """With the values of each split record's passages moved towards the record's own."""
        moved = values.copy()
        moved[self._rows] += weight * (of_split.repeat(self._sizes) - values[self._rows])
        return moved
