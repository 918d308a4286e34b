"""From many overlapping candidates to each changing subject, once."""

from typing import NamedTuple

import numpy as np

from .._util.vectors import unit_rows
from ..corpus.points import Points
from .calendar import Calendar
from .changes import contrast, log_bayes_factors

_SMALL, _FEWEST, _ROUNDS = 80, 5, 2
_SAME, _SAME_AT_ONCE = 0.85, 0.4  # cosines of two centres; the second if they come at once
_SAME_TIME = 0.7  # of one's texts lie around the time of the other's
_AS_GOOD = 2.0  # in log likelihood. Of sizes that do about as well, the smallest is the purest.
_REACH = 0.4  # the least cosine with a subject's centre, as a part of its first members' mean


class Subject(NamedTuple):
    members: np.ndarray
    log_odds: float  # that its share changed
    core: np.ndarray  # the members of its busiest spell


def needed_evidence(candidates: int) -> float:
    """The log Bayes factor at which a change is as likely as none, if one candidate is
    expected to change."""
    return float(np.log(max(candidates, 1)))


def changing_subjects(
    every: list[np.ndarray], points: Points, calendar: Calendar, days: Calendar
) -> list[Subject]:
    """Among these neighbourhoods, the surest first.

    The `calendar` says whether a share changes, and the `days` just when.
    """
    counts = np.array(list(map(calendar.counts, every))).reshape(-1, len(calendar.totals))
    uneven = np.flatnonzero(_are_uneven(counts, calendar.totals))
    needed = needed_evidence(len(every))
    odds = (log_bayes_factors(counts[uneven, None], calendar.totals[None]) - needed).tolist()
    candidates = [
        Subject(every[n], own, every[n]) for n, own in zip(uneven, odds, strict=True) if own > 0
    ]
    return sorted(_distinct(candidates, points, calendar, days, needed), key=lambda s: -s.log_odds)


def _are_uneven(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """A quick test for a drift or a burst, which spares the slow one most of its work."""
    shares = counts.sum(axis=1, keepdims=True) / totals.sum()
    excess, variances = counts - shares * totals, shares * (1 - shares) * totals
    drift = np.ptp(excess.cumsum(axis=1), axis=1) / np.sqrt(variances.sum(axis=1))
    chi_square = (excess**2 / variances).sum(axis=1)
    return (drift > 1.5) | (chi_square > len(totals) + 3 * np.sqrt(2 * len(totals)))


def _distinct(
    candidates: list[Subject], points: Points, whole: Calendar, days: Calendar, needed: float
) -> list[Subject]:
    """Small candidates grow first, or one large one would swallow several events of a kind.

    Which texts are a subject's never depends on their dates, or its shares would mislead.
    """
    told = np.zeros(len(points), dtype=bool)  # the texts of some subject's busiest spell
    # Each text's cosine with the nearest subject that has it, and that one's number:
    claims = np.full(len(points), -np.inf)
    owners = np.full(len(points), -1)
    found: list[Subject] = []
    centres: list[np.ndarray] = []
    for members, odds, _ in sorted(
        candidates, key=lambda c: (len(c.members) > _SMALL, -c.log_odds)
    ):
        if told[members[whole.is_busy(members)[members]]].mean() >= 0.5:
            continue
        # Without the other subjects' texts, so that their rise is neither its rise nor its fall.
        members = members[points.typicality(members) > claims[members]]
        others = np.setdiff1d(np.flatnonzero(owners >= 0), members, assume_unique=True)
        if whole.without(others).evidence(members) <= needed:
            continue
        members, busy, cosines = _grown(members, points, claims, days)
        centre, number = points.centre(busy), len(found)
        for earlier, other in reversed(list(enumerate(found))):
            at_once = days.is_around(other.core, busy).mean() > _SAME_TIME
            if centre @ centres[earlier] > (_SAME_AT_ONCE if at_once else _SAME):
                number = earlier
        if number == len(found):
            found.append(Subject(members, odds, busy))
            centres.append(centre)
        told[busy], owners[members], claims[members] = True, number, cosines
    owned = ((np.flatnonzero(owners == number), odds) for number, (_, odds, _) in enumerate(found))
    left = (
        Subject(members, odds, members[days.during(members)[members]])
        for members, odds in owned
        if whole.evidence(members) > needed
    )
    return [_as_sure_as_its_parts(subject, candidates, len(points)) for subject in left]


def _as_sure_as_its_parts(subject: Subject, candidates: list[Subject], texts: int) -> Subject:
    """It grew with the dates in view, so only the candidates within it can vouch for it."""
    inside = np.zeros(texts, dtype=bool)
    inside[subject.members] = True
    surer = (
        c
        for c in candidates
        if c.log_odds > subject.log_odds and len(c.members) <= 2 * len(subject.members)
    )
    odds = (c.log_odds for c in surer if 2 * inside[c.members].sum() >= len(c.members))
    return subject._replace(log_odds=max(odds, default=subject.log_odds))


def _grown(
    members: np.ndarray, points: Points, claims: np.ndarray, calendar: Calendar
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The neighbourhood that best tells the busiest spell from other times; its texts of that
    spell; and its cosines with its centre, which outdo other subjects' `claims`."""
    during = calendar.during(members)
    centre, core = np.zeros(points.codes.shape[1], np.float32), members[during[members]]
    for _ in range(_ROUNDS):
        # The centres are summed, so that the subject cannot drift far from where it began.
        centre += points.centre(members[during[members]])
        cosines = points.cosines(unit_rows(centre))
        near = np.flatnonzero(cosines >= np.maximum(claims, _REACH * cosines[core].mean()))
        ranked = near[np.argsort(-cosines[near])][: len(points) // 2]
        sizes = np.arange(1, len(ranked) + 1)
        gains = contrast(during[ranked].cumsum(), sizes, during.sum(), len(points))[_FEWEST:]
        if gains.any():
            members = ranked[: _FEWEST + 1 + np.argmax(gains >= max(gains.max() - _AS_GOOD, 1e-9))]
    return members, members[during[members]], cosines[members]
