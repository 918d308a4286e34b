"""Labels as people give them: lopsided, several a text, with strays and with mistakes."""

import json
import pickle
import random

import numpy as np
import pytest
import spacy
from spacy.training import Example
from stand_ins import CLASSES, TOPICS, Author, coded
from support import ROOT, SAMPLE, cli, sample_rows
from test_classifying import read_csv, share_right, write_csv

from spacy_cape import Cape, CapeError, Classifier

TEXTS, LABELS = map(list, zip(*sample_rows(), strict=True))
EVERY_WORD = " ".join(TOPICS.values()).split()


@pytest.fixture(scope="module")
def quick():
    return {"model": Cape.load(dim=64), "adapt": False}


def blurred(shares, count, seed=0):
    """Short texts, most of whose words could be of any class."""
    draw = random.Random(seed)
    labels = draw.choices(CLASSES, shares, k=count)
    words = ([draw.choice(TOPICS[c].split()), *draw.sample(EVERY_WORD, 2)] for c in labels)
    return [" ".join(draw.sample(own, 3)) for own in words], np.array(labels)


def first(labels, counts):
    kept = np.full(len(labels), None)
    for name, count in zip(CLASSES, counts, strict=True):
        kept[np.flatnonzero(labels == name)[:count]] = name
    return kept


@pytest.mark.parametrize("unlabelled", [True, False])
def test_more_labels_for_one_class_do_not_make_it_draw_the_others(unlabelled, quick):
    texts, labels = blurred([1] * 4, 600)

    def fitted(counts):
        given = first(labels, counts)
        rows = [n for n, label in enumerate(given) if unlabelled or label]
        return Classifier.fit([texts[n] for n in rows], given[rows], **quick).predict(texts)

    even, lopsided = fitted([4, 4, 4, 4]), fitted([60, 4, 4, 4])
    assert lopsided.count(CLASSES[0]) < 0.35 * len(texts)
    assert share_right(lopsided, labels) > share_right(even, labels) - 0.01


def test_a_random_sample_keeps_its_shares_and_the_intervals_hold_them(quick):
    misses, held = [], []
    for seed in range(4):
        texts, labels = blurred([12, 4, 3, 1], 800, seed)
        classifier = Classifier.fit(texts[:100], labels[:100], texts[100:], **quick)
        shares, predicted = classifier.shares(texts), classifier.predict(texts)
        assert predicted.count(CLASSES[0]) > 0.5 * len(texts)
        for name, (estimate, low, high) in shares.items():
            truth = np.mean(labels == name)
            misses.append(np.abs([estimate - truth, predicted.count(name) / len(texts) - truth]))
            held.append(low <= truth <= high and high - low < 0.2)
    estimated, counted = np.mean(misses, axis=0)
    assert estimated < counted and np.mean(held) >= 0.8


def test_shares_follow_a_change_further_than_the_mean_probability_does(quick):
    texts, labels = blurred([1] * 4, 600)
    classifier = Classifier.fit(texts[:200], labels[:200], texts[200:], **quick)
    later, _ = blurred([7, 1, 1, 1], 600, seed=1)
    column = classifier.labels.index(CLASSES[0])
    assert classifier.predict_proba(later)[:, column].mean() < 0.55
    assert classifier.shares(later)[CLASSES[0]].estimate == pytest.approx(0.7, abs=0.1)


@pytest.fixture(scope="module")
def plain(quick):
    _, labels, texts = zip(*Author(0).labelled(), strict=True)
    return Classifier.fit(texts, labels, **quick)


def test_a_stray_is_out_of_scope_and_gets_other(plain):
    author = Author(1)
    texts = [*map(author.text, CLASSES), author.text("health"), author.text("music"), ""]
    assert (plain.in_scope(texts) > 0.5).tolist() == [True] * 4 + [False] * 3
    assert plain.predict(texts, other="other") == [*CLASSES, "other", "other", None]
    assert plain.predict(texts[4:5], other="FOOD") == ["food"]


def test_keyboard_noise_is_never_confident():
    noise = ["1234567890", "qwxzv plmk", "asdfghjkl", "zz xx 77", "kjhkjh wqeqwe ooooiu"]
    assert Classifier.fit(TEXTS, LABELS).predict_proba(noise).max() < 0.6


def test_the_report_finds_wrong_labels_by_fits_that_did_not_see_them(quick):
    _, labels, texts = map(list, zip(*Author(0).labelled(), strict=True))
    labels[5], labels[10] = "money", "space"
    report = Classifier.fit(["Unlabelled.", *texts], [None, *labels], **quick).report
    assert {(s.record, s.label, s.predicted) for s in report.suspects} == {
        (6, "money", "food"),
        (11, "space", "sport"),
    }
    assert report.classes["money"] == (21, 1.0, 20 / 21) and report.checked == 80
    assert report.classes["food"] == (19, 19 / 20, 1.0)


def test_the_accuracy_of_unlabelled_rows_is_not_that_of_hard_labelled_ones(quick):
    (hard, labels), author = blurred([1] * 4, 150), Author(0)
    easy = [" ".join(author.sample(TOPICS[name].split(), 3)) for name in CLASSES * 100]
    classifier = Classifier.fit(hard, labels, easy, **quick)
    assert share_right(classifier.predict(easy), CLASSES * 100) > 0.9
    assert classifier.report.unlabelled_accuracy > classifier.accuracy + 0.15


def test_an_explanation_has_words_for_and_against_and_the_nearest_examples(plain):
    why = plain.explain(text := "Butter, garlic, onion, comet")
    assert why.label == "food"
    assert {word for word, _ in why.words_for} == {"butter", "garlic", "onion"}
    assert why.words_against[0][0] == "comet" and why.nearest[0].label == "food"
    assert plain.explain(text, "space").words_for[0][0] == "comet"
    assert plain.explain("").nearest == []


@pytest.fixture(scope="module")
def several(quick):
    texts, lists = map(list, zip(*coded(Author(0)), strict=True))
    nothing = [Author(n).text("health") for n in range(8)]
    return Classifier.fit(
        [*texts, *nothing, "More."], [*lists, *[[]] * 8, None], multi_label=True, **quick
    )


def test_a_text_gets_several_labels_or_none(several):
    texts, lists = zip(*coded(Author(1), 20), strict=True)
    assert several.predict(texts) == list(map(sorted, lists))
    empty = [Author(99).text("health"), ""]
    assert several.predict(empty) == [[], []] and several.predict(empty, "other") == [["other"], []]
    total = sum(share.estimate for share in several.shares(texts).values())
    assert total == pytest.approx(1.5, abs=0.15)


def test_a_labels_name_teaches_what_its_one_example_does_not(quick):
    texts, lists = ["It was late.", "Nice view.", "Bad smell."], [["price"], ["music"], []]
    classifier = Classifier.fit(texts, lists, multi_label=True, **quick)
    assert classifier.predict_proba(["a costly price", "jazz music"]).argmax(axis=1).tolist() == [
        1,
        0,
    ]


def test_labels_beyond_one_part_are_all_learnt(quick, monkeypatch):
    monkeypatch.setattr("spacy_cape.classify.multilabel._PART", 25)
    texts, lists = zip(*coded(Author(0), 100), strict=True)
    classifier = Classifier.fit(texts, lists, multi_label=True, **quick)
    assert classifier.report.checked == 100 and classifier.accuracy > 0.8


@pytest.fixture(scope="module")
def concepts():
    book = {name: TOPICS[name][:30] for name in CLASSES}
    texts = [text for text, _ in coded(Author(0), 80)] + [
        Author(n).text("health") for n in range(80)
    ]
    return Classifier.from_names(book, texts, Cape.load(dim=64), multi_label=True)


def test_a_code_book_is_matched_by_scdv(concepts, tmp_path):
    texts, lists = zip(*coded(Author(1), 20), strict=True)
    ranks = concepts.predict_proba(texts).argsort(axis=1)[:, ::-1]
    for own, order in zip(lists, ranks, strict=True):
        assert {CLASSES[n] for n in order[: len(own)]} == set(own)
    assert concepts.predict([texts[0], Author(99).text("health")]) == [lists[0], []]
    concepts.save(tmp_path / "saved")
    assert (tmp_path / "saved/cape_classifier/scdv.safetensors").exists()


@pytest.mark.parametrize("name", ["plain", "several", "concepts"])
def test_all_that_a_classifier_says_is_saved(name, request, tmp_path):
    classifier, texts = request.getfixturevalue(name), ["Butter and a comet.", "The nurse.", "xqzv"]
    classifier.save(tmp_path / "saved", keep_texts=True)
    for again in (Classifier.load(tmp_path / "saved"), pickle.loads(pickle.dumps(classifier))):
        assert again.report == classifier.report and again.shares(texts) == classifier.shares(texts)
        assert again.explain(texts[0]) == classifier.explain(texts[0])
        np.testing.assert_array_equal(again.in_scope(texts), classifier.in_scope(texts))


def test_a_classifier_of_format_2_does_what_it_can():
    old = Classifier.load(ROOT / "tests/fixtures/format_2/classifier")
    assert old.explain(TEXTS[0]).words_for and old.shares(TEXTS).keys() == set(old.labels)
    with pytest.raises(CapeError, match="Fit it again"):
        old.in_scope(TEXTS)


def test_the_component_takes_several_labels_and_added_ones(small_folder):
    nlp = spacy.blank("en")
    component = nlp.add_pipe("cape_classifier", config={"multi_label": True})
    assert [component.add_label(label) for label in ("music", "music")] == [1, 0]
    examples = [
        Example.from_dict(nlp.make_doc(text), {"cats": {c: float(c in own) for c in CLASSES}})
        for text, own in coded(Author(0), 80)
    ]
    nlp.initialize(lambda: examples[:60])
    scores = nlp.evaluate(examples[60:])
    assert scores["cats_score_desc"] == "macro AUC" and scores["cats_micro_f"] > 0.95
    assert "music" in component.labels and sum(nlp(examples[-1].text).cats.values()) > 1.5
    with pytest.raises(CapeError, match="is fitted"):
        component.add_label("health")


def test_very_many_classes_are_learnt_and_ids_are_refused(quick):
    words = [word for word in quick["model"].words[3000:9000] if word.isalpha()]
    labels, draw = list(range(400)) * 4, random.Random(0)
    texts = [" ".join(draw.sample(words[4 * n : 4 * n + 4], 3)) for n in labels]
    classifier = Classifier.fit(texts[:1200], labels[:1200], **quick)
    assert share_right(classifier.predict(texts[1200:]), labels[1200:]) > 0.95
    with pytest.raises(CapeError, match="look like ids"):
        Classifier.fit(TEXTS, [f"T-{n}" for n in range(len(TEXTS))], **quick)


@pytest.fixture
def classify(tmp_path, quick):
    quick["model"].save(tmp_path / "model")

    def run(header, rows, *options, out="out.csv"):
        source = write_csv(tmp_path / "in.csv", header, rows)
        done = cli("classify", source, tmp_path / out, "--model", tmp_path / "model", *options)
        return read_csv(tmp_path / out), done

    return run


@pytest.mark.parametrize(
    "spell",
    [lambda own: "; ".join(own) or "none", lambda own: "|".join(own) or "none", json.dumps],
    ids=["semicolons", "bars", "JSON"],
)
def test_lists_come_back_in_the_form_that_they_were_given(spell, classify, tmp_path):
    rows = [(text, sorted(own)) for text, own in coded(Author(0), 64)]
    rows[:6] = [(Author(n).text("health"), []) for n in range(6)]
    given = [(text, spell(own) if n < 60 else "") for n, (text, own) in enumerate(rows)]
    found, _ = classify(["text", "tags"], given, "--multi-label")
    assert [row["predicted"] for row in found] == [spell(own) for _, own in rows]
    source = write_csv(tmp_path / "lists.csv", ["text", "label"], given)
    done = cli("classify", source, tmp_path / "one.csv", "--model", tmp_path / "model", code=None)
    assert "--multi-label" in done.stderr
    assert (done.exit_code != 0) == (spell is json.dumps)


def test_a_column_for_each_label_comes_back_so(classify):
    rows = coded(Author(0), 64)
    ticks = [[int(name in own) for name in CLASSES] for _, own in rows]
    given = [[t, *(ticks[n] if n < 60 else [""] * 4)] for n, (t, _) in enumerate(rows)]
    for options in ([], ["--label-column", ",".join(CLASSES)]):
        found, _ = classify(["text", *CLASSES], given, "--multi-label", *options)
        assert [[int(row[f"predicted_{name}"]) for name in CLASSES] for row in found] == ticks


def test_the_command_adds_what_it_is_asked_for(classify, tmp_path):
    rows = [(text, topic if n < 60 else "") for n, topic, text in Author(0).labelled()]
    rows[1], rows[-1] = (rows[1][0], "money"), (Author(1).text("health"), "")
    options = "--probabilities", "--explain", "--other", "rest", "--report", tmp_path / "report.csv"
    found, done = classify(["text", "label"], rows, *options)
    assert found[-1]["predicted"] == "rest" and "1 row fit no class" in done.stderr
    assert float(found[60]["probability_space"]) == float(found[60]["confidence"]) > 0.5
    assert found[60]["words_for"].split(", ")[0] in TOPICS["space"] and found[60]["nearest"]
    assert sorted(line.split()[-1] for line in done.stdout.splitlines()) == sorted(CLASSES)
    *classes, suspect = read_csv(tmp_path / "report.csv")
    assert len(classes) == 4 and suspect["suggested"] == "food" and "line 3" in suspect["place"]


def test_a_second_round_on_our_own_output(classify):
    signs = {"space": "+", "food": "-x", "sport": "=", "money": "plain"}
    rows = [(text, signs[topic] if n < 40 else "") for n, topic, text in Author(0).labelled()]
    found, _ = classify(["text", "label"], rows)
    assert found[0]["label"] == "'+"
    found[40]["predicted"] = "plain"
    header, edited = list(found[0]), [list(row.values()) for row in found]
    again, done = classify(header, edited)
    assert "--replace" in done.stderr and "confidence_2" in again[0]
    assert "edited in 1 row, first at" in done.stderr and "line 42" in done.stderr
    edited[44][1] = "+"
    again, done = classify(header, edited, "--replace")
    assert list(again[0]) == header and again[44]["confidence"] == "1.0"
    assert len(done.stdout.splitlines()) == len(signs)


@pytest.mark.parametrize("mark", ["NA", "NULL", "#N/A"])
def test_another_programs_blank_is_a_blank(mark, classify):
    rows = [(text, label if n % 2 else mark) for n, (text, label) in enumerate(sample_rows())]
    found, done = classify(["text", "label"], rows)
    assert {row["predicted"] for row in found} == set(
        LABELS
    ) and f"{mark} in 'label'" in done.stderr


def test_1_and_1_point_0_are_one_class(classify):
    numbers = np.unique(LABELS, return_inverse=True)[1].tolist()
    codes = [(code, float(code), "")[n % 3] for n, code in enumerate(numbers)]
    found, _ = classify(["text", "label"], zip(TEXTS, codes, strict=True))
    assert len({row["predicted"] for row in found}) == 4


def test_a_saved_classifier_of_several_labels_streams(several, tmp_path):
    several.save(tmp_path / "saved")
    done = cli(
        "classify", SAMPLE / "texts.csv", tmp_path / "o.jsonl", "--model", tmp_path / "saved"
    )
    rows = map(json.loads, (tmp_path / "o.jsonl").read_text("utf8").splitlines())
    assert [row["predicted"] for row in rows] == several.predict(TEXTS) and "%" in done.stdout
