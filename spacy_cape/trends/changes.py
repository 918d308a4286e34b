"""Bayesian change-point detection over a subject's share of each period's texts, or over a mean.

Within a run it is constant, and drawn from a beta or a normal prior. This is the recursion of
Adams and MacKay (2007) over where the current run began, with a hazard of one change in the series.

Counts have a row for each stratum, such as each day of the week, and a column for each period. The
strata have shares of their own, and change together.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln, xlogy

from .._kernels.changes import forward
from .._util.workers import Workers

_PRIOR_TEXTS = 0.5  # of the subject, at its overall share
_BATCH = 64


class Runs(NamedTuple):
    """Some subjects' series, as the kernel takes them."""

    sums: np.ndarray
    priors: np.ndarray
    shares: bool


def share_runs(counts: np.ndarray, totals: np.ndarray) -> Runs:
    sums = _running(counts, totals - counts)
    odds = (sums[..., -1, 1] + 1) / (sums[..., -1, 0] + 1)
    prior = _PRIOR_TEXTS * np.maximum(1 / odds, 1), _PRIOR_TEXTS * np.maximum(odds, 1)
    return Runs(sums, np.stack([*prior, betaln(*prior)], axis=-1), True)


def mean_runs(counts: np.ndarray, sums: np.ndarray, deviation: float) -> Runs:
    """Of values whose variance is 1, and whose mean in a run has this deviation from 0."""
    variances = np.full((len(counts), 1, 1), float(deviation) ** 2)
    return Runs(_running(counts[:, None], sums[:, None]), variances, False)


def _running(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    sums = np.zeros((*first.shape[:2], first.shape[2] + 1, 2))
    sums[:, :, 1:, 0], sums[:, :, 1:, 1] = first.cumsum(axis=2), second.cumsum(axis=2)
    return sums


def log_bayes_factors(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """For each of some subjects' counts: one change or more, against none."""
    found = Workers().in_blocks(
        lambda rows: log_evidence(share_runs(counts[rows], totals)), len(counts), _BATCH
    )
    return np.concatenate([np.zeros(0), *(changed - steady for steady, changed in found)])


def log_evidence(runs: Runs) -> tuple[np.ndarray, np.ndarray]:
    """Of no change, and of some, for each subject."""
    steady, changed, _ = forward(*runs, summed=True)
    periods = runs.sums.shape[2] - 1
    some = np.log(np.expm1((periods - 1) * np.log1p(1 / periods)))  # their prior weight
    return steady, changed - some


def likeliest_changes(runs: Runs) -> list[int]:
    """For the first subject, the periods that begin a new run, of which there is at least one."""
    began = forward(*runs, summed=False)[2][0].tolist()
    changes = [abs(began[-1])]
    while (start := began[changes[0] - 1]) > 0:
        changes.insert(0, start)
    return changes


def busiest_spell(counts: np.ndarray, totals: np.ndarray) -> range:
    """The periods of the stretch of busy runs that stands out most from all the others."""
    edges = np.array([0, *likeliest_changes(share_runs(counts[None], totals)), counts.shape[-1]])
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
