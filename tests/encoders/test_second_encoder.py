"""`encoder=` in the three jobs: a user's own object, and a sentence-transformers folder."""

import csv
import pickle
import shutil
from collections import Counter
from zlib import crc32

import numpy as np
import pytest
import spacy
from safetensors.numpy import load_file, save_file
from sentence_transformers import SentenceTransformer
from sklearn.metrics import adjusted_rand_score
from support import SAMPLE, cli, sample_rows

from spacy_cape import Cape, CapeError, Classifier, Index, Themes
from spacy_cape.encoders import second

TEXTS, LABELS = map(list, zip(*sample_rows(), strict=True))
CSV = SAMPLE / "texts.csv"
# Only case tells these two kinds apart, which neither CAPE nor the keywords can see.
SHOUTED = [text.upper() if number % 2 else text for number, text in enumerate(TEXTS)]
TONES = ["calm", "loud"] * (len(TEXTS) // 2)


class Tone:
    def __init__(self, tilt=0.0):
        self.tilt, self.seen = tilt, Counter()

    def encode(self, texts):
        self.seen.update(texts)
        return [[text.isupper() + self.tilt, not text.isupper(), 0.1] for text in texts]


class Noise:
    def encode(self, texts):
        return [np.random.default_rng(crc32(text.encode())).normal(size=8) for text in texts]


spacy.registry.misc("tests.Tone.v1", func=lambda: Tone())


@pytest.fixture(scope="module")
def narrow():
    return Cape.load(dim=32)


JOBS = {
    Classifier: (
        lambda **rest: Classifier.fit(SHOUTED, TONES, **rest),
        lambda job: job.predict_proba(SHOUTED[:6]),
    ),
    Themes: (
        lambda **rest: Themes.fit(SHOUTED, 2, **rest),
        lambda job: job.predict_proba(SHOUTED[:6]),
    ),
    Index: (
        lambda **rest: Index.build(SHOUTED, **rest),
        lambda job: [hit.score for hit in job.search("THE PLANET")],
    ),
}


@pytest.mark.parametrize("kind", JOBS, ids=lambda kind: kind.__name__)
def test_an_own_encoder_goes_through_fit_save_and_load(kind, narrow, tmp_path):
    fit, use = JOBS[kind]
    job = fit(model=narrow, encoder=Tone())
    assert not np.allclose(use(job), use(fit(model=narrow)), atol=0.01)
    for _ in range(2):
        job.save(tmp_path / "saved")
    for again in (kind.load(tmp_path / "saved", encoder=Tone()), pickle.loads(pickle.dumps(job))):
        np.testing.assert_allclose(use(again), use(job), atol=1e-6)
    with pytest.raises(CapeError, match="encoder of your own, a Tone"):
        kind.load(tmp_path / "saved")
    for other in (Tone(tilt=0.05), Noise()):
        with pytest.raises(CapeError, match="weights have changed"):
            kind.load(tmp_path / "saved", encoder=other)
    fit(model=narrow).save(tmp_path / "saved")
    with pytest.raises(CapeError, match="made without an encoder"):
        kind.load(tmp_path / "saved", encoder=Tone())


def test_the_classifier_weighs_an_encoder_by_the_labels():
    narrow = Cape.load("en_cape_wiki_2", dim=32)  # It has no tone to guess by.

    def accuracy(texts, labels, encoder):
        classifier = Classifier.fit(texts[:30:], labels[:30], model=narrow, encoder=encoder)
        return np.mean(np.array(classifier.predict(texts[30:])) == labels[30:])

    assert accuracy(SHOUTED, TONES, Tone()) == 1 > accuracy(SHOUTED, TONES, None) + 0.2
    order = np.random.default_rng(0).permutation(len(TEXTS))
    texts, labels = [TEXTS[n] for n in order], [LABELS[n] for n in order]
    assert accuracy(texts, labels, Noise()) == accuracy(texts, labels, None)


def test_themes_and_search_see_what_only_the_encoder_can(narrow):
    themes = Themes.fit(SHOUTED, 2, narrow, encoder=Tone())
    assert adjusted_rand_score(TONES, themes.assignments) == 1
    index = Index.build(["The cat sat.", "THE CAT SAT."], model=narrow, encoder=Tone())
    assert [index.search(query, 1)[0].record for query in ("cat", "CAT")] == [0, 1]


def test_each_text_is_encoded_once_and_one_with_no_words_never(narrow, tmp_path):
    texts, labels = [*SHOUTED, *SHOUTED, "", "?!"], TONES[:20] + [None] * 62
    encoders = Tone(), Tone(), Tone()
    classifier = Classifier.fit(texts, labels, model=narrow, encoder=encoders[0])
    assert classifier.predict_proba(texts)[-2:].tolist() == [[0.5, 0.5]] * 2
    themes = Themes.fit(texts, 2, narrow, encoder=encoders[1])
    themes.write_html(texts, tmp_path / "page.html")
    themes.save(tmp_path / "themes")
    assert themes.predict(texts)[-2:].tolist() == [-1, -1]
    Index.build(texts, model=narrow, encoder=encoders[2])
    assert [encoder.seen for encoder in encoders] == [Counter(SHOUTED + second._PROBES)] * 3


def test_the_themes_command_encodes_the_corpus_once_under_each_model(tmp_path, monkeypatch):
    table, seen = type(Cape.load()._table), Counter()
    encode = table.encode
    monkeypatch.setattr(table, "encode", lambda *a, **k: seen.update(a[1]) or encode(*a, **k))
    rest = ("--html", tmp_path / "page.html")
    cli("themes", CSV, tmp_path / "out.csv", "--save", tmp_path / "saved", *rest)
    assert {seen[text] for text in TEXTS} == {2}  # before adapting, for `extend`, and after it
    cli("themes", CSV, tmp_path / "out.csv", "--model", tmp_path / "saved", *rest)
    assert {seen[text] for text in TEXTS} == {3}


@pytest.mark.parametrize(
    ("encode", "message"),
    [
        (None, "an object with a method encode"),
        (lambda texts: np.ones(len(texts)), r"the shape \(\d+,\)"),
        (lambda texts: np.ones((len(texts), len(texts))), "always of the same width"),
        (lambda texts: np.full((len(texts), 2), np.nan), "NaN or infinity for"),
        (lambda texts: texts, "no table of numbers"),
    ],
)
def test_a_faulty_encoder_is_told_what_to_give(encode, message, narrow):
    with pytest.raises(CapeError, match=message):
        Themes.fit(
            TEXTS, model=narrow, encoder=type("Mine", (), {"encode": staticmethod(encode)})()
        )


def test_components_take_a_registered_encoder(narrow, tmp_path):
    config = {"encoder": {"@misc": "tests.Tone.v1"}}
    nlp = spacy.blank("en")
    nlp.add_pipe("cape_classifier", config={"names": ["yes", "YES!"], **config})
    Themes.fit(SHOUTED, 2, narrow, encoder=Tone()).save(tmp_path / "themes")
    nlp.add_pipe("cape_themes", config={"model": str(tmp_path / "themes"), **config})
    nlp.to_disk(tmp_path / "nlp")
    calm, loud = spacy.load(tmp_path / "nlp").pipe(["a cat", "A CAT"])
    assert loud.cats["YES!"] > 0.5 > calm.cats["YES!"] and loud._.cape_theme != calm._.cape_theme


@pytest.fixture
def folder(tiny_encoder, tmp_path):
    model = SentenceTransformer(str(tiny_encoder), device="cpu", prompts={"query": "where is "})
    model.save(str(tmp_path / "encoder"), create_model_card=False)
    return tmp_path / "encoder"


def test_the_commands_take_a_folder_and_notice_new_weights(folder, tmp_path):
    out, moved = tmp_path / "out.csv", tmp_path / "moved"
    for command in ("classify", "themes"):
        cli(command, CSV, out, "--encoder", folder, "--save", tmp_path / command)
    cli("index", CSV, tmp_path / "index", "--encoder", folder)
    assert spacy.load(tmp_path / "classify")(TEXTS[0]).cats[LABELS[0]] > 0.5
    uses = [
        *((command, CSV, out, "--model", tmp_path / command) for command in ("classify", "themes")),
        ("search", tmp_path / "index", "moons"),
    ]
    shutil.copytree(folder, moved)
    weights = load_file(folder / "model.safetensors")
    weights[min(weights)] = weights[min(weights)] + np.float32(1e-4)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    for use in uses:
        assert "weights have changed" in cli(*use, code=1).stderr
        cli(*use, "--encoder", moved)
    with out.open(encoding="utf-8-sig") as file:
        assert all(row["theme"] for row in csv.DictReader(file))


def test_a_long_text_is_read_to_its_end(folder, narrow):
    start = "a b c d " * 400  # It has fewer characters than the first text, and more tokens.
    texts = ["planet" * 900, start + "the planet " * 30, start + "the bread " * 30]
    encoded = (
        Index.build(["Moons."], model=narrow, encoder=folder)._searcher.encoders[1].encode(texts)
    )
    assert np.abs(encoded[1] - encoded[2]).max() > 1e-3


def test_an_encoder_that_was_saved_in_bfloat16_runs_in_float32(folder, narrow, tmp_path):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(str(folder)).bfloat16().save(str(tmp_path))
    ours = Index.build(["Bread."], model=narrow, encoder=tmp_path)._searcher.encoders[1]
    exact = SentenceTransformer(str(tmp_path)).float().encode_document(["The planet."])
    np.testing.assert_allclose(ours.encode(["The planet."]), exact, atol=1e-5)


def test_a_lone_surrogate_is_replaced_for_the_encoder(folder, narrow):
    assert len(Themes.fit(["Bread \ud83d.", "Moons."], 2, narrow, encoder=folder)) == 2


def test_queries_get_the_encoders_prompt(folder, narrow):
    index = Index.build(["The planet."], model=narrow, encoder=folder)
    second = index._searcher.encoders[1]
    np.testing.assert_allclose(second.encode_query(["it"]), second.encode(["where is it"]), 0, 1e-5)

    class Asymmetric(Tone):
        def encode_query(self, texts):
            return self.encode([text.swapcase() for text in texts])

    index = Index.build(["The cat sat.", "THE CAT SAT."], model=narrow, encoder=Asymmetric())
    assert index.search("cat", 1)[0].record == 1


def test_an_encoder_that_cannot_be_had_is_named(tmp_path):
    (tmp_path / "empty").mkdir()
    said = cli("themes", CSV, tmp_path / "out.csv", "--encoder", tmp_path / "empty", code=1).stderr
    assert "empty' could not be loaded" in said
