"""What release 0.2.0 saved or computed gives the same results in every later one."""

import json
import shutil

import numpy as np
import pytest
import spacy
from support import ROOT, SAMPLE, assert_close, assert_pinned, cli, made_up_corpus, write_jsonl

from spacy_cape import Cape, Classifier, Index, Scdv, Senses, Themes

pytestmark = pytest.mark.filterwarnings("ignore::spacy_cape.CapeWarning")

SAVED = ROOT / "tests/fixtures/format_2"
NAME = "en_cape_wiki_2"
EXPECTED, PINNED = (
    json.loads((SAVED / f"{name}.json").read_text("utf8")) for name in ("expected", NAME)
)
TEXTS = EXPECTED["texts"]
VARIED = [*PINNED["texts"], PINNED["long"]["text"] * PINNED["long"]["times"]]
CORPUS = [f"{text} C++ and getUserName." for text in made_up_corpus(120)]
STOPPED = {
    "training": ["--dim", 8, "--passages", 32768, "--threads", 1],
    "adapting": ["--from", SAVED / "adapted", "--passages", 16384, "--threads", 1],
}


def rows_of(path):
    return [json.loads(line) for line in path.read_text("utf8").splitlines()]


@pytest.fixture(params=["as it is", "saved again"])
def opened(request, tmp_path):
    def load(kind, name):
        if request.param == "as it is":
            return kind.load(SAVED / name)
        whole = {"keep_texts": True} if kind is Themes else {}
        kind.load(SAVED / name).save(tmp_path / kind.__name__, **whole)
        return kind.load(tmp_path / kind.__name__)

    return load


def test_the_bundled_fingerprints():
    assert Cape.load(NAME).fingerprint == PINNED["fingerprint"]
    assert Cape.load(NAME, dim=128).fingerprint == PINNED["fingerprint_128"]
    assert Scdv.load(NAME).fingerprint == PINNED["scdv_fingerprint"]
    assert (Cape.load(NAME).dim, len(Cape.load(NAME).words)) == (384, PINNED["words"])


def test_the_bundled_vectors_and_variances():
    cape, short = Cape.load(NAME), Cape.load(NAME, dim=128)
    assert_pinned(cape.encode(VARIED), PINNED["vectors"])
    assert_pinned([cape.encode([text], threads=1)[0] for text in VARIED], PINNED["vectors"])
    assert_pinned(cape.variance(VARIED), PINNED["variances"])
    assert_pinned(short.encode(VARIED, normalize=True), PINNED["unit_vectors_128"])


def test_the_bundled_scdv_fit():
    assert_pinned(Scdv.load(NAME).encode(VARIED).toarray(), PINNED["scdv"])
    assert_pinned(Scdv.load(NAME).topics(VARIED), PINNED["scdv_topics"])


def test_the_bundled_model_in_a_saved_pipeline(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("cape_vectors", config={"model": NAME})
    nlp.add_pipe("scdv_doc")
    nlp.to_disk(tmp_path / "nlp")
    assert Cape.load(tmp_path / "nlp").fingerprint == PINNED["fingerprint"]
    docs = list(spacy.load(tmp_path / "nlp").pipe(VARIED[:-1]))
    assert_pinned([doc._.cape_vector for doc in docs], PINNED["vectors"][:-1])
    assert_pinned([doc._.cape_variance for doc in docs], PINNED["variances"][:-1])
    assert_pinned([doc.vector for doc in docs], PINNED["scdv"][:-1])
    assert_pinned([doc._.scdv_topics for doc in docs], PINNED["scdv_topics"][:-1])


def test_an_adapted_model_with_pieces(opened):
    cape, expected = opened(Cape, "adapted"), EXPECTED["adapted"]
    assert (cape.fingerprint, len(cape.words)) == (expected["fingerprint"], expected["words"])
    assert_pinned(cape.encode(TEXTS), expected["vectors"])
    assert_pinned(cape.variance(TEXTS), expected["variances"])
    assert "blorp" in cape.adapt(["Bake the blorp.", "Slice the blorp.", "Eat blorp."]).words


def test_an_scdv_fit_whose_table_is_a_link(opened):
    scdv, expected = opened(Scdv, "adapted"), EXPECTED["adapted"]
    assert scdv.fingerprint == expected["scdv_fingerprint"]
    assert_pinned(scdv.encode(TEXTS).toarray(), expected["scdv"])
    assert_pinned(scdv.topics(TEXTS), expected["scdv_topics"])


def test_a_pipeline_of_three_components():
    nlp, expected = spacy.load(SAVED / "adapted"), EXPECTED["adapted"]
    docs = list(nlp.pipe(TEXTS))
    assert_pinned([doc._.cape_vector for doc in docs], expected["vectors"])
    assert_pinned([doc.vector for doc in docs], expected["scdv"])
    doc = nlp((SAMPLE / "newsletter.txt").read_text("utf8"))
    assert max(len(span.text) for span in doc.spans["cape_segments"]) <= 400
    assert nlp.get_pipe("cape_segmenter").cape.fingerprint == expected["fingerprint"]


@pytest.mark.parametrize("name", ["classifier", "named"])
def test_a_classifier(name, opened):
    classifier, expected = opened(Classifier, name), EXPECTED[name]
    assert (classifier.labels, classifier.accuracy) == (expected["labels"], expected["accuracy"])
    assert classifier.predict(TEXTS[:-1]) == expected["predicted"]
    assert_close(classifier.predict_proba(TEXTS), expected["probabilities"])


@pytest.mark.parametrize("name", ["classifier", "named"])
def test_a_classifier_in_spacy_and_in_its_command(name, tmp_path):
    expected, out = EXPECTED[name], tmp_path / "out.jsonl"
    docs = spacy.load(SAVED / name).pipe(TEXTS)
    cats = [[doc.cats[str(label)] for label in expected["labels"]] for doc in docs]
    assert_close(cats, expected["probabilities"])
    cli("classify", write_jsonl(tmp_path / "in.jsonl", TEXTS[:-1]), out, "--model", SAVED / name)
    assert [row["predicted"] for row in rows_of(out)] == expected["predicted"]


def test_themes(opened):
    themes, expected = opened(Themes, "themes"), EXPECTED["themes"]
    found = [[t.name, list(t.keywords), t.size, list(t.examples)] for t in themes]
    assert (found, themes.assignments.tolist()) == (expected["themes"], expected["assignments"])
    assert themes.predict(TEXTS).tolist() == expected["predicted"]
    assert_close(themes.predict_proba(TEXTS), expected["probabilities"])


def test_themes_in_spacy_and_in_their_command(tmp_path):
    expected, out = EXPECTED["themes"], tmp_path / "out.jsonl"
    names = [expected["themes"][n][0] if n >= 0 else None for n in expected["predicted"]]
    assert [doc._.cape_theme for doc in spacy.load(SAVED / "themes").pipe(TEXTS)] == names
    cli("themes", write_jsonl(tmp_path / "in.jsonl", TEXTS), out, "--model", SAVED / "themes")
    assert [row["theme"] for row in rows_of(out)] == names


def test_what_an_index_holds(opened):
    index, expected = opened(Index, "index"), EXPECTED["index"]
    assert (len(index), index.lang) == (expected["records"], "en")
    assert index.model.fingerprint == expected["fingerprint"]
    passages = [[p.record, p.id, p.start, p.end, p.text] for p in index.passages()]
    assert passages == expected["passages"]
    assert_pinned(index.vectors(), expected["vectors"])


def test_what_an_index_finds(opened):
    index = opened(Index, "index")
    for query, expected in EXPECTED["index"]["hits"].items():
        hits = index.search(query, n=3)
        found = [[hit.record, hit.id, hit.score, hit.start, hit.end] for hit in hits]
        assert found == [[*hit[:2], pytest.approx(hit[2], abs=1e-4), *hit[3:]] for hit in expected]


def test_an_index_in_spacy_and_in_its_command():
    expected = EXPECTED["index"]
    cape = spacy.load(SAVED / "index").get_pipe("cape_vectors").cape
    assert cape.fingerprint == Cape.load(SAVED / "index").fingerprint == expected["fingerprint"]
    best = json.loads(cli("search", SAVED / "index", "parse_args", "-n", 1).stdout)
    assert [best["record"], best["id"]] == expected["hits"]["parse_args"][0][:2]


def test_light_senses(opened):
    senses, expected = opened(Senses, "senses"), EXPECTED["senses"]
    assert (senses.tagger, senses.fingerprint) == ("light", expected["fingerprint"])
    assert senses.words == expected["words"]
    assert senses.examples(expected["words"][0]) == expected["examples"]
    assert senses.tag(expected["texts"]) == expected["light"]


@pytest.mark.parametrize("tagger", ["light", "transformer"])
def test_both_taggers_in_spacy(tagger, monkeypatch):
    monkeypatch.chdir(SAVED.parent)  # The senses name their encoder by a relative path.
    nlp = spacy.load(SAVED / "senses", config={"components": {"cape_senses": {"tagger": tagger}}})
    docs = nlp.pipe(EXPECTED["senses"]["texts"])
    assert [doc._.cape_sense_text for doc in docs] == EXPECTED["senses"][tagger]


def test_a_packed_corpus():
    model = Cape.train(SAVED / "packed", dim=8, passages=512, threads=1)
    assert model.words == EXPECTED["packed"]["words"]
    assert Scdv.fit(SAVED / "packed", model, clusters=2, dim=4, background=0).dim == 8


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("run", STOPPED)
def test_a_stopped_run_ends_where_the_release_would_have(run, packed, tmp_path):
    shutil.copy(SAVED / f"stopped/{run}.checkpoint", tmp_path / "out.checkpoint")
    corpus = SAVED / "packed" if packed else write_jsonl(tmp_path / "texts.jsonl", CORPUS)
    command = ("train", corpus, tmp_path / "out", *STOPPED[run], "--resume")
    cli(*command, "--seed", 1, code=1)  # The checkpoint is read, and is of another run.
    cli(*command)
    x = Cape.load(tmp_path / "out").encode(EXPECTED["stopped"]["words"], normalize=True)
    # The result is rounded to 8 bits, where the last bit of a sum can move an entry by 1/127.
    np.testing.assert_allclose(x @ x.T, EXPECTED["stopped"][run], rtol=0, atol=0.01)
    assert not (tmp_path / "out.checkpoint").exists()
