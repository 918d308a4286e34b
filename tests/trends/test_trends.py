"""Trends: their maths, what is and is not a change, dates, and the command."""

import csv
import random
from datetime import date, datetime, timedelta
from itertools import pairwise, product
from math import exp, lgamma, log

import numpy as np
import openpyxl
import pandas as pd
import pytest
from stand_ins import TOPICS
from support import SAMPLE, cli, data_of

from spacy_cape import CapeError, CapeWarning, find_trends
from spacy_cape.readers.dates import read_days
from spacy_cape.trends.changes import likeliest_changes, log_bayes_factors, share_runs

FIRST, DAYS = date(2024, 1, 1), 40
USUAL = ("space", "food", "sport", "money")
INBOX = SAMPLE / "inbox.csv"


def corpus(*spells, usual=USUAL, seed=0):
    """Texts, dates and topics. Each spell is a topic, its count, and its first and last day."""
    draw, rows = random.Random(seed), []
    for topic, count, first, last in [*((topic, 300, 0, DAYS - 1) for topic in usual), *spells]:
        for n in range(count):
            day = first + n % (last - first + 1) if count < 300 else draw.randint(first, last)
            rows.append((" ".join(draw.sample(TOPICS[topic].split(), 6)), day, topic))
    draw.shuffle(rows)
    texts, days, topics = map(list, zip(*rows, strict=True))
    return texts, [FIRST + timedelta(day) for day in days], np.array(topics)


def trends_in(texts, dates, **settings):
    return find_trends(texts, dates, adapt=False, **settings)


@pytest.mark.parametrize("seed", range(3))
def test_the_recursion_is_a_sum_over_every_segmentation(seed):
    draw, periods = np.random.default_rng(seed), 7
    totals = draw.integers(5, 40, periods)
    counts = draw.binomial(totals, draw.choice([0.02, 0.3], periods))
    a, b = 0.5, 0.5 * (totals.sum() - counts.sum() + 1) / (counts.sum() + 1)

    def log_beta(a, b):
        return lgamma(a) + lgamma(b) - lgamma(a + b)

    def evidence(cuts):
        runs = [(counts[i:j].sum(), totals[i:j].sum()) for i, j in pairwise([0, *cuts, periods])]
        return exp(sum(log_beta(a + k, b + n - k) - log_beta(a, b) for k, n in runs))

    every = [np.flatnonzero([0, *m]).tolist() for m in product([0, 1], repeat=periods - 1)][1:]
    priors = np.array([periods ** -float(len(cuts)) for cuts in every])
    joint = priors * list(map(evidence, every))
    expected = log(joint.sum() / priors.sum() / evidence([]))
    assert log_bayes_factors(counts[None, None], totals[None])[0] == pytest.approx(expected)
    assert likeliest_changes(share_runs(counts[None, None], totals[None])) == every[joint.argmax()]


@pytest.mark.parametrize(
    ("spells", "kind", "day", "changes"),
    [
        ([("music", 30, 30, 39)], "appears", 30, 1),
        ([("music", 15, 39, 39)], "appears", 39, 1),
        ([("music", 30, 10, 12)], "spikes", 10, 2),
        ([("music", 60, 0, 19)], "falls", 20, 1),
        ([("music", 80, 0, 39), ("music", 120, 25, 39)], "rises", 25, 1),
        ([("music", 45, 8, 10), ("music", 24, 30, 32)], "spikes", 8, 4),
    ],
)
def test_a_subject_is_reported_once_with_its_day(spells, kind, day, changes):
    texts, dates, topics = corpus(*spells)
    (trend,) = trends_in(texts, dates)
    assert (trend.kind, trend.date, len(trend.changes)) == (kind, FIRST + timedelta(day), changes)
    records = list(trend.records)
    assert set(topics[records]) == {"music"} and len(records) > 0.8 * sum(topics == "music")
    assert trend.keywords[0].split()[0] in TOPICS["music"] and trend.probability > 0.99
    earlier = np.array(dates) < trend.date
    assert trend.before == pytest.approx(earlier[records].sum() / earlier.sum())


def test_two_subjects_at_once_are_two_trends_and_nothing_else_falls():
    texts, dates, topics = corpus(("music", 290, 30, 39), ("health", 40, 30, 39))
    found = trends_in(texts, dates)
    assert [set(topics[list(trend.records)]) for trend in found] == [{"music"}, {"health"}]


def test_more_of_everything_is_no_change():
    texts, dates, _ = corpus(*((topic, 200, 35, 39) for topic in USUAL))
    assert trends_in(texts, dates) == []


@pytest.mark.parametrize(
    "copy", ["{text}", "RT @fan{n}: {text} http://t.example/{n}", "{text} {n}"]
)
def test_a_burst_of_copies_is_no_change(copy):
    texts, dates, _ = corpus()
    copies = [copy.format(text="The choir sings a new song", n=n) for n in range(200)]
    assert trends_in(texts + copies, dates + [FIRST + timedelta(33)] * 200) == []


def test_texts_that_are_said_all_the_time_do_not_seem_to_fade():
    texts, dates, topics = corpus(("music", 1000, 0, 39))
    stock = [text for text, topic in zip(texts, topics, strict=True) if topic == "music"][:50]
    texts = [stock[n % 50] if topics[n] == "music" else text for n, text in enumerate(texts)]
    assert trends_in(texts, dates) == []


def test_a_long_span_is_compared_by_the_month_and_dated_by_the_day():
    texts, dates, _ = corpus(("music", 40, 30, 39))
    spread = [FIRST + 50 * (day - FIRST) + timedelta(n % 50) for n, day in enumerate(dates)]
    (trend,) = trends_in(texts, spread)
    assert abs((trend.date - FIRST).days - 1500) < 50


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-25", "2024-03-25T23:30:00-08:00", "2024/3/25", "20240325", " 25/03/2024 "),
        *("3/25/24 1:05 PM", "25.03.2024", "25 March 2024", "Mar 25th, 2024", "25-Mar-24"),
        *("Mon Mar 25 11:35:52 +0000 2024", "Mon, 25 Mar 2024 10:00:00 GMT", "2024年3月25日"),
        *("45376", 45376.5, 1711360000, "1711360000000", 20240325, date(2024, 3, 25)),
        *(datetime(2024, 3, 25, 9), np.datetime64("2024-03-25T09"), pd.Timestamp("2024-03-25")),
    ],
)
def test_dates_as_they_are_written(cell):
    assert read_days([cell], {}).tolist() == [date(2024, 3, 25)]


def test_a_column_settles_the_order_or_the_user_is_asked():
    assert read_days(["01/02/2024", "13/02/2024"], {})[0].item() == date(2024, 2, 1)
    assert read_days(["01/02/2024", "02/13/2024"], {})[0].item() == date(2024, 1, 2)
    assert read_days(["01/02/2024", "2024/01/03"], {"day_first": True}).tolist() == [
        date(2024, 2, 1),
        date(2024, 1, 3),
    ]
    with pytest.raises(CapeError, match="Date 1: .* could be swapped. Pass --day-first"):
        read_days(["01/01/2024", "01/02/2024"], {})
    with pytest.raises(CapeError, match="first in '13/02/2024' at Date 0, and second in"):
        read_days(["13/02/2024", "02/13/2024"], {})
    with pytest.warns(CapeWarning, match="3 texts, first at Date 1"):
        assert np.isnat(read_days(["2024", "", pd.NaT, float("nan")], {})).sum() == 3


@pytest.mark.parametrize(
    "cell", ["soon", "25 March", "Monday", "10:30", 7, "31/02/2024", "03/25/24", []]
)
def test_what_is_no_whole_date_is_refused(cell):
    with pytest.raises(CapeError, match="Date 0: .* cannot be read as a date"):
        read_days([cell], {"day_first": True})


@pytest.mark.parametrize(
    ("dates", "message"),
    [([FIRST], "1 dates for 2 texts"), ([FIRST] * 2, "within one day"), ("date", "Give a list")],
)
def test_bad_dates_are_explained(dates, message):
    with pytest.raises(CapeError, match=message):
        find_trends(["Bread.", "Moons."], dates)


def test_the_command_on_a_workbook(tmp_path):
    with INBOX.open(encoding="utf8") as file:
        header, *rows = csv.reader(file)
    book, source, out = openpyxl.Workbook(), tmp_path / "inbox.xlsx", tmp_path / "trends.csv"
    for row in [header, *([date.fromisoformat(day), *rest] for day, *rest in rows)]:
        book.active.append(row)
    book.save(source)
    shown = cli("trends", source, "-o", out, "--html", tmp_path / "page.html").stdout
    assert shown == cli("trends", INBOX).stdout and "appears on 2025-03-24, from 0.0%" in shown
    with out.open(encoding="utf-8-sig") as file:
        assert all("heater" in row["text"] for row in csv.DictReader(file))
    assert (
        "appears on 2025-03-24"
        in data_of((tmp_path / "page.html").read_text("utf8"))["trends"][0]["story"]
    )


def test_the_command_says_when_nothing_has_changed(tmp_path):
    (source := tmp_path / "quiet.csv").write_text("".join(INBOX.read_text().splitlines(True)[:80]))
    assert cli("trends", source).stdout.startswith("Nothing has changed in 79 texts")
    assert "Name one with --date-column" in cli("trends", SAMPLE / "texts.csv", code=1).stderr
