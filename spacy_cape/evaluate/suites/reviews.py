"""The monthly report on real app reviews: what themes say of ratings, and what has changed."""

import warnings
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer

from ..._util.vectors import unit_rows
from ...api.cape import Cape
from ...api.themes import Themes
from ...api.trends import find_trends
from ...errors import LanguageWarning
from .. import peers
from ..context import Context
from ..data.opinions import Reviews, monthly_reviews
from ..results import Cell, Sheet, by_set

_HALVES, _SHUFFLES, _FALLS, _QUICK_RUNS = 40, 20, 10, 1
_FALL = 0.5  # stars


def reviews(context: Context) -> Iterator[Sheet]:
    months, cape = monthly_reviews(), Cape(context.table)
    (_, first), (_, second) = months.items()
    runs = (_HALVES, _SHUFFLES, _FALLS) if context.full else (_QUICK_RUNS,) * 3
    with warnings.catch_warnings(action="ignore", category=LanguageWarning):
        fitted = {name: Themes.fit(month.texts, model=cape) for name, month in months.items()}
        scores = {name: _explained(context, months[name], own) for name, own in fitted.items()}
        note = "The ratings are withheld. k-means gets as many groups as Themes chose."
        yield by_set("Variance of the stars explained", note, list(months), scores)._replace(
            digits=2
        )

        planted = Path(__file__).parent.parent.joinpath("data", "login_complaints.txt")
        rows = _new_subject(next(iter(fitted.values())), second, planted.read_text().splitlines())
        halves = [_halves_differ((first, second)[run % 2], cape, run) for run in range(runs[0])]
        rows["random halves of a month that are said to differ"] = [sum(halves), runs[0]]
        both = Reviews(*(np.concatenate(pair) for pair in zip(first, second, strict=True)))
        model = cape.adapt(list(dict.fromkeys(both.texts.tolist())), threads=1)
        found = [_finds_fall(both, model, run) for run in range(runs[2])]
        rows["falls of half a star that are found within two days"] = [sum(found), runs[2]]
        alarms = [bool(_shuffled_trends(both, both.stars, model, run)) for run in range(runs[1])]
        rows["shuffled dates that give any trend"] = [sum(alarms), runs[1]]
    yield Sheet("This month against last", "On the same reviews.", ["count", "of"], rows, 0)


def explained_variance(groups: np.ndarray, values: np.ndarray) -> float:
    groups = np.unique(groups, return_inverse=True)[1]
    means = np.bincount(groups, values) / np.bincount(groups)
    return float(1 - (values - means[groups]).var() / values.var())


def _explained(context: Context, month: Reviews, themes: Themes) -> dict[str, float]:
    texts, means = month.texts.tolist(), KMeans(len(themes), n_init=10, random_state=0)
    found = {
        "praise or not, by tone": Cape(context.table).tone(texts) > 0,
        "TF-IDF + k-means": means.fit_predict(TfidfVectorizer().fit_transform(texts)),
    }
    if encode := context.attempt("WordLlama", peers.wordllama):
        found["WordLlama + k-means"] = means.fit_predict(unit_rows(encode(texts)))
    found["Themes"] = themes.assignments
    return {row: explained_variance(groups, month.stars) for row, groups in found.items()}


def _new_subject(themes: Themes, month: Reviews, planted: list[str]) -> dict[str, list[Cell]]:
    grown = themes.extend([*month.texts.tolist(), *planted])
    sizes = np.bincount(grown.predict(planted), minlength=len(grown) + 1)[len(themes) :]
    return {
        "planted complaints that form one new theme": [int(sizes.max()), len(planted)],
        "new themes that are not of those": [int((sizes[:-1] < 2).sum()), len(grown) - len(themes)],
    }


def _halves_differ(month: Reviews, cape: Cape, run: int) -> bool:
    order = np.random.default_rng(run).permutation(len(month.texts))
    old, new = (Reviews(*(part[rows] for part in month)) for rows in (order[::2], order[1::2]))
    themes = Themes.fit(old.texts.tolist(), model=cape).extend(new.texts.tolist())
    changes = themes.compare(new.texts.tolist(), old.texts.tolist(), new.stars, old.stars)
    every = (own for change in changes for own in (change, *change.subthemes))
    return any(theme.new for theme in themes) or any(own.probability > 0.5 for own in every)


def _shuffled_trends(reviews: Reviews, stars: np.ndarray, model: Cape, run: int) -> list:
    days = np.random.default_rng(run).permutation(reviews.days)
    return find_trends(reviews.texts.tolist(), days, model, ratings=stars, adapt=False)


def _finds_fall(reviews: Reviews, model: Cape, run: int) -> bool:
    """From a random day on, so many reviews lose a star that the mean falls by half of one."""
    days = (random := np.random.default_rng(run)).permutation(reviews.days)
    start = random.choice(np.unique(days)[3:-3])
    lowered = (days >= start) & (reviews.stars > 1)
    lowered &= random.random(len(days)) < _FALL / (reviews.stars > 1).mean()
    return any(
        (trend.measure, trend.kind) == ("rating", "falls")
        and abs(trend.date - start.item()) <= timedelta(2)
        for trend in _shuffled_trends(reviews, reviews.stars - lowered, model, run)[:1]
    )
