"""Changes in ratings and tone."""

from datetime import date, timedelta
from itertools import pairwise, product

import numpy as np
import pytest
from reviews import USUAL, reviews, write_reviews
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from support import cli

from spacy_cape import find_trends
from spacy_cape.trends.changes import likeliest_changes, log_evidence, mean_runs, share_runs

START = date(2024, 11, 15)
TEXTS, STARS, DAYS, SUBJECTS = map(np.array, reviews(**{k: 3 * n for k, n in USUAL.items()}))
NOISY = STARS + np.random.default_rng(0).normal(0, 0.5, len(STARS))


def trends(texts=TEXTS, ratings=None, days=DAYS):
    return find_trends(texts.tolist(), days.tolist(), ratings=ratings, adapt=False)


def test_the_evidence_for_a_mean_is_a_sum_over_segmentations():
    values = np.random.default_rng(0).normal([0, 0, 2, 2, 1])

    def evidence(cuts):
        runs = (values[i:j] for i, j in pairwise([0, *cuts, 5]))
        return sum(multivariate_normal.logpdf(own, cov=np.eye(len(own)) + 0.49) for own in runs)

    every = [np.flatnonzero([0, *m]).tolist() for m in product([0, 1], repeat=4)][1:]
    priors = np.array([-len(cuts) * np.log(5) for cuts in every])
    expected = logsumexp(priors + list(map(evidence, every))) - logsumexp(priors) - evidence([])
    steady, changed = log_evidence(mean_runs(np.ones((1, 5)), values[None], 0.7))
    assert changed - steady == pytest.approx(expected)


def test_keeping_only_the_likeliest_runs_still_finds_the_days():
    rates = np.repeat([0.05, 0.3, 0.05], [300, 200, 230])
    counts = np.random.default_rng(0).binomial(100, rates)[None, None]
    assert likeliest_changes(share_runs(counts, np.full((1, 730), 100))) == [300, 500]


def test_a_fall_in_all_ratings_is_reported_once():
    (trend,) = trends(ratings=NOISY - (DAYS >= START))
    assert (trend.name, trend.measure, trend.kind) == ("all texts", "rating", "falls")
    assert abs(trend.date - START) <= timedelta(2)
    assert trend.before == pytest.approx((NOISY - (DAYS >= START))[trend.date > DAYS].mean())


def test_a_fall_within_a_subject_is_named():
    found = trends(ratings=NOISY - 2.5 * ((DAYS >= START) & (SUBJECTS == "clean")))
    within = [trend for trend in found if trend.name != "all texts"]
    assert within and all("clean" in trend.name and trend.kind == "falls" for trend in within)
    assert within[0].date == START and within[0].story.startswith(
        "rating falls on 2024-11-15, from"
    )


def test_without_ratings_a_change_of_tone_is_reported():
    turned = (DAYS >= START) & (SUBJECTS == "praise")
    texts = np.where(turned, np.char.add("Not ", np.char.replace(TEXTS, "Very ", "")), TEXTS)
    assert ("tone", "falls") in {(trend.measure, trend.kind) for trend in trends(texts)}


@pytest.mark.parametrize("seed", range(3))
def test_random_dates_and_a_weekly_rhythm_give_nothing(seed):
    days = np.random.default_rng(seed).permutation(DAYS)
    assert trends(ratings=NOISY - [day.weekday() > 4 for day in days], days=days) == []


def test_the_command_and_a_path_take_a_column_of_ratings(tmp_path):
    source = write_reviews(tmp_path / "in.csv", TEXTS, STARS - (DAYS >= START), DAYS)
    (trend,) = find_trends(source, "date", ratings="stars", adapt=False)
    assert trend.story in cli("trends", source, "--rating-column", "stars", "--no-adapt").stdout
