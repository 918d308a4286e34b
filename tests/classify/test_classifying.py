"""`Classifier`, the component `cape_classifier` and the command `classify`."""

import csv
import json
import pickle
import random
import re
from dataclasses import replace

import numpy as np
import pytest
import spacy
from sklearn.kernel_ridge import KernelRidge
from spacy.cli.train import train
from spacy.tokens import DocBin
from spacy.training import Example
from support import ROOT, SAMPLE, TOPICS, cli, made_up_corpus, python, sample_rows, topic_word

from spacy_cape import Cape, CapeError, CapeWarning, Classifier
from spacy_cape._util.vectors import unit_rows
from spacy_cape.api.classifier import Decision
from spacy_cape.classify.fitting import fit_classifier
from spacy_cape.classify.kernel import Landmarks
from spacy_cape.classify.tuning import TUNING
from spacy_cape.corpus.analysed import Analysed
from spacy_cape.evaluate.suites.classifying import calibration_error

TEXTS, LABELS = map(list, zip(*sample_rows(), strict=True))
NAMES = sorted(set(LABELS))
KNOWN = [label if row % 2 == 0 else None for row, label in enumerate(LABELS)]


@pytest.fixture(scope="module")
def narrow():
    return Cape.load(dim=64)


@pytest.fixture(scope="module")
def fitted(narrow):
    return Classifier.fit(TEXTS, KNOWN, model=narrow)


@pytest.fixture(scope="module")
def folder(fitted, tmp_path_factory):
    path = tmp_path_factory.mktemp("classifier") / "saved"
    fitted.save(path)
    return path


def share_right(found, wanted):
    return np.mean(np.array(found) == np.array(wanted))


def phrases(count, words, seed=0):
    """Text n is about topic n % TOPICS."""
    draw = random.Random(seed)
    return [
        " ".join(topic_word(n % TOPICS, draw.randrange(30)) for _ in range(words))
        for n in range(count)
    ]


def respelt(texts):
    """With made-up words whose letters do not give their topic away."""

    def letters(match):
        return "".join(random.Random(match[0].lower()).choices("bcdfghjklmnpqrstvwxz", k=7))

    return [re.sub(r"(?i)zq\w+", letters, text) for text in texts]


def topics(count):
    return [n % TOPICS for n in range(count)]


def write_csv(path, header, rows):
    with path.open("w", newline="", encoding="utf8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def examples(nlp, texts, labels):
    cats = [{name: float(name == label) for name in NAMES} if label else {} for label in labels]
    return [
        Example.from_dict(nlp.make_doc(text), {"cats": c})
        for text, c in zip(texts, cats, strict=True)
    ]


def test_few_labels_fill_in_the_rest(fitted):
    found = fitted.predict_proba(TEXTS[1::2])
    assert fitted.labels == NAMES
    assert found.sum(axis=1) == pytest.approx(1)
    assert fitted.predict(TEXTS[1::2]) == [NAMES[n] for n in found.argmax(axis=1)]
    assert share_right(fitted.predict(TEXTS[1::2]), LABELS[1::2]) >= 0.9
    assert fitted.predict([]) == [] and fitted.predict_proba([]).shape == (0, len(NAMES))


def test_adapting_teaches_words_that_no_label_has(narrow):
    corpus, texts = respelt(made_up_corpus()), respelt(phrases(2 * TOPICS, 2))
    check = respelt(phrases(200, 1, seed=1))
    scores = {
        adapt: share_right(
            Classifier.fit(texts, topics(len(texts)), corpus, narrow, adapt=adapt).predict(check),
            topics(200),
        )
        for adapt in (True, False)
    }
    assert scores[True] > max(0.9, scores[False] + 0.1)


def test_labels_spread_through_unlabelled_texts(narrow):
    texts, check = respelt(phrases(2 * TOPICS, 3)), respelt(phrases(400, 8, seed=1))
    alone, helped = (
        Classifier.fit(texts, topics(len(texts)), more, narrow, adapt=False).predict(check)
        for more in (None, respelt(phrases(1000, 8, seed=2)))
    )
    assert share_right(helped, topics(400)) > share_right(alone, topics(400)) + 0.05


def test_word_order_counts_once_there_are_labels_for_it(narrow):
    texts = [f"{order} {n}" for n in range(30) for order in ("dog bites man", "man bites dog")]
    classifier = Classifier.fit(texts, ["usual", "news"] * 30, model=narrow)
    assert classifier.predict(["man bites dog", "dog bites man"]) == ["news", "usual"]
    assert classifier.predict_proba(["man bites dog"]).max() > 0.9


def test_meaningless_labels_get_no_accuracy_and_no_confidence(narrow):
    texts, draw = phrases(1000, 8), random.Random(0)
    labels = [draw.choice("abcd") for _ in range(300)]
    classifier = Classifier.fit(texts[:300], labels, texts[300:], narrow, adapt=False)
    assert classifier.accuracy < 0.35
    assert classifier.predict_proba(texts[300:]).max(axis=1).mean() < 0.4


def test_confidence_follows_the_noise_in_the_labels(small):
    texts, draw = phrases(1200, 8), random.Random(0)
    labels = [n if draw.random() < 0.7 else draw.randrange(TOPICS) for n in topics(1200)]
    classifier = Classifier.fit(texts[:600], labels[:600], model=small, adapt=False)
    right = share_right(classifier.predict(texts[600:]), labels[600:])
    assert classifier.predict_proba(texts[600:]).max(axis=1).mean() == pytest.approx(
        right, abs=0.08
    )
    assert classifier.accuracy == pytest.approx(right, abs=0.08)


def test_a_rare_class_is_neither_lost_nor_inflated(small):
    texts = phrases(4000, 6)
    common, rare = texts[::TOPICS], texts[1::TOPICS][:25]
    for known in (5, 200):
        labelled, labels = common[:known] + rare[:5], ["common"] * known + ["rare"] * 5
        classifier = Classifier.fit(labelled, labels, common[200:] + rare[5:], small, adapt=False)
        assert share_right(classifier.predict(common[200:]), "common") > 0.95
        assert share_right(classifier.predict(rare[5:]), "rare") > 0.8


def test_runs_of_characters_carry_a_label_to_unseen_words(narrow):
    draw = random.Random(0)
    stems = [word for word in narrow.words[3000:4000] if word.isalpha()]
    # The mark falls into other pieces in each word, so the vectors cannot learn it.
    marks = {"a": "qzxq", "b": "xqqz"}
    labels = list("ab" * 100)
    texts = [f"{draw.choice(stems)}{marks[label]}{draw.choice(stems)}" for label in labels]
    classifier = Classifier.fit(texts[:60], labels[:60], model=narrow, adapt=False)
    assert share_right(classifier.predict(texts[60:]), labels[60:]) > 0.97


def test_a_faint_text_with_a_clear_winner_is_trusted_among_many_classes():
    narrow = Cape.load("en_cape_wiki_2", dim=64)  # Random words have a tone, and this has none.
    words = [word for word in narrow.words[3000:9000] if word.isalpha()]
    labels, draw = list(range(40)) * 5, random.Random(0)
    texts = [" ".join(draw.sample(words[4 * n : 4 * n + 4], 3)) for n in labels]
    classifier = Classifier.fit(texts, labels, model=narrow, adapt=False)
    diluted = [" ".join([text, *draw.sample(words[200:], 12)]) for text in texts]
    found = classifier.predict_proba(diluted)
    assert found.max(axis=1).mean() > share_right(found.argmax(axis=1), labels) - 0.04


def test_probabilities_follow_the_constants_in_the_file_and_not_the_code(narrow, tmp_path):
    other = TUNING._replace(sharpness=4.0, evening_out=0.2, pairs=2.0)
    targets = np.unique(LABELS, return_inverse=True)[1]
    fit = fit_classifier([narrow._table], Analysed.of(TEXTS), targets, NAMES, 0, tuning=other)
    Classifier(fit, "en").save(tmp_path / "saved")
    probes = ["Bake a goal on Mars.", "The loan", "soup"]
    found = Classifier.load(tmp_path / "saved").predict_proba(probes)
    np.testing.assert_array_equal(found, fit.probabilities(Analysed.of(probes))[0])
    usual = replace(fit, evening_out=TUNING.evening_out)
    assert np.abs(usual.probabilities(Analysed.of(probes))[0] - found).max() > 0.01


def test_many_classes(narrow):
    words, draw = [word for word in narrow.words[3000:9000] if word.isalpha()], random.Random(0)
    labels = list(range(150)) * 4
    texts = [" ".join(draw.sample(words[4 * n : 4 * n + 4], 3)) for n in labels]
    classifier = Classifier.fit(texts[:450], labels[:450], texts[450:], narrow)
    assert share_right(classifier.predict(texts[450:]), labels[450:]) > 0.95


def test_the_ridge_regression_is_scikit_learns():
    draw = np.random.default_rng(0)
    points, targets = unit_rows(draw.standard_normal((60, 8), "f4")), draw.standard_normal((40, 3))
    landmarks = Landmarks(points[:40], 2.0)
    found = landmarks.scores(points[40:], landmarks.ridge(points[:40], targets, 0.3))
    plain = KernelRidge(alpha=0.3, kernel="rbf", gamma=1).fit(points[:40], targets)
    assert found == pytest.approx(plain.predict(points[40:]), abs=2e-3)


def test_calibration_error_weighs_each_bin_by_its_texts():
    confidence, right = np.array([0.95, 0.95, 1.0, 0.55]), np.array([True, False, True, True])
    assert calibration_error(confidence, right) == pytest.approx((0.9 + 0.45) / 4)


def test_names_alone_and_descriptions():
    assert share_right(Classifier.from_names(NAMES, TEXTS).predict(TEXTS), LABELS) >= 0.9
    coded = Classifier.from_names({7: "recipes and food", 3: "planets and stars"})
    assert (coded.labels, coded.accuracy) == ([7, 3], None)
    assert coded.predict(["Mars has moons.", "Boil the soup."]) == [3, 7]


def test_spellings_are_one_label(narrow):
    labels = ["Sport", "sport ", "SPORT", "Sport", "food", "food"]
    with pytest.warns(CapeWarning, match="'Sport', 'sport ', 'SPORT' as 'Sport'"):
        assert Classifier.fit(TEXTS[:6], labels, model=narrow).labels == ["Sport", "food"]


@pytest.mark.parametrize("pair", [(0, 10), (False, True), (0.5, 2.0), (1, "one")], ids=repr)
def test_labels_come_back_as_given(pair, narrow, tmp_path):
    texts, labels = TEXTS[:2] + TEXTS[-2:], [pair[0], pair[0], pair[1], pair[1]]
    Classifier.fit([*texts, "More."], [*labels, np.nan], model=narrow).save(tmp_path / "saved")
    assert repr(Classifier.load(tmp_path / "saved").predict(texts)) == repr(labels)
    assert set(spacy.load(tmp_path / "saved")("Text.").cats) == set(map(str, pair))


def test_other_objects_are_labels_that_cannot_be_saved(narrow, tmp_path):
    classifier = Classifier.fit(TEXTS[:2] + TEXTS[-2:], [(1, 2)] * 2 + [(3, 4)] * 2, model=narrow)
    assert classifier.predict(TEXTS[:1]) == [(1, 2)]
    with pytest.raises(CapeError, match="tuple, which cannot be saved"):
        classifier.save(tmp_path / "saved")


def test_one_example_a_class(narrow):
    with pytest.warns(CapeWarning, match="only one example of 'food', 'sky'"):
        classifier = Classifier.fit(["Bake bread.", "Mars orbits."], ["food", "sky"], model=narrow)
    assert (classifier.predict(["Boil the soup."]), classifier.accuracy) == (["food"], None)


def test_texts_with_no_words(narrow):
    texts, labels = [*TEXTS[:2], *TEXTS[-3:], "..."], list("aabbba")
    with pytest.warns(CapeWarning, match="no words teach nothing, so 1"):
        classifier = Classifier.fit(texts, labels, [""] * 100, narrow)
    assert classifier.predict_proba(["", " ?! "]).tolist() == [[0.4, 0.6]] * 2
    with pytest.warns(CapeWarning, match="1 text with no words to go by got no label.* text 0"):
        assert classifier.predict([""]) == [None]


@pytest.mark.filterwarnings("ignore::spacy_cape.CapeWarning")
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Classifier.fit(["a", "b"], ["x", "X"]), "only label is 'x'"),
        (lambda: Classifier.fit(["a", "b"], [None, ""]), "No text has a label"),
        (lambda: Classifier.fit(["a", "b"], ["x"]), "2 texts and 1 labels"),
        (lambda: Classifier.fit(["a", "b"], "xy"), "must be a list"),
        (lambda: Classifier.fit(["a", "b"], [["x"], ["y"]]), "a text has one class"),
        (lambda: Classifier.fit(["a", ""], ["x", "y"]), "label 'y' has words"),
        (lambda: Classifier.fit(["a"] * 300, range(300)), "look like ids"),
        (lambda: Classifier.from_names(["sport"]), "two or more"),
        (lambda: Classifier.from_names(["sport", "Sport"]), "are one label"),
        (lambda: Classifier.from_names(["sport", "?"]), "no word"),
        (lambda: Classifier.from_names({"a": 1, "b": 2}), "Give a str"),
        (lambda: Classifier.load("default"), "holds no classifier"),
    ],
)
def test_what_is_refused(call, message):
    with pytest.raises(CapeError, match=message):
        call()


def test_it_is_the_same_refitted_saved_pickled_and_in_spacy(fitted, folder, narrow):
    wanted = fitted.predict_proba(TEXTS)
    again = Classifier.fit(TEXTS, KNOWN, model=narrow)
    for other in (again, Classifier.load(folder), pickle.loads(pickle.dumps(fitted))):
        assert np.array_equal(other.predict_proba(TEXTS), wanted)
        assert other.accuracy == fitted.accuracy
    copied, from_bytes = spacy.blank("en"), spacy.blank("en")
    copied.add_pipe("cape_classifier", config={"model": str(folder)})
    from_bytes.add_pipe("cape_classifier").from_bytes(copied.get_pipe("cape_classifier").to_bytes())
    for nlp in (spacy.load(folder), copied, from_bytes, pickle.loads(pickle.dumps(copied))):
        found = [[doc.cats[name] for name in NAMES] for doc in nlp.pipe(TEXTS)]
        assert found == pytest.approx(wanted, abs=1e-4)


def test_the_first_bundled_model_serves():
    classifier = Classifier.fit(TEXTS, KNOWN, model="en_cape_wiki_1")
    assert share_right(classifier.predict(TEXTS[1::2]), LABELS[1::2]) >= 0.9


def test_the_component_is_fitted_and_scored(small_folder, small, tmp_path):
    nlp = spacy.load(small_folder)
    component = nlp.add_pipe("cape_classifier")
    nlp.to_disk(tmp_path / "unfitted")
    with pytest.raises(CapeError, match="is not fitted"):
        spacy.load(tmp_path / "unfitted")("Text.")
    texts, labels = phrases(80, 6), [(NAMES * 2)[n] for n in topics(80)]
    nlp.initialize(lambda: examples(nlp, texts[:40], labels[:40]))
    assert nlp.evaluate(examples(nlp, texts[40:], labels[40:]))["cats_macro_f"] > 0.9
    component.classifier.save(tmp_path / "saved")
    assert Cape.load(tmp_path / "saved").dim == small.dim
    both = Example.from_dict(nlp.make_doc("Text."), {"cats": {"a": 1, "b": 1}})
    with pytest.raises(CapeError, match="textcat_multilabel"):
        component.initialize(lambda: [both])


def test_spacy_train_fits_it(tmp_path):
    nlp, config, paths = spacy.blank("en"), ROOT / "configs/classifier.cfg", {}
    for name, labels in {"train": KNOWN, "dev": LABELS}.items():
        paths[f"paths.{name}"] = str(tmp_path / f"{name}.spacy")
        docs = [example.reference for example in examples(nlp, TEXTS, labels)]
        DocBin(docs=docs).to_disk(paths[f"paths.{name}"])
    python("-m", "spacy", "debug", "config", config, *(f"--{k}={v}" for k, v in paths.items()))
    train(config, tmp_path / "out", overrides=paths)
    best = tmp_path / "out/model-best"
    assert spacy.load(best).meta["performance"]["cats_score"] > 0.9
    assert share_right(Classifier.load(best).predict(TEXTS), LABELS) > 0.9


def test_the_command_fills_in_saves_and_applies(tmp_path):
    typed = [KNOWN[0].upper(), *KNOWN[1:]]
    source = write_csv(tmp_path / "in.csv", ["Category", "text"], zip(typed, TEXTS, strict=True))
    said = cli("classify", source, tmp_path / "out.csv", "--save", tmp_path / "saved").stderr
    assert "Cross-validated accuracy" in said and f"as {KNOWN[0]!r}" in said
    rows = read_csv(tmp_path / "out.csv")
    assert list(rows[0]) == ["Category", "text", "predicted", "confidence"]
    assert [row["Category"] or None for row in rows] == typed
    assert [(r["predicted"], r["confidence"]) for r in rows[::2]] == [
        (k, "1.0") for k in KNOWN[::2]
    ]
    assert share_right([row["predicted"] for row in rows[1::2]], LABELS[1::2]) >= 0.9
    cli("classify", source, tmp_path / "again.csv", "--model", tmp_path / "saved")
    assert read_csv(tmp_path / "again.csv")[1::2] == rows[1::2]


def test_the_command_starts_from_a_model_and_takes_names(folder, tmp_path):
    source, out = SAMPLE / "texts.csv", tmp_path / "out.csv"
    (tmp_path / "names.json").write_text(json.dumps({name.upper(): name for name in NAMES}))
    for names in (", ".join(NAMES).upper(), tmp_path / "names.json"):
        cli("classify", source, out, "--names", names, "--model", folder, "--save", tmp_path / "s")
        assert share_right([r["predicted"].swapcase() for r in read_csv(out)], LABELS) >= 0.8
        assert Cape.load(tmp_path / "s").dim == 64


def test_a_saved_classifier_streams(folder, tmp_path, monkeypatch):
    source = write_csv(tmp_path / "in.csv", ["text"], [[text] for text in TEXTS * 400])
    sizes = []
    monkeypatch.setattr(
        "spacy_cape.cli.classified.decisions",
        lambda _, texts, other: (
            sizes.append(len(texts)) or [Decision("a", 1, False, np.ones(4) / 4)] * len(texts)
        ),
    )
    cli("classify", source, tmp_path / "out.csv", "--model", folder)
    assert sum(sizes) == 400 * len(TEXTS) > 2 * max(sizes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--label-column, or give --names"),
        (["--label-column", "kind"], "no column 'kind'"),
        (["--label-column", "text"], "is read as the text too"),
        (["--label-column", "same"], "only label is 'x'"),
        (["--label-column", "same", "--names", "a,b"], "code book has none of them"),
        (["--names", "a,,b"], "no blank one"),
        (["--model", "SAVED", "--save", "new"], "--save has no effect"),
    ],
)
def test_what_the_command_refuses(options, message, folder, tmp_path):
    source = write_csv(tmp_path / "in.csv", ["same", "text"], [["x", text] for text in TEXTS])
    options = [folder if option == "SAVED" else option for option in options]
    assert message in cli("classify", source, tmp_path / "out.csv", *options, code=1).stderr
    assert not (tmp_path / "out.csv").exists()
