"""Bayesian change-point detection over a subject's share of each period's texts, or over a mean.

Within a run it is constant, and drawn from a beta or a normal prior. This is the recursion of
Adams and MacKay (2007) over where the current run began, with a hazard of one change in the series.

Counts have a row for each stratum, such as each day of the week, and a column for each period. The
strata have shares of their own, and change together.
"""

from typing import Protocol

import numpy as np
from scipy.special import betaln, xlogy

_PRIOR_TEXTS = 0.5  # of the subject, at its overall share
_BATCH = 256
_MOST_RUNS = 64  # Only the likeliest starts are kept, so that the time is linear in the periods.


class Runs(Protocol):
    shape: tuple[int, int]  # subjects and periods

    def between(self, starts: np.ndarray, end: int) -> np.ndarray:
        """For each subject, the log evidence of a run from each of its starts up to this period."""


class ShareRuns:
    def __init__(self, counts: np.ndarray, totals: np.ndarray) -> None:
        self.shape = len(counts), counts.shape[-1]
        self._sums = _running(counts), _running(totals - counts)
        odds = (self._sums[1][..., -1:] + 1) / (self._sums[0][..., -1:] + 1)
        self._prior = _PRIOR_TEXTS * np.maximum(1 / odds, 1), _PRIOR_TEXTS * np.maximum(odds, 1)

    def between(self, starts: np.ndarray, end: int) -> np.ndarray:
        inside, outside = (_since(sums, starts[:, None], end) for sums in self._sums)
        each = betaln(self._prior[0] + inside, self._prior[1] + outside) - betaln(*self._prior)
        return each.sum(axis=1)


class MeanRuns:
    """Of values whose variance is 1, and whose mean in a run has this deviation from 0."""

    def __init__(self, counts: np.ndarray, sums: np.ndarray, deviation: float) -> None:
        self.shape = len(counts), counts.shape[-1]
        self._sums, self._variance = (_running(counts), _running(sums)), deviation**2

    def between(self, starts: np.ndarray, end: int) -> np.ndarray:
        counts, sums = (_since(sums, starts, end) for sums in self._sums)
        spread = 1 + self._variance * counts
        return (self._variance * sums**2 / spread - np.log(spread)) / 2


def _running(counts: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros_like(counts[..., :1]), counts.cumsum(axis=-1)], axis=-1)


def _since(sums: np.ndarray, starts: np.ndarray, end: int) -> np.ndarray:
    return sums[..., [end + 1]] - np.take_along_axis(sums, starts, axis=-1)


def log_bayes_factors(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """For each of some subjects' counts: one change or more, against none."""
    batches = (counts[start : start + _BATCH] for start in range(0, len(counts), _BATCH))
    found = (log_evidence(ShareRuns(batch, totals)) for batch in batches)
    return np.concatenate([np.zeros(0), *(changed - steady for steady, changed in found)])


def log_evidence(runs: Runs) -> tuple[np.ndarray, np.ndarray]:
    """Of no change, and of some, for each subject."""
    steady, changed, _ = _forward(runs, np.logaddexp)
    periods = runs.shape[1]
    some = np.log(np.expm1((periods - 1) * np.log1p(1 / periods)))  # their prior weight
    return steady, changed - some


def likeliest_changes(runs: Runs) -> list[int]:
    """For the first subject, the periods that begin a new run, of which there is at least one."""
    began = _forward(runs, np.maximum)[2][:, 0].tolist()
    changes = [abs(began[-1])]
    while (start := began[changes[0] - 1]) > 0:
        changes.insert(0, start)
    return changes


def _forward(runs: Runs, combine: np.ufunc) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The evidence with no change and with some. And for each period, where the likeliest run
    that ends in it began after a change; that is negative if no change is likelier."""
    (subjects, periods), rows = runs.shape, np.arange(runs.shape[0])
    starts, before = np.zeros((subjects, _MOST_RUNS + 1), int), np.zeros((subjects, _MOST_RUNS + 1))
    began = np.zeros((periods, subjects), int)
    scores = runs.between(starts[:, :1], 0)  # The first column is the run with no change.
    for end in range(1, periods):
        slots = end if end <= _MOST_RUNS else 1 + scores[:, 1:].argmin(axis=1)
        starts[rows, slots] = end
        before[rows, slots] = combine.reduce(scores, axis=1) - np.log(periods)
        scores = before[:, : end + 1] + runs.between(starts[:, : end + 1], end)
        best = 1 + scores[:, 1:].argmax(axis=1)
        began[end] = starts[rows, best] * np.where(scores[rows, best] > scores[:, 0], 1, -1)
    return scores[:, 0], combine.reduce(scores[:, 1:], axis=1, initial=-np.inf), began


def busiest_spell(counts: np.ndarray, totals: np.ndarray) -> range:
    """The periods of the stretch of busy runs that stands out most from all the others."""
    edges = np.array([0, *likeliest_changes(ShareRuns(counts[None], totals)), counts.shape[-1]])
    inside, every = (np.append(0, part.sum(axis=0).cumsum())[edges] for part in (counts, totals))
    quiet = np.append(0, np.cumsum(np.diff(inside) * every[-1] < np.diff(every) * inside[-1]))
    first, last = np.triu_indices(len(edges), 1)
    gains = contrast(
        inside[last] - inside[first], inside[-1], every[last] - every[first], every[-1]
    )
    best = np.where(quiet[first] == quiet[last], gains, -1).argmax()
    return range(edges[first[best]], edges[last[best]])


def contrast(both: np.ndarray, subject: np.ndarray, spell: np.ndarray, texts: int) -> np.ndarray:
    """The log likelihood ratio that a subject's texts favour a spell, from the sizes of each and
    of their overlap; or 0 if they do not."""
    cells = both, subject - both, spell - both, texts - spell - subject + both, texts
    margins = subject, texts - subject, spell, texts - spell
    gains = sum(xlogy(n, n) for n in cells) - sum(xlogy(n, n) for n in margins)
    return np.where(both * texts > subject * spell, gains, 0)
