"""No answer is made up, and no figure is surer than it may be."""

import random
import re
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from support import about, cli, data_of, read_table, sample_rows, write_table

from spacy_cape import CapeError, Classifier, Index, Themes, find_trends
from spacy_cape.evaluate.results import Sheet

pytestmark = pytest.mark.usefixtures("at_home")
TEXTS, LABELS = map(list, zip(*sample_rows(), strict=True))
WORDS = {label: re.findall(r"\w{5,}", " ".join(about(label))) for label in sorted(set(LABELS))}


def test_a_row_with_no_words_gets_no_label(slim_folder):
    write_table(
        "in.csv",
        [["id", "text", "label"], *zip(range(40), TEXTS, LABELS, strict=True), [40, "?", ""]],
    )
    cli(
        "classify",
        "in.csv",
        "out.csv",
        "--other",
        "other",
        "--probabilities",
        "--model",
        slim_folder,
    )
    assert set(read_table("out.csv")[-1].values()) == {"40", "?", ""}


def test_what_a_blank_text_gets_is_no_theme(slim):
    themes = Themes.fit(TEXTS, 4, slim)
    with pytest.raises(CapeError, match="no theme -1"):
        themes[themes.predict(["???"])[0]]


@pytest.mark.parametrize("several", [False, True])
def test_copies_of_a_text_share_a_fold(slim, several):
    coins = random.Random(1).choices("ab", k=len(TEXTS))
    texts = [f"{text.upper()} {n}" if n else text for n in range(3) for text in TEXTS]
    labels = [[coin] if several else coin for coin in coins * 3]
    assert Classifier.fit(texts, labels, model=slim, multi_label=several).accuracy < 0.7


def coded_texts(count):
    """Each has up to two subjects, in few words, and some stray ones."""
    draw = random.Random(0)
    codes = [
        sorted(set(draw.choices(list(WORDS), [8, 4, 2, 1], k=draw.randrange(3))))
        for _ in range(count)
    ]
    strays = sum(WORDS.values(), [])
    words = (
        [*(w for c in own for w in draw.sample(WORDS[c], 3)), draw.choice(strays)] for own in codes
    )
    return list(map(" ".join, words)), codes


def test_intervals_hold_though_only_doubtful_rows_are_labelled(slim):
    (texts, codes), held, right_enough = coded_texts(1200), [], []
    for draw in range(3):
        rest = np.random.default_rng(draw).permutation(len(texts))[50:]
        for _ in range(4):
            given = [None if row in rest else own for row, own in enumerate(codes)]
            fitted = Classifier.fit(texts, given, model=slim, adapt=False, multi_label=True)
            asked, truth = [texts[row] for row in rest], [codes[row] for row in rest]
            for label, (_, low, high) in fitted.shares(asked).items():
                held.append(low <= np.mean([label in own for own in truth]) <= high < low + 0.25)
            right = np.mean([a == b for a, b in zip(fitted.predict(asked), truth, strict=True)])
            low, high = fitted.report.accuracy_interval
            right_enough.append(low <= right <= high < low + 0.3)
            chances = fitted.predict_proba(asked)
            rest = rest[np.maximum(chances, 1 - chances).prod(axis=1).argsort()[80:]]
    assert np.mean(held) >= 0.85 and np.mean(right_enough) >= 0.8


def test_the_labels_that_look_wrong_are_few_and_the_surest_first(slim):
    texts, codes = coded_texts(350)
    suspects = Classifier.fit(texts, codes, model=slim, multi_label=True).report.suspects
    chances = [suspect.probability for suspect in suspects]
    assert 0 < len(suspects) <= 21 and chances == sorted(chances) and chances[-1] < 0.25


def test_an_interval_is_printed_only_where_labels_can_check_it(slim_folder):
    write_table(
        "in.csv", [["text", "label"], *([t, LABELS[n] * (n % 2)] for n, t in enumerate(TEXTS))]
    )
    run = ("classify", "in.csv", "out.csv", "--model", slim_folder)
    assert " to " not in cli(*run, "--names", "food,sky").stdout
    done = cli(*run)
    assert done.stdout.count(" to ") == 4 and re.search(
        r"right \d+% to \d+% of the time", done.stderr
    )


def test_each_breakdown_is_given(slim_folder):
    write_table(
        "in.csv",
        [["text", "score", "version"], *([t, n % 2, f"v{n % 3}"] for n, t in enumerate(TEXTS))],
    )
    options = ("--by", "score", "--by", "version", "--html", "page.html", "--model", slim_folder)
    shown = cli("themes", "in.csv", "out.csv", *options).stdout
    assert "by score:" in shown and "by version:" in shown
    groupings = data_of(Path("page.html").read_text("utf8"))["groupings"]
    assert [own["title"] for own in groupings] == ["score", "version"]


def test_an_unknown_word_has_no_neighbours(cape):
    with pytest.raises(CapeError, match="'kubernetes' is unknown"):
        cape.most_similar("kubernetes")


def test_a_respelt_query_is_no_sure_match(cape):
    index = Index.build([*TEXTS, "Macrocytic anaemia needs folate."], model=cape, adapt=False)
    (typed,), (respelt,) = (index.search(query, 1) for query in ("macrocytic", "microcytic"))
    assert respelt.respelt and 0.5 < respelt.match < 0.8 < 0.9 < typed.match


def dated(busy, rising=False, days=45):
    """Football is common on the `busy` weekdays. If `rising`, finance comes for ten days."""
    draw = random.Random(0)
    dates = [date(2025, 3, 1) + timedelta(n // 14) for n in range(days * 14)]
    weights = (
        [1, 1, 2 * (rising and (dates[-1] - d).days < 10), 6 * (d.weekday() in busy)] for d in dates
    )
    topics = [draw.choices(list(WORDS), own)[0] for own in weights]
    return [" ".join(draw.sample(WORDS[topic], 8)) for topic in topics], dates


@pytest.mark.parametrize("period", ["day", "week"])
@pytest.mark.parametrize("busy", [(5, 6), (0,)])
def test_a_weekly_rhythm_is_no_trend(slim, busy, period):
    assert find_trends(*dated(busy), slim, period=period) == []


def test_a_change_is_found_beside_a_rhythm(slim):
    first, *_ = find_trends(*dated((5, 6), rising=True), slim)
    assert first.date == date(2025, 4, 5) and first.keywords[0].split()[0] in WORDS["finance"]


def test_a_table_of_figures_cannot_repeat_a_columns_name():
    with pytest.raises(CapeError, match="two columns 'again'"):
        Sheet("Speed", "", ["again", "again"], {"ours": [1, 2]}).only([])
