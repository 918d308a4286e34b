"""A code book beside labels."""

import csv
import json

import numpy as np
import pytest
from support import cli

from spacy_cape import CapeError, Classifier
from spacy_cape.api.cape import table_of
from spacy_cape.classify.code_book import DescribedCodes
from spacy_cape.corpus.analysed import Analysed

BOOK = {"A": "battery life and charging", "B": "screen and display", "C": "delivery and courier"}
TEXTS = [
    *(f"The battery {end}" for end in ("dies by noon", "lasts two days", "gets hot", "drains")),
    *(f"The screen {end}" for end in ("is bright", "cracked", "flickers", "is too dim")),
]
ASKED = ["My display is sharp", "Charging takes an hour", "The courier came late"]


def fitted(several, **more):
    labels = [[label] if several else label for label in "AAAABBBB"]
    return Classifier.fit(TEXTS, labels, multi_label=several, **more)


@pytest.mark.parametrize("several", [False, True])
def test_a_code_with_no_example_is_given_and_saved(several, tmp_path):
    classifier = fitted(several, descriptions=BOOK)
    assert classifier.predict(ASKED) == [[label] if several else label for label in "BAC"]
    assert [own.labelled for own in classifier.report.classes.values()] == [4, 4, 0]
    classifier.save(tmp_path / "saved")
    loaded = Classifier.load(tmp_path / "saved")
    assert np.array_equal(loaded.predict_proba(ASKED), classifier.predict_proba(ASKED))
    assert loaded.explain(ASKED[2]).nearest[0].record == -1


@pytest.mark.parametrize("several", [False, True])
def test_one_word_of_a_description_counts_in_a_long_text(several):
    book = {"A": "battery, torch, radio, stylus", "B": "screen, modem, keypad, hinge"}
    story = "My aunt gave it to me last winter when we were on holiday, and its {} broke"
    found = fitted(several, descriptions=book).predict_proba(
        [story.format(w) for w in ("stylus", "modem")]
    )
    assert found[0, 0] > 2 * found[0, 1] and found[1, 1] > 2 * found[1, 0]


def test_the_best_cosine_by_hand():
    model, texts = table_of("default"), Analysed.of(["", "a red courier van", "flat battery"])
    book = DescribedCodes.of(list(BOOK.values()), model, texts)
    found = (book.signs(texts, model) + book.usual[:, None])[1]
    assert found[0].tolist() == pytest.approx([0, 0, 0], abs=1e-6)
    assert (found[1, 2], found[2, 0]) == pytest.approx((1, 1), abs=1e-5) and found[2, 2] < 0.2


def test_labels_overrule_a_misleading_description():
    texts = [f"{text} {when}" for text in TEXTS for when in ("today", "again", "now", "at home")]
    swapped = {"A": BOOK["B"], "B": BOOK["A"]}
    classifier = Classifier.fit(texts, ["A"] * 16 + ["B"] * 16, descriptions=swapped)
    assert classifier.predict(["The battery is weak", "The screen is wide"]) == ["A", "B"]


def test_a_code_book_of_other_labels_is_refused():
    with pytest.raises(CapeError, match="code book has none of them"):
        fitted(False, descriptions={"price": "cost"})


def test_the_command_takes_both_and_counts_every_row(tmp_path):
    source, book, out = (tmp_path / name for name in ("in.csv", "book.json", "out.csv"))
    with source.open("w", newline="") as file:
        rows = zip([*TEXTS, ASKED[2], "Delivery was slow"], [*"AAAABBBB", "", ""], strict=True)
        csv.writer(file).writerows([("text", "code"), *rows])
    book.write_text(json.dumps({name.lower(): text for name, text in BOOK.items()}))
    done = cli("classify", source, out, "--label-column", "code", "--names", book)
    with out.open(encoding="utf-8-sig") as file:
        assert [row["predicted"] for row in csv.DictReader(file)] == list("AAAABBBBcc")
    shares = {line[-1]: float(line.split("%")[0]) for line in done.stdout.splitlines()}
    assert "Shares of the 10 rows" in done.stderr and min(shares["A"], shares["B"]) >= 40


def test_the_work_of_several_labels_is_linear_in_their_number(monkeypatch, slim):
    sizes, invert = [], np.linalg.inv
    monkeypatch.setattr(np.linalg, "inv", lambda m: sizes.append(m.shape[-1]) or invert(m))
    words = [word for word in slim.words if word.isalpha()][:1200]
    labels = [words[n::40] for n in range(40)]
    Classifier.fit(
        [" ".join(own) for own in labels], labels, model=slim, multi_label=True, adapt=False
    )
    assert max(sizes) <= 540
