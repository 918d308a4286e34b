"""Tone, in the model, in spaCy and in the classifier. All the texts are model-written."""

import math
import random

import numpy as np
import plain_words
import pytest
import spacy
from support import assert_close, made_up_corpus

from spacy_cape import Cape, CapeError, Classifier

THINGS = ["driver", "app", "room", "battery", "waiter", "parcel", "screen", "flight"]
PRAISE = ["great", "really helpful", "excellent", "lovely", "not bad", "perfect"]
COMPLAINTS = ["awful", "not good", "useless", "very bad", "terrible", "never helpful"]


def reviews(verdicts):
    return [f"The {thing} was {verdict}." for verdict in verdicts for thing in THINGS]


@pytest.mark.parametrize(
    ("praise", "complaint"),
    [
        ("Good", "Not good"),
        ("not bad", "Very bad service"),
        ("I like it", "I don't like it"),
        ("I like it", "I don’t like it"),
        ("Rude staff but a lovely room", "A lovely room but rude staff"),
        ("No, it is good", "It is no good"),
        ("the app 👍🏽", "the app 😡"),
    ],
)
def test_negation_contrast_and_emoji(cape, praise, complaint):
    tones = cape.tone([praise, complaint])
    assert tones.dtype == np.float32 and 1 >= tones[0] > 0.1 > -0.1 > tones[1] >= -1


def test_a_text_with_no_opinion_is_near_zero(cape):
    facts = ["The meeting is on Tuesday.", "Jupiter has many moons.", "What is my balance?"]
    assert np.abs(cape.tone(facts)).max() < 0.25
    assert cape.tone(["", "???", "qzxv"]).tolist() == [0, 0, 0] and cape.tone([]).shape == (0,)


def test_against_a_sum_by_hand(cape):
    table, text = cape._table, "Dull but not so cosy, warm. Nice"
    tone, pairs = table.tone, table.read([text]).pairs
    _, conceded, stressed, prior, faint = tone.grammar
    rows = table.vocabulary.rows_of(table.vocabulary.split(text))
    negated, emphasis = [0, 0, 0, 1, 1, 0, 0], [conceded, *[stressed] * 5, 1]
    weights = tone.words[rows, negated].astype(float) + tone.pairs[pairs, negated]
    total = weights @ emphasis / math.sqrt(7 + prior)
    expected = math.tanh(total * abs(total) / (abs(total) + faint))
    assert cape.tone(["Not", text, "but"])[1] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("purpose", ["topics", "search"])
def test_adapting_and_saving_keep_it(cape, slim, purpose, tmp_path):
    texts = reviews(PRAISE + COMPLAINTS) + made_up_corpus(120)
    slim.adapt(texts, purpose=purpose, threads=1).save(tmp_path / "adapted")
    assert_close(Cape.load(tmp_path / "adapted").tone(texts), cape.tone(texts))


def test_docs_and_spans(cape):
    nlp = spacy.blank("en")
    nlp.add_pipe("cape_vectors")
    doc = nlp("Great food. Awful, rude service.")
    assert_close([doc._.cape_tone, doc[:3]._.cape_tone], cape.tone([doc.text, "Great food."]))
    assert doc[:3]._.cape_tone > 0 > doc[3:]._.cape_tone


def test_a_model_without_it_says_so(small):
    with pytest.raises(CapeError, match="has no tone"):
        small.tone(["Good"])


def test_a_classifier_from_names(slim, tmp_path):
    texts = reviews(PRAISE + COMPLAINTS)
    Classifier.from_names(["complaint", "praise"], texts, slim).save(tmp_path / "saved")
    assert (
        Classifier.load(tmp_path / "saved").predict(texts) == ["praise"] * 48 + ["complaint"] * 48
    )


@pytest.mark.parametrize("several", [False, True])
def test_a_classifier_from_labels_knows_verdicts_that_it_never_saw(slim, several):
    labels = [[n] if several else n for n in [1] * 16 + [2] * 16]
    texts = reviews(PRAISE[:2] + COMPLAINTS[:1] + COMPLAINTS[2:3])
    classifier = Classifier.fit(texts, labels, model=slim, multi_label=several)
    found = classifier.predict_proba(reviews(["not bad", "not great"]))
    assert found.argmax(axis=1).tolist() == [0] * 8 + [1] * 8


@pytest.mark.parametrize("several", [False, True])
def test_names_that_only_sound_good_or_bad_are_subjects(several):
    texts = ["Great news: the famine and hunger are over!", "An awful, terrible birthday party."]
    classifier = Classifier.from_names(["poverty", "celebration"], multi_label=several)
    assert classifier.predict_proba(texts).argmax(axis=1).tolist() == [0, 1]


def test_the_kernel_is_its_plain_form():
    draw, table = random.Random(0), Cape.load()._table
    words = "good bad not never but however , . ! the was zqx 😡 n't nicht gut aber sehr 很 好 \n\n"
    texts = [" ".join(draw.choices(words.split(" "), k=draw.randrange(30))) for _ in range(500)]
    texts += ["Das Essen war nicht gut, aber der Kellner war sehr freundlich.", "这家酒店很好"]
    table.encode(texts, tones=(beside := np.zeros(len(texts), np.float32)))
    assert np.array_equal(beside, table.tones(texts))
    assert beside == pytest.approx(plain_words.tones(table, texts), abs=1e-5)
