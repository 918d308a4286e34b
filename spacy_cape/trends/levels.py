"""Changes in the texts' mean rating or tone: in all of them, and within a subject."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .calendar import Calendar
from .changes import Runs, likeliest_changes, log_evidence, mean_runs
from .subjects import needed_evidence

_OVERALL, _WITHIN = 0.15, 0.5  # the usual size of a change, in deviations of one text's value
_OVERALL_DOUBT, _WITHIN_DOUBT = 3.0, 2.0  # in log odds, before the values are seen
_FEWEST = 30  # texts with a value
_LEAST_VARIANCE = 0.6  # of the corpus's. Where nearly all praise, two complaints are no trend.
_OVERLAP = 0.2  # A subject with more of its texts in a surer one is that again.
_BATCH = 256


class Shift(NamedTuple):
    members: np.ndarray
    log_odds: float
    changes: list[int]  # the days that begin a new level


class Levels(NamedTuple):
    """A value for each text of two calendars: one says whether a mean changes, and one when."""

    values: np.ndarray  # NaN for a text that has none
    periods: Calendar
    days: Calendar

    def overall(self, members: np.ndarray) -> Shift | None:
        members = members[~np.isnan(self.values[members])]
        if len(members) < _FEWEST or not np.ptp(self.values[members]):
            return None
        values = self._standardised(members)
        odds = _log_bayes_factors([members], values, self.periods, _OVERALL)[0] - _OVERALL_DOUBT
        return self._shift(members, odds, values, _OVERALL) if odds > 0 else None

    def within(self, subjects: list[np.ndarray], counted: np.ndarray) -> Iterator[Shift]:
        """The surest first. Only the `counted` texts count.

        A subject must change by itself, and also against all the texts of each period.
        """
        known = counted & ~np.isnan(self.values)
        subjects = [own for members in subjects if len(own := members[known[members]]) >= _FEWEST]
        if not subjects or not np.ptp(self.values[known]):
            return
        values, needed = self._standardised(known), needed_evidence(len(subjects)) + _WITHIN_DOUBT
        odds = _log_bayes_factors(subjects, values, self.periods, _WITHIN) - needed
        relative = _less_means(values, self.periods.periods, known)
        for at in np.flatnonzero(odds > 0):
            own = _log_bayes_factors([subjects[at]], relative, self.periods, _WITHIN)[0]
            odds[at] = min(odds[at], own - needed)
        told = np.zeros(len(values), bool)
        for at in np.argsort(-odds)[: (odds > 0).sum()]:
            members = subjects[at]
            rest = [members[~told[members]]]
            if told[members].mean() < _OVERLAP and (
                _log_bayes_factors(rest, values, self.periods, _WITHIN)[0] > needed
            ):
                told[members] = True
                yield self._shift(members, odds[at], values, _WITHIN)

    def _standardised(self, rows: np.ndarray) -> np.ndarray:
        """Without any weekly rhythm."""
        return _less_means(self.values, self.periods.weekdays, rows) / self.values[rows].std()

    def _shift(self, members: np.ndarray, odds: float, values: np.ndarray, size: float) -> Shift:
        changes = likeliest_changes(_runs([members], values, self.days, size))
        # No run may be empty, or it would have no mean.
        days = np.unique(self.days.periods[members])
        starts = np.unique(days[days.searchsorted(changes).clip(1, len(days) - 1)])
        return Shift(members, float(odds), starts.tolist())


def _less_means(values: np.ndarray, groups: np.ndarray, rows: np.ndarray) -> np.ndarray:
    sums, counts = (
        np.bincount(groups[rows], own, groups.max() + 1) for own in (values[rows], None)
    )
    return values - (sums / counts.clip(1))[groups]


def _runs(subjects: list[np.ndarray], values: np.ndarray, calendar: Calendar, size: float) -> Runs:
    counts, sums = np.empty((2, len(subjects), len(calendar.totals)))
    for row, members in enumerate(subjects):
        own, periods = values[members] - values[members].mean(), calendar.periods[members]
        own /= np.sqrt(max(own.var(), _LEAST_VARIANCE))
        counts[row], sums[row] = calendar.counts(members), np.bincount(periods, own, sums.shape[1])
    return mean_runs(counts, sums, size)


def _log_bayes_factors(
    subjects: list[np.ndarray], values: np.ndarray, calendar: Calendar, size: float
) -> np.ndarray:
    batches = (subjects[start : start + _BATCH] for start in range(0, len(subjects), _BATCH))
    found = (log_evidence(_runs(batch, values, calendar, size)) for batch in batches)
    return np.concatenate([changed - steady for steady, changed in found])
