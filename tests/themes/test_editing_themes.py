"""Renaming, merging and splitting themes, their breakdowns."""

import csv
import shutil
from collections import Counter

import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, SAMPLE, cli, sample_rows

from spacy_cape import CapeError, Themes

INBOX = SAMPLE / "inbox.csv"


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with path.open("w", encoding="utf8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


ROWS = rows_of(INBOX)
TEXTS = [row["text"] for row in ROWS]
NEW = [text for text, _ in sample_rows()]  # Far from every theme, so each is a close call.


@pytest.fixture(scope="module")
def themes():
    return Themes.fit(TEXTS, 5)


@pytest.fixture(scope="module")
def saved(themes, tmp_path_factory):
    themes.save(folder := tmp_path_factory.mktemp("themes") / "saved")
    return folder


def names(themes, texts):
    return [themes[number].name for number in themes.predict(texts)]


@settings(max_examples=10)
@given(st.lists(st.tuples(st.sampled_from("rms"), st.integers(0, 9)), min_size=1, max_size=4))
def test_a_text_outside_an_edit_keeps_its_theme(themes, tmp_path_factory, edits):
    for step, (kind, number) in enumerate(edits):
        before, one = names(themes, TEXTS + NEW), number % len(themes)
        touched = (
            {themes[one].name, list(themes)[one - 1].name} if kind == "m" else {themes[one].name}
        )
        if kind == "r":
            themes = themes.rename({one: f"name {step}"})
        elif kind == "m" and len(themes) > 1:
            themes = themes.merge(sorted(touched), f"name {step}")
        elif themes[one].size > 3:
            themes = themes.split(one, TEXTS, 2)
        untouched = set(before) - touched
        for old, new in zip(before, names(themes, TEXTS + NEW), strict=True):
            assert new == old if old in untouched else new not in untouched
        sizes = [theme.size for theme in themes]
        assert sizes == sorted(sizes, reverse=True) == np.bincount(themes.assignments).tolist()
        assert (themes.predict(TEXTS) == themes.assignments).all()
    themes.save(folder := tmp_path_factory.mktemp("edited") / "themes", keep_texts=True)
    assert list(Themes.load(folder)) == list(themes)
    assert np.array_equal(Themes.load(folder).predict_proba(NEW), themes.predict_proba(NEW))


def test_a_merged_theme_splits_into_its_parts_again(themes):
    merged = themes.merge([1, 2])
    assert (len(themes), len(merged), merged[0].name) == (5, 4, themes[1].name)
    assert {themes[1].keywords[0], themes[2].keywords[0]} <= set(merged[0].keywords)
    again = merged.split(0, TEXTS, n_themes=2)
    assert len(set(zip(again.assignments, themes.assignments, strict=True))) == 5


def test_released_themes_can_be_edited(tmp_path):
    old = Themes.load(ROOT / "tests/fixtures/format_2/themes")
    old.merge([0, 1], "Both").save(tmp_path / "new")
    assert spacy.load(tmp_path / "new")(old[1].examples[0])._.cape_theme == "Both"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda t: t.rename({9: "a"}), "no theme 9"),
        (lambda t: t.rename({-1: "a"}), "no theme -1"),
        (lambda t: t.rename({0: " "}), "Give some words"),
        (lambda t: t.merge([1, 1]), "two or more"),
        (lambda t: t.split(0, TEXTS, 1), "n_themes is 1"),
        (lambda t: t.split(0, TEXTS[:3], 9), "cannot be split in 9"),
        (lambda t: t.predict(TEXTS, other="other"), "such as -1"),
    ],
)
def test_a_bad_edit_is_explained(themes, edit, message):
    with pytest.raises(CapeError, match=message):
        edit(themes)


def test_a_summary_comes_back_as_edits(themes, saved, tmp_path):
    out, summary = tmp_path / "out.csv", tmp_path / "summary.csv"
    mine = shutil.copytree(saved, tmp_path / "mine")
    cli("themes", INBOX, out, "--model", mine, "--summary", summary, "--other", "other")
    rows = rows_of(summary)
    rows[0]["name"], rows[3]["name"], rows[1]["name"] = "=Orders", "=orders ", "Access"
    write_rows(summary, rows[::-1][:3] + rows[:2])
    cli("themes", INBOX, out, "--model", mine, "--edit", summary, "--save", mine)
    edited = Themes.load(mine)
    assert [edited[0].name.lower(), edited[0].size] == ["=orders", themes[0].size + themes[3].size]
    assert {"Access", themes[2].name} < {row["theme"] for row in rows_of(out)}
    said = cli("themes", INBOX, out, "--model", mine, "--edit", summary, code=1).stderr
    assert "summary.csv, line" in said and "that this summary was written for" in said
    cli("themes", INBOX, out, "--model", mine, "--split", "0=2", "--split", "Access=3")
    parts = Counter(theme for theme, _ in {(row["theme"], row["subtheme"]) for row in rows_of(out)})
    assert (len(parts), parts["'" + edited[0].name], parts["Access"]) == (4, 2, 3)


def test_applying_prints_this_inputs_sizes(saved, tmp_path):
    write_rows(source := tmp_path / "in.csv", [*ROWS[:50], {**ROWS[0], "text": "?"}])
    done = cli("themes", source, tmp_path / "out.csv", "--model", saved)
    assert sum(int(line.split()[0]) for line in done.stdout.splitlines()) == 50
    assert "1 row with no readable words" in done.stderr and "line 52" in done.stderr


def test_breakdowns_count_each_group_and_period(saved, tmp_path):
    out, summary = tmp_path / "out.csv", tmp_path / "summary.csv"
    options = "--by", "channel", "--date-column", "date", "--summary", summary
    shown = cli("themes", INBOX, out, "--model", saved, *options).stdout
    chat = Counter(row["theme"] for row in rows_of(out) if row["channel"] == "chat")
    last = Counter(row["theme"] for row in rows_of(out) if row["date"] >= "2025-03-24")
    for row in rows_of(summary):
        for column, counts in {"channel chat": chat, "week 2025-03-24": last}.items():
            assert int(row[f"{column}: size"]) == counts[row["name"]]
            assert float(row[f"{column}: share"]) == round(counts[row["name"]] / counts.total(), 4)
    name, count = last.most_common(1)[0]
    assert f"2025-03-24  {name} ({count}, {count / last.total():.0%})" in shown
