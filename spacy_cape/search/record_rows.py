"""Which passages make up which records. Work on the split ones costs nothing for the others."""

import numpy as np

from .._util.arrays import distinct
from ..text.vocabulary import Bags, running_total


class RecordRows:
    """`records` gives each passage's record, in order. Here only those with passages count."""

    def __init__(self, records: np.ndarray) -> None:
        is_bound = np.ones(len(records) + 1, bool)
        is_bound[1:-1] = records[1:] != records[:-1]
        self._bounds = is_bound.nonzero()[0]
        sizes = self._bounds[1:] - self._bounds[:-1]
        self.record_count = len(sizes)
        self.split = (is_split := sizes > 1).nonzero()[0]
        self._sizes = sizes[self.split]
        self._starts = running_total(self._sizes)[:-1]
        self._rows = is_split.repeat(sizes).nonzero()[0]
        self.owners = np.full(len(records), -1, dtype=np.int32)  # places in `split`
        self.owners[self._rows] = np.arange(len(self.split)).repeat(self._sizes)

    def rows(self, record: int) -> slice:
        return slice(self._bounds[record], self._bounds[record + 1])

    def whole(self, rows: np.ndarray) -> np.ndarray:
        """All the passages of the records that have these, in order."""
        if (owners := self.owners[rows]).max(initial=-1) >= 0:
            split = self.split[distinct(owners[owners >= 0])]
            rows = np.append(rows, Bags.spanning(self._bounds[split], self._bounds[split + 1]).ids)
        return distinct(rows)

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
