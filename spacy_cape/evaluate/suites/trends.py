"""`find_trends` on planted subjects, on shuffled dates and on real events, beside peers."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import CountVectorizer

from ..._util.vectors import unit_rows
from ...api.cape import Cape
from ...api.trends import find_trends
from ...trends.changes import likeliest_changes, log_bayes_factors, share_runs
from ...trends.subjects import needed_evidence
from .. import peers
from ..context import Context
from ..data.dated import crisis_tweets, newswire
from ..data.labelled import INTENT_SETS, Labelled, labelled
from ..results import Cell, Sheet

OURS = "find_trends"
_TEXTS, _DAYS, _SIZES = 5000, 50, (60, 30, 15)
_RUNS, _QUICK_RUNS, _SHUFFLES = 10, 1, 2  # Each run's texts are shuffled so often in each way.
_FIRST_DAY, _WEEK = date(2024, 1, 1), np.array([5, 5, 4, 4, 3, 1, 1])
_BURSTS, _COPIES, _CLUSTERS = 10, 40, 100
_CRASH = date(1987, 10, 19)


class Alarm(NamedTuple):
    rows: np.ndarray
    day: int


# From the texts to a search of them, which takes each one's number among those and its day.
Search = Callable[[np.ndarray, np.ndarray], list[Alarm]]
Method = Callable[[list[str]], Search]


def trends(context: Context) -> Iterator[Sheet]:
    methods: dict[str, Method] = {"each word": _words}
    if context.full and context.attempt("BERTopic", partial(peers.peer_module, "bertopic")):
        methods |= context.available(
            {"BERTopic on MiniLM": lambda: partial(_topics, peers.minilm())}
        )
    methods[f"k-means on CAPE, k = {_CLUSTERS}"] = partial(_clusters, Cape(context.table))
    methods[OURS] = partial(_ours, Cape(context.table))
    runs, sets = _RUNS if context.full else _QUICK_RUNS, context.each(INTENT_SETS, labelled)
    if sets:
        found = {
            row: [_trials(method, data, runs) for data in sets.values()]
            for row, method in methods.items()
        }
        yield Sheet(
            "A planted subject",
            f"The percentage of {runs} runs in which so many texts, in the last fifth of {_DAYS} "
            f"days and among {_TEXTS:,}, are the first report, within two days.",
            [f"{name}: {size}" for name in sets for size in _SIZES],
            {row: [hits for planted, _ in own for hits in planted] for row, own in found.items()},
            0,
        )
        yield Sheet(
            "False alarms",
            f"The percentage of {runs * _SHUFFLES * len(sets)} runs with random dates "
            "that report anything.",
            ["even", "weekly rhythm", "rhythm and reposts"],
            {
                row: np.mean([alarms for _, alarms in own], axis=0).tolist()
                for row, own in found.items()
            },
            0,
        )
    if context.full:
        events = {"CrisisLex": partial(_crises, context), "Reuters": partial(_crash, context)}
        note = "An event is found by a trend that is mostly its texts, and is dated within a week."
        yield Sheet(
            "Real events", note, ["events", "found", "trends"], context.available(dict(events)), 0
        )


def _trials(method: Method, data: Labelled, runs: int) -> tuple[list[float], np.ndarray]:
    """Percentages: of hits for each size, and of alarms for each kind of calendar."""
    hits, alarms = np.zeros((runs, len(_SIZES))), []
    classes, counts = np.unique(data.train_labels, return_counts=True)
    start = _DAYS - _DAYS // 5
    for run in range(runs):
        random = np.random.default_rng(run)
        inside = data.train_labels == random.choice(classes[counts >= max(_SIZES)])
        usual = random.permutation(np.flatnonzero(~inside))[:_TEXTS]
        for column, size in enumerate(_SIZES):
            rows = np.append(usual, random.permutation(np.flatnonzero(inside))[:size])
            search, every = method([data.train[row] for row in rows]), np.arange(len(rows))
            days = random.integers(np.where(inside[rows], start, 0), _DAYS)
            hits[run, column] = any(
                inside[rows[first.rows]].mean() >= 0.5 and abs(first.day - start) <= 2
                for first in search(every, days)[:1]
            )
        for _ in range(_SHUFFLES):
            alarms.append([bool(search(*dated)) for dated in _without_change(len(rows), random)])
    return (100 * hits.mean(axis=0)).tolist(), 100 * np.mean(alarms, axis=0)


def _without_change(
    count: int, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    rows, volume = np.arange(count), np.resize(_WEEK, _DAYS)
    yield rows, random.integers(_DAYS, size=count)
    yield rows, (days := random.choice(_DAYS, count, p=volume / volume.sum()))
    rows = np.append(rows, np.repeat(random.integers(count, size=_BURSTS), _COPIES))
    yield rows, days[rows]


def _ours(cape: Cape, texts: list[str]) -> Search:
    model = cape.adapt(list(dict.fromkeys(texts)), threads=1)

    def search(rows: np.ndarray, days: np.ndarray) -> list[Alarm]:
        posts = [
            f"RT @reader{n}: " * (n != row) + texts[row] for n, row in enumerate(rows.tolist())
        ]
        found = find_trends(posts, np.datetime64(_FIRST_DAY) + days, model, adapt=False)
        return [Alarm(np.array(t.records), (t.date - _FIRST_DAY).days) for t in found]

    return search


def _tested(subjects: Sequence[np.ndarray], texts: int) -> Search:
    """Others' subjects under our test, since a curve over time says nothing by itself."""

    def search(rows: np.ndarray, days: np.ndarray) -> list[Alarm]:
        once = days[:texts]  # Reposts are left out for them, as find_trends would.
        totals = np.bincount(once, minlength=_DAYS)
        counts = np.array([np.bincount(once[own], minlength=_DAYS) for own in subjects])
        evidence = log_bayes_factors(counts[:, None], totals[None])
        if evidence[best := int(evidence.argmax())] <= needed_evidence(len(subjects)):
            return []
        return [
            Alarm(
                subjects[best], likeliest_changes(share_runs(counts[[best], None], totals[None]))[0]
            )
        ]

    return search


def _members(labels: np.ndarray) -> list[np.ndarray]:
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _words(texts: list[str]) -> Search:
    uses = CountVectorizer(min_df=5).fit_transform(texts).tocsc()
    return _tested(np.split(uses.indices, uses.indptr[1:-1]), len(texts))


def _clusters(cape: Cape, texts: list[str]) -> Search:
    means = KMeans(min(_CLUSTERS, len(texts) // 5), random_state=0)
    return _tested(_members(means.fit_predict(cape.encode(texts, normalize=True))), len(texts))


def _topics(encode: peers.Encode, texts: list[str]) -> Search:
    model = peers.peer_module("bertopic").BERTopic()
    model.umap_model.set_params(random_state=0, n_jobs=1)
    model.hdbscan_model.set_params(core_dist_n_jobs=1)
    topics, _ = model.fit_transform(texts, unit_rows(encode(texts)))
    return _tested(_members(np.array(topics)), len(texts))


def _crises(context: Context) -> list[Cell]:
    """An event's date is that of its twentieth tweet."""
    texts, days, events = zip(*crisis_tweets(), strict=True)
    found, told = find_trends(texts, days, Cape(context.table)), set()
    for trend in found:
        ((event, count),) = Counter(events[row] for row in trend.records).most_common(1)
        began = sorted(day for day, own in zip(days, events, strict=True) if own == event)[19]
        if 2 * count > len(trend.records) and abs((trend.date - began).days) <= 7:
            told.add(event)
    return [len(set(events)), len(told), len(found)]


def _crash(context: Context) -> list[Cell]:
    """A trend is of the crash if it is a rise at that time, and is named for stocks."""
    texts, days, _ = zip(*newswire(), strict=True)
    found = find_trends(texts, days, Cape(context.table))
    rises = (t for t in found if t.after > t.before and abs((t.date - _CRASH).days) <= 7)
    return [1, int(any("stock" in trend.name.lower() for trend in rises)), len(found)]
