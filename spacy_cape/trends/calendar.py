"""When each text was written, and what that says of a subject, apart from its weekly rhythm."""

from typing import NamedTuple

import numpy as np

from .changes import busiest_spell, likeliest_changes, log_evidence, share_runs

_MARGIN = 2  # periods
_FEWEST_DAYS = 14  # In less time, a rhythm cannot be told from a change.
# Strata of the days from Monday: none, the weekend, and each day.
_RHYTHMS = (
    np.ones((1, 7), int),
    np.array([[1] * 5 + [0] * 2, [0] * 5 + [1] * 2]),
    np.eye(7, dtype=int),
)
_RHYTHM_DOUBT = 3.0  # in log odds, before the counts are seen
_UNEVEN_WEEK = 12.6  # One steady subject in twenty has a larger chi-square.


class Calendar(NamedTuple):
    periods: np.ndarray  # of each text
    weekdays: np.ndarray  # of each text; all 0 if there are too few to show a rhythm
    table: np.ndarray  # how many texts there are of each weekday and period

    @classmethod
    def of(cls, periods: np.ndarray, days: np.ndarray) -> "Calendar":
        """Of the periods that have texts."""
        used, periods = np.unique(periods, return_inverse=True)
        numbers = days.astype("datetime64[D]").astype(np.int64)
        weekdays = (numbers + 3) % 7 * (len(np.unique(numbers)) >= _FEWEST_DAYS)
        empty = cls(periods, weekdays, np.zeros((7, len(used)), int))
        return empty._replace(table=empty._tabulated(slice(None)))

    @property
    def totals(self) -> np.ndarray:
        return self.table.sum(axis=0)

    def without(self, texts: np.ndarray) -> "Calendar":
        return self._replace(table=self.table - self._tabulated(texts))

    def counts(self, members: np.ndarray) -> np.ndarray:
        return np.bincount(self.periods[members], minlength=self.table.shape[1])

    def evidence(self, members: np.ndarray) -> float:
        """The log Bayes factor for a change."""
        return self._stratified(members)[2]

    def changes(self, members: np.ndarray) -> list[int]:
        counts, totals, _ = self._stratified(members)
        return likeliest_changes(share_runs(counts[None], totals))

    def spell(self, members: np.ndarray) -> range:
        return busiest_spell(*self._stratified(members)[:2])

    def during(self, members: np.ndarray) -> np.ndarray:
        """For every text, whether it is of the busiest spell of these."""
        spell = self.spell(members)
        return (spell.start <= self.periods) & (self.periods < spell.stop)

    def is_around(self, members: np.ndarray, texts: np.ndarray) -> np.ndarray:
        """Whether each of the texts is from the time of the members, or just before or after."""
        own, theirs = self.periods[members], self.periods[texts]
        return (own.min() - _MARGIN <= theirs) & (theirs <= own.max() + _MARGIN)

    def is_busy(self, members: np.ndarray) -> np.ndarray:
        """For every text, whether it is of a period in which these are commoner than usual."""
        return (self.counts(members) * self.totals.sum() >= len(members) * self.totals)[
            self.periods
        ]

    def _stratified(self, members: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Their counts, the totals and the evidence, under the rhythm that explains them best."""
        own, found = self._tabulated(members), []
        for strata in _RHYTHMS if self._may_have_rhythm(own) else _RHYTHMS[:1]:
            counts, totals = strata @ own, strata @ self.table
            (steady,), (changed,) = log_evidence(share_runs(counts[None], totals))
            fit = np.logaddexp(steady, changed) - _RHYTHM_DOUBT * (len(strata) > 1)
            found.append((fit, (counts, totals, float(changed - steady))))
        return max(found, key=lambda pair: pair[0])[1]

    def _may_have_rhythm(self, own: np.ndarray) -> bool:
        """A quick chi-square test, which spares most subjects the slow one."""
        counts, totals = own.sum(axis=1), self.table.sum(axis=1)
        expected = counts.sum() * totals / max(totals.sum(), 1)
        return bool((np.square(counts - expected) / expected.clip(1e-9)).sum() > _UNEVEN_WEEK)

    def _tabulated(self, texts: np.ndarray | slice) -> np.ndarray:
        cells = self.weekdays[texts] * self.table.shape[1] + self.periods[texts]
        return np.bincount(cells, minlength=self.table.size).reshape(self.table.shape)
