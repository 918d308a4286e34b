"""Each theme's size, tone, rating and impact in some texts, and their changes from a baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import expit, xlogy

from .model import NO_THEME, leaves_of
from .results import Theme, ThemeChange

_EXPECTED_CHANGES = 0.25  # beforehand, among all the shares and ratings that are compared
_SHARE_CHANGE, _RATING_CHANGE = 1.0, 0.5  # their usual sizes: in log odds, and in deviations
_PRIOR_RATINGS = 30  # A theme's variance is drawn towards the corpus's, which counts as so many.


class Sums(NamedTuple):
    texts: float
    tones: float
    rated: float
    ratings: float
    squares: float

    @property
    def rating(self) -> float | None:
        return self.ratings / self.rated if self.rated else None

    @property
    def scatter(self) -> float:
        return max(self.squares - self.ratings * (self.rating or 0), 0)


class LeafSums(NamedTuple):
    """All that is needed of some texts, so that a stream can be counted."""

    rows: np.ndarray  # the `Sums` of each leaf, then of the strays, and of texts with no theme

    @classmethod
    def of(
        cls, count: int, leaves: np.ndarray, tones: np.ndarray, ratings: np.ndarray | None
    ) -> "LeafSums":
        """A text that has no rating has NaN."""
        ratings = np.full(len(leaves), np.nan) if ratings is None else ratings
        known = np.nan_to_num(ratings)
        values = None, tones, ~np.isnan(ratings), known, known**2
        return cls(np.array([np.bincount(leaves % (count + 2), v, count + 2) for v in values]).T)

    def over(self, rows: slice) -> Sums:
        return Sums(*self.rows[rows].sum(axis=0).tolist())

    @property
    def placed(self) -> float:
        return self.over(slice(NO_THEME)).texts

    @property
    def whole(self) -> Sums:
        """A rating with no text counts towards the overall mean too."""
        return self.over(slice(None))


def _spans(themes: Sequence[Theme], start: int = 0) -> Iterator[tuple[Theme, slice]]:
    for theme in themes:
        yield theme, slice(start, start := start + len(leaves_of(theme)))


def measured(
    themes: Sequence[Theme], sums: LeafSums, has_tone: bool, start: int = 0
) -> tuple[Theme, ...]:
    """With the figures of these texts. Their leaves begin at `start`."""
    found, whole = [], sums.whole
    for theme, rows in _spans(themes, start):
        own, impact = sums.over(rows), None
        if whole.rating is not None and 0 < own.rated < whole.rated:
            impact = (whole.ratings - own.ratings) / (whole.rated - own.rated) - whole.rating
        theme = replace(
            theme,
            size=int(own.texts),
            tone=own.tones / own.texts if has_tone and own.texts else None,
            rating=own.rating,
            rated=int(own.rated),
            impact=impact,
            subthemes=measured(theme.subthemes, sums, has_tone, rows.start),
        )
        found.append(theme)
    return tuple(found)


def compared(themes: Sequence[Theme], before: LeafSums, now: LeafSums) -> tuple[ThemeChange, ...]:
    both = Sums(*np.add(before.whole, now.whole))
    variance = both.scatter / max(both.rated - 1, 1)
    tests = sum(1 + len(theme.subthemes) for theme in themes) * (1 + (variance > 0))
    prior = log(_EXPECTED_CHANGES / tests)

    def change(theme: Theme, rows: slice) -> ThemeChange:
        old, new = before.over(rows), now.over(rows)
        counts, totals = np.array([old.texts, new.texts]), np.array([before.placed, now.placed])
        shares = (counts / totals.clip(1)).tolist()
        return ThemeChange(
            theme.name,
            shares[0],
            shares[1],
            float(expit(prior + _share_evidence(counts, totals))),
            old.rating,
            new.rating,
            float(expit(prior + _rating_evidence(old, new, variance))),
            tuple(change(*span) for span in _spans(theme.subthemes, rows.start)),
        )

    return tuple(change(*span) for span in _spans(themes))


def _share_evidence(counts: np.ndarray, totals: np.ndarray) -> float:
    table = np.array([counts, totals - counts])
    expected = np.outer(table.sum(axis=1), totals) / max(totals.sum(), 1)
    if not expected.all():
        return -np.inf
    deviance = 2 * xlogy(table, table / expected).sum()
    return _log_bayes_factor(deviance, _SHARE_CHANGE**2 / (1 / expected).sum())


def _rating_evidence(old: Sums, new: Sums, variance: float) -> float:
    if old.rating is None or new.rating is None or not variance:
        return -np.inf
    scatter = old.scatter + new.scatter + _PRIOR_RATINGS * variance
    own = scatter / (old.rated + new.rated - 2 + _PRIOR_RATINGS)
    noise = own * (1 / old.rated + 1 / new.rated)
    change = (new.rating - old.rating) ** 2
    return _log_bayes_factor(change / noise, _RATING_CHANGE**2 * variance / noise)


def _log_bayes_factor(z_squared: float, ratio: float) -> float:
    """For a normal effect whose variance is `ratio` times that of its estimate, against none."""
    return (z_squared * ratio / (1 + ratio) - log(1 + ratio)) / 2
