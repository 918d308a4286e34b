"""What release 0.3.0 saved gives the same results in every later one."""

import json

import numpy as np
import pytest
import spacy
from support import ROOT, Vowels, assert_close, assert_pinned

from spacy_cape import Classifier, Index, Scdv, Senses, Themes

pytestmark = pytest.mark.filterwarnings("ignore::spacy_cape.CapeWarning")

SAVED = ROOT / "tests/fixtures/format_3"
EXPECTED = json.loads((SAVED / "expected.json").read_text("utf8"))
TEXTS = EXPECTED["texts"]
CLASSIFIERS = {"classifier": {}, "multi_label": {}, "second_encoder": {"encoder": Vowels()}}


def as_json(value):
    return json.loads(json.dumps(value))


@pytest.fixture(params=["as it is", "saved again"])
def opened(request, tmp_path):
    def load(kind, name, **options):
        if request.param == "as it is":
            return kind.load(SAVED / name, **options)
        kind.load(SAVED / name, **options).save(tmp_path / name)
        return kind.load(tmp_path / name, **options)

    return load


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_what_a_classifier_predicts(name, opened):
    classifier, expected = opened(Classifier, name, **CLASSIFIERS[name]), EXPECTED[name]
    assert (classifier.labels, classifier.accuracy) == (expected["labels"], expected["accuracy"])
    assert classifier.predict(TEXTS) == expected["predicted"]
    assert classifier.predict(TEXTS, other="other") == expected["other"]
    assert_close(classifier.predict_proba(TEXTS), expected["probabilities"])
    assert_close(classifier.in_scope(TEXTS), expected["in_scope"])
    assert_close(list(classifier.shares(TEXTS).values()), expected["shares"])
    nearest = [example.record for example in classifier.explain(TEXTS[0]).nearest]
    assert nearest == [record for record, _, _ in expected["nearest"]]


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifiers_texts_and_report(name):
    classifier, expected = Classifier.load(SAVED / name, **CLASSIFIERS[name]), EXPECTED[name]
    report = classifier.report
    assert as_json(classifier.explain(TEXTS[0]).nearest) == expected["nearest"]
    assert as_json([suspect[:4] for suspect in report.suspects]) == expected["suspects"]
    assert as_json(list(report.classes.values())) == expected["classes"]
    assert report.unlabelled_accuracy == expected["unlabelled_accuracy"]


def test_what_edited_themes_predict(opened):
    themes, expected = opened(Themes, "themes"), EXPECTED["themes"]
    assert themes.assignments.tolist() == expected["assignments"]
    assert themes.predict(expected["texts"]).tolist() == expected["predicted"]
    assert themes.predict(expected["texts"], other=-1).tolist() == expected["other"]
    assert_close(themes.predict_proba(expected["texts"]), expected["probabilities"])


def test_edited_themes_texts():
    themes, expected = Themes.load(SAVED / "themes"), EXPECTED["themes"]
    found = [[t.name, t.keywords, t.size, t.examples, t.mixed] for t in themes]
    assert (as_json(found), themes.set_aside) == (expected["themes"], expected["set_aside"])


def test_an_updated_index(opened):
    index, expected = opened(Index, "index"), EXPECTED["index"]
    assert len(index) == expected["records"]
    assert [[p.record, p.id, p.start, p.end, p.text] for p in index.passages()] == expected[
        "passages"
    ]
    assert_pinned(index.vectors(), expected["vectors"])
    for query, wanted in expected["hits"].items():
        hits = index.search(query, n=3)
        assert [[h.record, h.id, h.metadata] for h in hits] == [[*w[:2], w[4]] for w in wanted]
        assert_close([[h.score, h.match] for h in hits], np.array([w[2:4] for w in wanted]))
    assert [hit.id for hit in index.search("goal", 3, where={"team": "b"})] == expected["team b"]


def test_an_updated_indexs_model():
    assert Index.load(SAVED / "index").model.fingerprint == EXPECTED["index"]["fingerprint"]


def test_scdv_over_the_first_bundled_senses(opened):
    scdv, expected = opened(Scdv, "scdv_senses"), EXPECTED["scdv_senses"]
    assert scdv.fingerprint == expected["fingerprint"]
    assert scdv.senses.fingerprint == expected["senses_fingerprint"]
    assert scdv.senses.tag(TEXTS) == expected["tagged"]
    assert_pinned(scdv.encode(TEXTS).toarray(), expected["vectors"])


def test_a_pipeline_that_names_the_first_bundled_senses():
    docs = spacy.load(SAVED / "scdv_senses").pipe(TEXTS)
    assert_pinned([doc.vector for doc in docs], EXPECTED["scdv_senses"]["vectors"])


def test_light_senses_over_the_first_bundled_model(opened):
    senses, expected = opened(Senses, "senses"), EXPECTED["senses"]
    assert (senses.fingerprint, senses.words) == (expected["fingerprint"], expected["words"])
    assert senses.tag(expected["texts"]) == expected["tagged"]


def test_the_examples_of_light_senses():
    senses = Senses.load(SAVED / "senses")
    assert as_json(senses.senses(senses.words[0])) == EXPECTED["senses"]["senses"]
