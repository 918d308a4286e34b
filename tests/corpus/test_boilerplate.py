"""Themes follow what texts are about, and not what is around that."""

import csv
import random

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from support import ROOT, SAMPLE, cli, sample_rows, write_jsonl

from spacy_cape import CapeError, Themes

with (SAMPLE / "feedback.csv").open(encoding="utf8") as file:
    TEXTS = [row["text"] for row in csv.DictReader(file)]
OTHERS = [text for text, _ in sample_rows()]
NOTICE = (
    "This message is confidential and intended only for the addressee. If you received it in "
    "error, notify the sender and delete it. Please consider the environment before printing."
)
NAMES = ["Ada", "Bruno", "Chiara", "Dmitri", "Elif", "Farid", "Greta", "Hiro", "Imani", "Jonas"]
TOWNS = ["Oslo", "Lima", "Cairo", "Perth", "Quito", "Seoul", "Turin"]
SIGNATURES = ["Ada\nVeterinary surgeon | Horse clinic", "Bruno\nJazz pianist | Concert hall"]
WRAPPINGS = {
    "notice": lambda n, text: f"{text} {NOTICE}" if n % 3 == 0 else text,
    "notice with no full stop before it": lambda n, text: (
        f"{text.rstrip('.?!')} sent from the northern orchard and vineyard trust"
        if n % 3 == 0 else text
    ),
    "handles": lambda n, text: f"@{('jazz_piano', 'horse_vet', 'volcano77')[n % 3]} {text}",
    "links": lambda n, text: f"{text} https://{('jazz', 'horses', 'lava')[n % 3]}.example/news",
    "addresses": lambda n, text: f"{text} {('jazz', 'horse', 'lava')[n % 3]}@piano-lava.example",
    "signatures": lambda n, text: f"{text}\n\n{SIGNATURES[n % 3]}" if n % 3 < 2 else text,
    "form": lambda n, text: (
        f"Describe the software bug: {text}\nOperating system and browser: unknown"
        if n % 3 else text
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def plain():
    return Themes.fit(TEXTS, 4)


@pytest.mark.parametrize("kind", WRAPPINGS)
def test_what_is_around_a_text_does_not_decide_its_theme(kind, plain, tmp_path):
    texts = [WRAPPINGS[kind](n, text) for n, text in enumerate(TEXTS)]
    Themes.fit(texts, 4).save(tmp_path / "saved")
    found = Themes.load(tmp_path / "saved")
    assert adjusted_rand_score(plain.assignments, found.assignments) == 1
    assert all(set(theme.examples) <= set(texts) for theme in found)
    new = [
        "The courier lost my parcel.",
        WRAPPINGS[kind](1 if kind == "form" else 0, "The courier lost my parcel."),
    ]
    assert np.allclose(*found.predict_proba(new), atol=1e-4)
    kept = Themes.fit(texts, 4, clean=False)
    assert not np.allclose(*kept.predict_proba(new), atol=1e-7)


def test_the_command_says_what_it_set_aside(tmp_path):
    said = cli("themes", SAMPLE / "inbox.csv", tmp_path / "out.csv").stderr
    assert "addresses in 39 texts" in said and "38.4% of texts: This email is confidential." in said


def test_a_sentence_that_recurs_within_its_subject_is_kept(plain):
    draw = random.Random(0)
    groups = [np.array(TEXTS)[plain.assignments == theme].tolist() for theme in range(4)]
    texts = [" ".join(draw.sample(groups[n % 4], 2)) for n in range(120)]
    texts += [
        f"My parcel has not been delivered. {text}" for text in groups[plain.predict(["parcel"])[0]]
    ]
    assert Themes.fit(texts).set_aside["passages"] == []


@pytest.mark.parametrize(
    "message",
    [
        lambda n: f"Your booking {1000 + n} has been confirmed. Thank you for choosing us.",
        lambda n: f"Code AB{n}",
        lambda n: (
            f"{NAMES[n % 10]}, your table in {TOWNS[n % 7]} is now booked and we will see you soon."
        ),
    ],
)
@pytest.mark.parametrize("count", [None, 6])
def test_messages_from_one_template_share_a_theme(message, count):
    found = Themes.fit(TEXTS + list(map(message, range(70))), count)
    assert len({*found.assignments[len(TEXTS) :], *found.predict([message(5000)])}) == 1
    assert len(found.set_aside["templates"]) == 1


def test_slots_decide_where_they_are_all_that_differs():
    words = ["bread", "butter", "cheese", "soup", "planet", "comet", "galaxy", "moon"]
    texts = [f"I would like to know more about the {word} if you please." for word in words]
    assert adjusted_rand_score([0] * 4 + [1] * 4, Themes.fit(texts, 2).assignments) == 1


@pytest.mark.parametrize("count", [None, 4])
def test_a_much_repeated_text_names_its_theme(count):
    found = Themes.fit([*OTHERS, *["Unsubscribe me from the newsletter"] * 950], count)
    assert "newsletter" in found[0].name and found[0].examples[0].startswith("Unsubscribe")
    assert found[0].size == 950 or count
    assert found.predict(["Unsubscribe me from the newsletter"], other=-5).tolist() == [0]


def test_ignored_words_neither_shape_nor_name_a_theme(plain, tmp_path):
    texts = [f"{('Volcano Jazz', 'HORSEVET’s')[n % 2]} {text}" for n, text in enumerate(TEXTS)]
    source, folder = write_jsonl(tmp_path / "in.jsonl", texts), tmp_path / "saved"
    options = "--ignore", "volcano jazz,horsevet", "--n-themes", 4, "--save", folder
    cli("themes", source, tmp_path / "out.csv", *options)
    found = Themes.load(folder)
    assert [theme.name for theme in found] == [theme.name for theme in plain]
    assert found.predict(["Horsevet", "horsevets"]).min() == -1 < found.predict(["horsevets"])[0]
    with pytest.raises(CapeError, match="no words but those to ignore"):
        Themes.fit(["Acme", "acme!"], ignore=["Acme"])


def test_a_theme_of_unrelated_texts_is_called_mixed(cape):
    draw = random.Random(0)
    words = [word for word in cape.words[3000:20000] if word.isalpha()]
    found = Themes.fit([*TEXTS[:20], *(" ".join(draw.sample(words, 4)) for _ in range(80))], 3)
    assert found[0].mixed and found[0].name == "mixed"
    assert not any(theme.mixed for theme in Themes.fit(TEXTS))


def test_a_text_like_no_theme_is_set_apart(plain):
    assert (plain.predict(OTHERS, other=-9) == -9).mean() > 0.7
    assert (plain.predict(TEXTS, other=-9) == plain.assignments).mean() > 0.9
    assert plain.predict([""], other=-9).tolist() == [-1]
    old = Themes.load(ROOT / "tests/fixtures/format_2/themes")
    with pytest.raises(CapeError, match="Fit them again"):
        old.predict(TEXTS, other=-1)


@pytest.mark.parametrize("name", ["O'Brien", "AT&T", "C++", "U.S."])
def test_a_name_keeps_its_signs(name):
    about = [f"{name} {rest}" for rest in ("won the vote", "leads the polls", "thanked voters")]
    found = Themes.fit(about + TEXTS[:3], 2)
    assert name in found[found.assignments[0]].keywords


@pytest.mark.parametrize("forms", [("pay", "paid"), ("buy", "bought"), ("mouse", "mice")])
def test_a_name_has_one_form_of_a_word(forms):
    about = [f"We {forms[0]} it, and they {forms[1]} {it}." for it in ("rent", "fees", "bills")]
    assert len(set(forms) & set(Themes.fit(about, 1)[0].keywords)) == 1
