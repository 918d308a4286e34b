"""Trends in dated texts: count each text once, find what changes, and describe it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.special import expit

from .._util.periods import Periods, Timeline
from .._util.vectors import unit_rows
from ..corpus.analysed import Analysed
from ..corpus.keywords import distinct_names, keywords
from ..corpus.languages import CorpusLanguages
from ..corpus.points import Points
from ..encoders.joined import Joined
from .calendar import Calendar
from .levels import Levels, Shift
from .neighbourhoods import neighbourhoods
from .results import Step, Trend
from .subjects import Subject, changing_subjects

OVERALL = "all texts"
_KEYWORDS, _EXAMPLES, _BACKGROUND = 10, 3, 2000
_BATCH = 8192
_ABSENT = 0.1  # A share that is so small a part of the next is as good as none.
_MOST_DAYS = 1500  # With more, changes are dated by the week or longer.
_FEW_WORDS = 4  # Many people write "very good app", and none has copied it.


@dataclass(frozen=True, eq=False)
class _Dated:
    """Some rows of a corpus, in time."""

    rows: np.ndarray
    calendar: Calendar  # by the periods that are compared
    daily: Calendar  # by the shortest that there are
    firsts: np.ndarray  # the first date of each of those

    @classmethod
    def of(cls, rows: np.ndarray, timeline: Timeline) -> "_Dated":
        days = timeline.days[rows]
        calendar = Calendar.of(timeline.periods.of_dates[rows], days)
        finest = Periods.of(days, "auto", _MOST_DAYS, fewest_texts=0)
        is_finer = len(finest.starts) >= len(calendar.totals)
        daily = Calendar.of(finest.of_dates, days) if is_finer else calendar
        return cls(rows, calendar, daily, np.sort(days)[daily.totals.cumsum() - daily.totals])


@dataclass(frozen=True, eq=False)
class _Found:
    trend: Trend  # which has no name yet
    core: np.ndarray | None  # the rows to name it by, unless it is of all texts
    log_odds: float


def trends_in(
    texts: Sequence[str],
    corpus: Analysed,
    timeline: Timeline,
    vectors: Joined,
    stop_words: Collection[str],
    seed: int,
    ratings: np.ndarray | None = None,
    opinions: bool = False,
    keep_vectors: bool = True,
) -> list[Trend]:
    """Tone is followed only in a corpus of `opinions`. Elsewhere it follows the subjects."""
    random = np.random.default_rng(seed)
    originals, rows = _originals(corpus, timeline.periods.of_dates >= 0, random)
    if len((dated := _Dated.of(rows, timeline)).calendar.totals) < 2:
        return []
    distinct = corpus.take(rows)
    sums = [unit_rows(vectors.of(batch)).sum(axis=0) for _, batch in distinct.batches(_BATCH)]
    points = Points.of(distinct, vectors.of, np.sum(sums, axis=0) / len(rows))
    tones = corpus.tones(vectors.encoders[0]).astype(float) if opinions else None
    for encoder in () if keep_vectors else vectors.encoders:
        corpus.forget_vectors(encoder)
    candidates = [members for size in neighbourhoods(points, random) for members in size]
    subjects = changing_subjects(candidates, points, dated.calendar, dated.daily)
    found = [_of_share(subject, dated, originals, timeline.days) for subject in subjects]
    if ratings is not None:
        found += _of_levels("rating", ratings, corpus, timeline, dated, candidates, [])
    if tones is not None:  # Only as far as nothing else has said it.
        found += _of_levels("tone", tones, corpus, timeline, dated, candidates, tuple(found))
    found.sort(key=lambda own: -own.log_odds)

    background = random.permutation(rows)[:_BACKGROUND]
    languages = CorpusLanguages.of(corpus, vectors.encoders[0])
    stop_words, trends = {*stop_words, *languages.stop_words()}, [own.trend for own in found]
    cores = {at: own.core for at, own in enumerate(found) if own.core is not None}
    *groups, others = languages.for_naming([*map(random.permutation, cores.values()), background])
    words = [keywords(corpus, [own, others], stop_words, _KEYWORDS)[0] for own in groups]
    for at, name, keys in zip(cores, distinct_names(words, "trend"), words, strict=True):
        typical = cores[at][np.argsort(-points.typicality(originals[cores[at]]))[:_EXAMPLES]]
        examples = tuple(texts[row] for row in typical.tolist())
        trends[at] = replace(trends[at], name=name, keywords=tuple(keys), examples=examples)
    return trends


def _of_share(subject: Subject, dated: _Dated, originals: np.ndarray, days: np.ndarray) -> _Found:
    inside, known = np.isin(originals, subject.members), ~np.isnat(days)
    steps = partial(_steps, values=inside[known], days=days[known])
    changes = dated.daily.changes(subject.members)
    edges, main = _spell_edges(changes, dated.daily.spell(subject.members))
    around = steps(dated.firsts[edges])[main:]
    trend = Trend(
        *("", (), *around[0]),
        probability=float(expit(subject.log_odds)),
        records=tuple(np.flatnonzero(inside).tolist()),
        kind=_kind(around),
        changes=tuple(steps(dated.firsts[changes])),
        examples=(),
    )
    return _Found(trend, dated.rows[subject.core], subject.log_odds)


def _of_levels(
    measure: str,
    values: np.ndarray,
    corpus: Analysed,
    timeline: Timeline,
    distinct: _Dated,
    candidates: list[np.ndarray],
    told: Sequence[_Found],
) -> Iterator[_Found]:
    """Without the texts of what is `told` already."""

    def trend(shift: Shift, dated: _Dated, rows: np.ndarray) -> Trend:
        steps = _steps(dated.firsts[shift.changes], values[rows], timeline.days[rows])
        # The main change is the one that is plainest, and not that of a day with three texts.
        runs = np.searchsorted(dated.firsts[shift.changes], timeline.days[rows], "right")
        sizes = [1 / np.sqrt(1 / one + 1 / next_) for one, next_ in pairwise(np.bincount(runs))]
        main = steps[int(np.argmax(np.multiply(sizes, [abs(s.after - s.before) for s in steps])))]
        return Trend(
            *(OVERALL, (), *main, float(expit(shift.log_odds)), tuple(np.sort(rows).tolist())),
            kind="rises" if main.after > main.before else "falls",
            changes=tuple(steps),
            examples=(),
            measure=measure,
        )

    free = np.ones(len(corpus), bool)
    for own in told:
        free[list(own.trend.records)] &= own.core is None
    known = ~np.isnat(timeline.days) & ~np.isnan(values)
    known &= corpus.has_words | (measure != "tone")
    counted = known & (corpus.lengths <= _FEW_WORDS)
    counted[distinct.rows] = True
    if not any(own.core is None for own in told):
        every = _Dated.of(np.flatnonzero(counted), timeline)
        levels = Levels(values[every.rows], every.calendar, every.daily)
        if shift := levels.overall(np.flatnonzero(free[every.rows])):
            yield _Found(trend(shift, every, np.flatnonzero(known)), None, shift.log_odds)
    levels = Levels(values[distinct.rows], distinct.calendar, distinct.daily)
    for shift in levels.within(candidates, free[distinct.rows]):
        rows = distinct.rows[shift.members]
        yield _Found(trend(shift, distinct, rows), rows, shift.log_odds)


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


def _steps(dates: np.ndarray, values: np.ndarray, days: np.ndarray) -> list[Step]:
    runs = np.searchsorted(dates, days, "right")
    means = (np.bincount(runs, values) / np.bincount(runs)).tolist()
    return [Step(date, *pair) for date, pair in zip(dates.tolist(), pairwise(means), strict=True)]


def _kind(steps: list[Step]) -> str:
    """By the main change, and by any that ends its spell."""
    _, before, after = steps[0]
    if after <= before:
        return "falls"
    if steps[-1].after < (before + after) / 2:
        return "spikes"
    return "appears" if before <= _ABSENT * after else "rises"
