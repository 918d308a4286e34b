"""Trends in dated texts: count each text once, find the subjects that change, and describe them."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.special import expit

from .._util.periods import Periods
from .._util.vectors import unit_rows
from ..encoders.joined import Joined
from ..text.cleaning import wording
from ..text.keywords import distinct_names, keywords
from .changes import likeliest_changes
from .results import Step, Trend
from .subjects import Calendar, changing_subjects

_KEYWORDS, _EXAMPLES, _BACKGROUND = 10, 3, 2000
_ABSENT = 0.1  # A share that is so small a part of the next is as good as none.
_MOST_DAYS = 1500  # With more, changes are dated by the week or longer.


def trends_in(
    texts: Sequence[str],
    cleaned: Sequence[str],
    days: np.ndarray,
    periods: Periods,
    vectors: Joined,
    stop_words: Collection[str],
    seed: int,
) -> list[Trend]:
    random = np.random.default_rng(seed)
    originals, rows = _originals(cleaned, periods.of_dates >= 0, random)
    if len((calendar := Calendar.of(periods.of_dates[rows])).totals) < 2:
        return []
    finest = Periods.of(days[rows], "auto", _MOST_DAYS, fewest_texts=0)
    daily = Calendar.of(finest.of_dates) if len(finest.starts) >= len(calendar.totals) else calendar
    firsts = np.sort(days[rows])[daily.totals.cumsum() - daily.totals]
    points = unit_rows(vectors.encode([cleaned[row] for row in rows.tolist()]))
    points -= points.mean(axis=0)
    points = unit_rows(points)
    subjects = changing_subjects(points, calendar, daily, random)
    groups = [rows[random.permutation(subject.core)] for subject in subjects]
    background = [cleaned[row] for row in random.permutation(rows)[:_BACKGROUND]]
    words = [
        keywords([[cleaned[r] for r in g], background], stop_words, _KEYWORDS)[0] for g in groups
    ]
    trends = []
    for subject, name, keys in zip(subjects, distinct_names(words, "trend"), words, strict=True):
        records, counts = np.isin(originals, subject.members), daily.counts(subject.members)
        steps = partial(
            _steps, inside=records[periods.of_dates >= 0], days=days[periods.of_dates >= 0]
        )
        spell, changes = daily.spell(subject.members), likeliest_changes(counts, daily.totals)
        # The spell, between the runs on either side of it.
        edges = [n for n in changes if n <= spell.start][-2:] + [
            n for n in changes if n >= spell.stop
        ][:1]
        around = steps(firsts[edges or changes])[edges.index(spell.start) if spell.start else 0 :]
        probability, places = float(expit(subject.log_odds)), np.flatnonzero(records).tolist()
        trend = Trend(name, tuple(keys), *around[0], probability, tuple(places))
        own = points[subject.core]
        typical = rows[subject.core[np.argsort(-own @ own.sum(axis=0))[:_EXAMPLES]]]
        trend.kind, trend.changes = _kind(around), tuple(steps(firsts[changes]))
        trend.examples = tuple(texts[row] for row in typical.tolist())
        trends.append(trend)
    return trends


def _originals(
    cleaned: Sequence[str], dated: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's number among those that differ, or -1; and a row for each of those.

    The row is a random copy's. With the first, all that is often said would seem to fade.
    """
    numbers: dict[int, int] = {}
    rows: list[int] = []
    originals = np.full(len(cleaned), -1)
    for row in random.permutation(np.flatnonzero(dated)).tolist():
        if words := wording(cleaned[row]):
            originals[row] = numbers.setdefault(hash(words), len(numbers))
            if originals[row] == len(rows):
                rows.append(row)
    return originals, np.array(rows, dtype=np.intp)


def _steps(dates: np.ndarray, inside: np.ndarray, days: np.ndarray) -> list[Step]:
    runs = np.searchsorted(dates, days, "right")
    shares = (np.bincount(runs, inside) / np.bincount(runs)).tolist()
    return [Step(date, *pair) for date, pair in zip(dates.tolist(), pairwise(shares), strict=True)]


def _kind(steps: list[Step]) -> str:
    """By the main change, and by any that ends its spell."""
    _, before, after = steps[0]
    if after <= before:
        return "falls"
    if steps[-1].after < (before + after) / 2:
        return "spikes"
    return "appears" if before <= _ABSENT * after else "rises"
