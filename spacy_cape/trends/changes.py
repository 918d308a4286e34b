"""Bayesian change-point detection over a share: so many texts of a subject among each period's.

Within a run the share is constant, and drawn from a beta prior. This is the recursion of Adams and
MacKay (2007) over where the current run began, with a hazard of one change in the whole series.

Counts have a row for each stratum, such as each day of the week, and a column for each period. The
strata have shares of their own, and change together.
"""

import numpy as np
from scipy.special import betaln, xlogy

_PRIOR_TEXTS = 0.5  # of the subject, at its overall share
_BATCH = 256


def log_bayes_factors(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """For each of some subjects' counts: one change or more, against none."""
    steady, changed = log_evidence(counts, totals)
    return changed - steady


def log_evidence(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Of no change, and in a second row of some, for each of some subjects' counts."""
    periods, found = counts.shape[-1], [np.zeros((2, 0))]
    hazard = _log_odds_of_change(periods)
    for start in range(0, len(counts), _BATCH):
        runs = _Runs(counts[start : start + _BATCH], totals)
        # The evidence up to the end of each period, with no change and with some.
        steady, changed = np.zeros((2, len(runs.inside), periods))
        for end in range(periods):
            last = runs.ending_at(end)
            before = np.logaddexp(steady[:, :end], changed[:, :end]) + hazard
            steady[:, end] = last[:, 0]
            changed[:, end] = np.logaddexp.reduce(before + last[:, 1:], axis=1, initial=-np.inf)
        some = np.log(np.expm1((periods - 1) * np.log1p(np.exp(hazard))))  # their prior weight
        found.append(np.array([steady[:, -1], changed[:, -1] - some]))
    return np.hstack(found)


def likeliest_changes(counts: np.ndarray, totals: np.ndarray) -> list[int]:
    """The periods that begin a new run, of which there is at least one."""
    periods = counts.shape[-1]
    runs, hazard = _Runs(counts[None], totals), _log_odds_of_change(periods)
    best, began = np.zeros(periods + 1), []
    for end in range(periods):
        scores = best[: end + 1] + runs.ending_at(end)[0] + hazard
        if end == periods - 1:
            scores[0] = -np.inf
        began.append(int(scores.argmax()))
        best[end + 1] = scores.max()
    changes = [began[-1]]
    while start := began[changes[0] - 1]:
        changes.insert(0, start)
    return changes


def busiest_spell(counts: np.ndarray, totals: np.ndarray) -> range:
    """The periods of the stretch of busy runs that stands out most from all the others."""
    edges = np.array([0, *likeliest_changes(counts, totals), counts.shape[-1]])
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


def _log_odds_of_change(periods: int) -> float:
    return -float(np.log(periods))


class _Runs:
    def __init__(self, counts: np.ndarray, totals: np.ndarray) -> None:
        self.inside, self.outside = (
            np.pad(part, ((0, 0), (0, 0), (1, 0))).cumsum(axis=2)
            for part in (counts, totals - counts)
        )
        odds = (self.outside[..., -1:] + 1) / (self.inside[..., -1:] + 1)
        self._prior = _PRIOR_TEXTS * np.maximum(1 / odds, 1), _PRIOR_TEXTS * np.maximum(odds, 1)

    def ending_at(self, end: int) -> np.ndarray:
        """The log evidence of a run from each period up to this one."""
        inside, outside = (
            s[..., [end + 1]] - s[..., : end + 1] for s in (self.inside, self.outside)
        )
        each = betaln(self._prior[0] + inside, self._prior[1] + outside) - betaln(*self._prior)
        return each.sum(axis=1)
