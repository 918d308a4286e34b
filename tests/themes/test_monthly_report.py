"""Themes of opinions, their ratings and sub-themes, and this month against last."""

import csv
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from reviews import reviews, write_reviews
from scipy.integrate import quad
from scipy.stats import norm
from stand_ins import TOPICS
from support import cli, made_up_corpus

from spacy_cape import Cape, CapeError, CapeWarning, Themes
from spacy_cape.themes.figures import _log_bayes_factor

TEXTS, STARS, DAYS, SUBJECTS = reviews()


@pytest.fixture(scope="module")
def themes():
    return Themes.fit(TEXTS, ratings=STARS, clean=False)  # They would pass for templates.


@pytest.fixture(scope="module")
def saved(themes, tmp_path_factory):
    themes.save(folder := tmp_path_factory.mktemp("reviews") / "saved")
    return folder


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def theme_of(themes, subject):
    own = themes.assignments[np.array(SUBJECTS) == subject]
    return themes[Counter(own.tolist()).most_common(1)[0][0]]


def test_complaints_and_praise_of_one_subject_are_apart(themes):
    praises = np.array(STARS) > 3
    assert all(len(set(praises[themes.assignments == n])) == 1 for n in range(len(themes)))
    good, bad = themes.predict(["The driver was friendly", "The driver was not friendly"])
    assert themes[good].tone > 0 > themes[bad].tone


def test_bare_verdicts_have_one_theme_a_side(themes):
    general = [theme for theme in themes if theme.general]
    assert general == [theme_of(themes, "praise"), theme_of(themes, "blame")]
    assert [theme.size for theme in general] == [120, 40]
    assert [themes[n] for n in themes.predict(["Very good", "Not good"])] == general


def test_a_given_number_holds_for_opinions():
    for count in (1, 2, 3, 4, 9):
        assert len({t.name for t in Themes.fit(TEXTS, count, clean=False) if t.size}) == count


def test_reports_of_wins_and_losses_are_not_split_by_tone():
    draw, ends = random.Random(0), ["a brilliant win", "a dismal defeat"] * 20
    words = [TOPICS[topic].split() for topic in ("sport", "money")]
    texts = [f"{' '.join(draw.sample(own, 10))}: {end}." for own in words for end in ends]
    assert abs(Cape.load().tone(texts)).mean() > 0.4
    assert Themes.fit(texts, 2).assignments.tolist() in ([0] * 40 + [1] * 40, [1] * 40 + [0] * 40)


def test_a_name_is_a_phrase_of_the_themes_texts(themes):
    assert "cancellation fee" in theme_of(themes, "fee").name
    for number, theme in enumerate(themes):
        own = [
            text.lower() for text, n in zip(TEXTS, themes.assignments, strict=True) if n == number
        ]
        assert sum(theme.name.lower() in text for text in own) > 1


def test_ratings_are_counted_and_shape_nothing(themes):
    assert np.array_equal(themes.assignments, Themes.fit(TEXTS, clean=False).assignments)
    stars = np.array(STARS)
    for edited in (themes, themes.merge([0, 2, 3])):
        for number, theme in enumerate(edited):
            inside = edited.assignments == number
            assert theme.rating == pytest.approx(stars[inside].mean())
            assert theme.impact == pytest.approx(stars[~inside].mean() - stars.mean())


def test_ratings_are_read_as_people_write_them():
    cells = ["4 stars", "4/5", "★★★★☆", "4,0", "4 - Satisfied", "4.0 out of 5", 4, "", None]
    (theme,) = Themes.fit(TEXTS[:9], 1, ratings=cells, adapt=False)
    assert (theme.rating, theme.rated, theme.impact) == (4, 7, None)
    with pytest.raises(CapeError, match="Rating 1: 'good' cannot be read"):
        Themes.fit(TEXTS[:2], ratings=[1, "good"])
    with pytest.raises(CapeError, match="1 ratings for 2 texts"):
        Themes.fit(TEXTS[:2], ratings=[1])


def test_a_large_theme_has_subthemes_that_are_saved(tmp_path):
    texts = made_up_corpus(400)
    (theme,) = found = Themes.fit(texts, 1)
    parts = found.predict_subthemes(texts)
    assert len(theme.subthemes) > 2 and np.array_equal(parts[8:], parts[:-8])  # one for a topic
    assert np.bincount(parts).tolist() == [part.size for part in theme.subthemes]
    found.rename({(0, 1): "Two", (0, 2): "Two"}).save(tmp_path / "saved")
    loaded = Themes.load(tmp_path / "saved")
    assert (loaded[0].subthemes[0].name, loaded[0].subthemes[0].examples) == ("Two", ())
    assert np.array_equal(loaded.predict_subthemes(texts) == 0, np.isin(parts, [1, 2]))


def test_hindi_in_latin_letters_is_no_theme():
    hindi = [f"{word} bahut bekar hai koi nahi aata" for word in ("driver", "app", "gadi", "auto")]
    with pytest.warns(CapeWarning, match="hi-Latn"):
        assert set(Themes.fit(TEXTS + hindi, adapt=False).assignments[-4:]) == {-1}


def test_a_group_that_fits_no_theme_becomes_one(themes, saved, tmp_path):
    texts, stars, _, subjects = reviews(1, seat=30)
    grown = Themes.load(saved).extend(texts, stars)
    assert list(grown)[:-1] == list(Themes.load(saved))
    new, is_seat = grown[len(themes)], np.array(subjects) == "seat"
    assert (new.new, new.size, new.rating) == (True, 30, 1) and "seat" in new.name
    assert np.array_equal(
        grown.predict(texts), np.where(is_seat, len(themes), themes.predict(texts))
    )
    grown.save(tmp_path / "grown")
    again = Themes.load(tmp_path / "grown").extend(reviews(2, seat=30)[0])
    assert list(again) == [replace(t, new=False, examples=()) for t in grown]


@pytest.mark.parametrize("seed", range(1, 5))
def test_more_of_the_same_is_no_change(themes, seed):
    texts, stars, *_ = reviews(seed)
    assert len(themes.extend(texts)) == len(themes)
    assert max(own.probability for own in themes.compare(texts, TEXTS, stars, STARS)) < 0.5


def test_a_change_of_share_or_rating_is_told(themes):
    texts, stars, _, subjects = reviews(1, fee=170)
    stars = [own - (subject == "clean") * 2 for own, subject in zip(stars, subjects, strict=True)]
    changes = {own.name: own for own in themes.compare(texts, TEXTS, stars, STARS)}
    fee, clean = (changes[theme_of(themes, subject).name] for subject in ("fee", "clean"))
    assert fee.share_probability > 0.9 > 0.1 > fee.rating_probability
    assert (clean.rating_before, clean.rating) == (
        4,
        2,
    ) and "rating from 4.00 to 2.00" in clean.story


def test_the_bayes_factor_is_an_integral():
    some = quad(lambda effect: norm.pdf(2.5, effect) * norm.pdf(effect, 0, 3), -30, 30)[0]
    assert _log_bayes_factor(2.5**2, 9) == pytest.approx(np.log(some / norm.pdf(2.5)))


@pytest.mark.parametrize("is_saved", [True, False])
def test_the_monthly_command(themes, saved, is_saved, tmp_path):
    last = write_reviews(tmp_path / "last.csv", TEXTS, STARS, DAYS)
    this = write_reviews(tmp_path / "this.csv", *reviews(1, seat=30))
    out, summary = tmp_path / "out.csv", tmp_path / "summary.csv"
    options = ["--baseline", last, "--rating-column", "stars", "--summary", summary]
    said = cli(
        "themes", this, out, *options, *(["--model", saved] if is_saved else ["--no-clean"])
    ).stdout
    rows, table = rows_of(out), [row for row in rows_of(summary) if not row["parent"]]
    assert [row["name"] for row in table[:-1]] == [theme.name for theme in themes]
    assert (table[-1]["new"], float(table[-1]["share_before"])) == ("true", 0)
    assert float(table[-1]["change_probability"]) > 0.99 and f"{table[-1]['name']} [new]" in said
    assert f"and {np.mean(STARS):.2f} in the baseline" in said
    for row in table:
        own = [r for r in rows if r["theme"] == row["name"]]
        for figure, column in {"rating": "stars", "tone": "tone"}.items():
            mean = np.mean([float(r[column]) for r in own])
            assert float(row[figure]) == pytest.approx(mean, abs=0.01)
    write_reviews(last, *[[]] * 3)
    assert "has no texts to compare" in cli("themes", this, out, *options[:4], code=1).stderr


def test_split_keeps_the_parent_and_its_parts_can_be_renamed(themes, saved, tmp_path):
    source, out = write_reviews(tmp_path / "in.csv", TEXTS, STARS, DAYS), tmp_path / "out.csv"
    summary, mine, name = tmp_path / "summary.csv", tmp_path / "mine", theme_of(themes, "fee").name
    options = "--split", f"{name}=2", "--summary", summary, "--save", mine
    cli("themes", source, out, "--model", saved, *options)
    assert [row["theme"] for row in rows_of(out)] == [themes[n].name for n in themes.assignments]
    parts = [row for row in rows_of(summary) if row["parent"] == name]
    sizes = Counter(row["subtheme"] for row in rows_of(out) if row["theme"] == name)
    assert len(parts) == 2 and sizes == {row["name"]: int(row["size"]) for row in parts}
    with summary.open("w", encoding="utf8", newline="") as file:
        writer = csv.DictWriter(file, list(parts[0]))
        writer.writeheader()
        writer.writerow(parts[0] | {"name": "Mine"})
    cli(
        "themes",
        out,
        out := tmp_path / "again.csv",
        "--model",
        mine,
        "--edit",
        summary,
        "--replace",
    )
    assert list(rows_of(out)[0]) == [
        "text",
        "stars",
        "date",
        "theme",
        "confidence",
        "subtheme",
        "tone",
    ]
    assert sum(row["subtheme"] == "Mine" for row in rows_of(out)) == int(parts[0]["size"])


def test_a_repeated_verdict_is_not_set_aside_as_a_signature_is():
    draw, ends = random.Random(0), ["It was awful!", "Highly recommend.", "Have a great day!"] * 30
    texts = [
        f"{' '.join(draw.sample(draw.choice([*TOPICS.values()]).split(), 6))}. {end}"
        for end in ends
    ]
    assert Themes.fit(texts, adapt=False).set_aside["passages"] == ["Have a great day!"]
