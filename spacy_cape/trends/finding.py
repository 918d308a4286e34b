"""Trends in dated texts: count each text once, find the subjects that change, and describe them."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.special import expit

from .._util.periods import Periods
from .._util.vectors import unit_rows
from ..corpus.analysed import Analysed
from ..corpus.keywords import distinct_names, keywords
from ..corpus.languages import CorpusLanguages
from ..encoders.joined import Joined
from .calendar import Calendar
from .results import Step, Trend
from .subjects import changing_subjects

_KEYWORDS, _EXAMPLES, _BACKGROUND = 10, 3, 2000
_ABSENT = 0.1  # A share that is so small a part of the next is as good as none.
_MOST_DAYS = 1500  # With more, changes are dated by the week or longer.


def trends_in(
    texts: Sequence[str],
    corpus: Analysed,
    days: np.ndarray,
    periods: Periods,
    vectors: Joined,
    stop_words: Collection[str],
    seed: int,
) -> list[Trend]:
    random = np.random.default_rng(seed)
    originals, rows = _originals(corpus, dated := periods.of_dates >= 0, random)
    if len((calendar := Calendar.of(periods.of_dates[rows], days[rows])).totals) < 2:
        return []
    finest = Periods.of(days[rows], "auto", _MOST_DAYS, fewest_texts=0)
    is_finer = len(finest.starts) >= len(calendar.totals)
    daily = Calendar.of(finest.of_dates, days[rows]) if is_finer else calendar
    firsts = np.sort(days[rows])[daily.totals.cumsum() - daily.totals]
    points = unit_rows(vectors.of(corpus.take(rows)))
    points -= points.mean(axis=0)
    points = unit_rows(points)
    subjects = changing_subjects(points, calendar, daily, random)
    groups = [rows[random.permutation(subject.core)] for subject in subjects]
    background = random.permutation(rows)[:_BACKGROUND]
    languages = CorpusLanguages.of(corpus, vectors.encoders[0])
    stop_words = {*stop_words, *languages.stop_words()}
    compared = (languages.for_naming([group, background]) for group in groups)
    words = [keywords(corpus, both, stop_words, _KEYWORDS)[0] for both in compared]
    trends = []
    for subject, name, keys in zip(subjects, distinct_names(words, "trend"), words, strict=True):
        inside = np.isin(originals, subject.members)
        steps = partial(_steps, inside=inside[dated], days=days[dated])
        changes = daily.changes(subject.members)
        edges, main = _spell_edges(changes, daily.spell(subject.members))
        around = steps(firsts[edges])[main:]
        core = points[subject.core]
        typical = subject.core[np.argsort(-core @ core.sum(axis=0))[:_EXAMPLES]]
        trend = Trend(
            name,
            tuple(keys),
            *around[0],
            probability=float(expit(subject.log_odds)),
            records=tuple(np.flatnonzero(inside).tolist()),
            kind=_kind(around),
            changes=tuple(steps(firsts[changes])),
            examples=tuple(texts[row] for row in rows[typical].tolist()),
        )
        trends.append(trend)
    return trends


def _spell_edges(changes: list[int], spell: range) -> tuple[list[int], int]:
    """The changes around a spell and the run before it, and which of them is the main one."""
    before = [change for change in changes if change <= spell.start][-2:]
    after = [change for change in changes if change >= spell.stop][:1]
    return before + after or changes, max(len(before) - 1, 0)


def _originals(
    corpus: Analysed, dated: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's number among those that differ, or -1; and a row for each of those.

    The row is a random copy's. With the first, all that is often said would seem to fade.
    """
    shuffled = random.permutation(np.flatnonzero(dated & (corpus.wordings > 0)))
    wordings = corpus.wordings[shuffled]
    _, firsts, numbers = np.unique(wordings, return_index=True, return_inverse=True)
    originals = np.full(len(corpus), -1)
    originals[shuffled] = numbers
    return originals, shuffled[firsts]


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
