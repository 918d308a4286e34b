"""Every factory, extension, registered function and config that release 0.2.0 added."""

import tomllib
from importlib.metadata import EntryPoint

import numpy as np
import pytest
import spacy
from spacy.cli.train import train
from spacy.tokens import DocBin
from spacy.training import Example
from spacy.util import load_config, load_model_from_config
from support import ROOT, SAMPLE, sample_rows

from spacy_cape import Cape, CapeError, Classifier, Scdv, Senses, Themes

SAVED = ROOT / "tests/fixtures/format_2"
CONFIGS, TINY = SAVED / "configs", str(SAVED / "adapted")
TEXTS, LABELS = map(list, zip(*sample_rows(), strict=True))
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
ENTRY_POINTS = {
    "spacy_factories": ["cape_classifier", "cape_themes"],
    "thinc_losses": ["spacy-cape.ChangePointLoss.v2"],
    "spacy_readers": ["spacy-cape.Passages.v2"],
}


def pipeline(factory, **settings):
    nlp = spacy.blank("en")
    return nlp, nlp.add_pipe(factory, config=settings)


def labelled_docs():
    docs = list(spacy.blank("en").pipe(TEXTS))
    for doc, label in zip(docs, LABELS, strict=True):
        doc.cats = {name: float(name == label) for name in sorted(set(LABELS))}
    return docs


@pytest.mark.parametrize("group", ENTRY_POINTS)
def test_entry_points(group):
    for name in ENTRY_POINTS[group]:
        assert EntryPoint(name, PROJECT["entry-points"][group][name], group).load()


def test_extras_and_workflows():
    extras = {"int8", "documents", "langchain", "llama-index"}
    assert extras <= set(PROJECT["optional-dependencies"])
    project = spacy.util.srsly.read_yaml(ROOT / "project.yml")
    runnable = {*project["workflows"], *(command["name"] for command in project["commands"])}
    steps = {"train-without-teacher", "distil-only", "bundle", "bundle-senses", "tune-segmenter"}
    assert {"senses", "paper", *steps} <= runnable


def test_components_give_what_they_wrap():
    fingerprint = Cape.load(TINY).fingerprint
    assert pipeline("cape_vectors", model=TINY)[1].cape.fingerprint == fingerprint
    assert pipeline("cape_segmenter", model=TINY)[1].cape.fingerprint == fingerprint
    nlp, component = pipeline("scdv_doc", model=TINY)
    assert component.scdv.fingerprint == Scdv.load(TINY).fingerprint
    expected = component.scdv.encode(TEXTS[:1]).toarray()[0]
    np.testing.assert_allclose(nlp(TEXTS[0]).vector, expected, atol=1e-5)


def test_dim_may_be_set_on_loading(small, small_folder):
    nlp = spacy.load(small_folder, config={"components": {"cape_vectors": {"dim": 4}}})
    np.testing.assert_allclose(nlp("zqax1").vector, small.encode(["zqax1"])[0, :4], atol=1e-6)


@pytest.mark.parametrize("settings", [{}, {"model": str(SAVED / "senses"), "tagger": "light"}])
def test_cape_senses(settings):
    nlp, component = pipeline("cape_senses", **settings)
    senses, text = Senses.load(settings.get("model", "default")), " ".join(TEXTS)
    assert component.fitted.fingerprint == senses.fingerprint
    assert nlp(text)._.cape_sense_text == senses.tag([text])[0] != text


def test_cape_segmenter():
    text = "# Handbook\n\n## Bread\n\nKnead the dough.\n\n## Planets\n\nJupiter has moons.\n"
    doc = pipeline("cape_segmenter", max_chars=45)[0](text)
    paths = [tuple(span._.cape_headings) for span in doc.spans["cape_segments"]]
    assert paths == [("Handbook", "Bread"), ("Handbook", "Planets")]
    steps = "Mix the flour and water. Knead the dough. Let it rise. Shape the loaf. Bake it well."
    doc = pipeline("cape_segmenter", n_segments=2, min_chars=35, overlap=20)[0](steps)
    first, second = doc.spans["cape_segments"]
    assert doc[second.start : first.end].text == "Knead the dough."


@pytest.mark.parametrize("names", [["sport", "cooking"], {"sport": "football", "cooking": "food"}])
def test_cape_classifier_by_names(names):
    nlp, component = pipeline("cape_classifier", names=names)
    cats = nlp("Bake the bread.").cats
    assert cats["cooking"] > cats["sport"] and sum(cats.values()) == pytest.approx(1)
    assert sorted(component.labels) == sorted(component.classifier.labels) == sorted(names)


def test_cape_classifier_copies_a_saved_one(tmp_path):
    nlp, _ = pipeline("cape_classifier", model=str(SAVED / "classifier"))
    nlp.to_disk(tmp_path / "nlp")
    saved, cats = Classifier.load(SAVED / "classifier"), spacy.load(tmp_path / "nlp")(TEXTS[0]).cats
    assert cats == pytest.approx(
        dict(zip(saved.labels, saved.predict_proba(TEXTS[:1])[0], strict=True))
    )


def test_cape_classifier_is_fitted_by_initialize():
    nlp, _ = pipeline("cape_classifier", model=TINY)
    with pytest.raises(CapeError):
        nlp("Bake the bread.")
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in labelled_docs()]
    unlabelled = Example.from_dict(nlp.make_doc("Boil the soup."), {})
    nlp.initialize(lambda: [*examples, unlabelled])
    cats = nlp("Bake the bread.").cats
    assert max(cats, key=cats.get) == "cooking" and nlp.evaluate(examples)["cats_macro_f"] > 0.8
    nlp.update(examples)
    assert nlp("Bake the bread.").cats == cats


def test_cape_themes(tmp_path):
    nlp, component = pipeline("cape_themes", model=str(SAVED / "themes"))
    themes = Themes.load(SAVED / "themes")
    assert list(component.themes) == list(themes)
    nlp.to_disk(tmp_path / "nlp")
    doc, blank = spacy.load(tmp_path / "nlp").pipe([TEXTS[0], "?"])
    scores = dict(zip((t.name for t in themes), themes.predict_proba(TEXTS[:1])[0], strict=True))
    assert doc._.cape_theme_scores == pytest.approx(scores)
    assert (doc._.cape_theme, blank._.cape_theme) == (max(scores, key=scores.get), None)


def test_pipeline_and_scdv_configs():
    def assemble(name, overrides):
        nlp = load_model_from_config(load_config(CONFIGS / name, overrides), auto_fill=True)
        nlp.initialize()
        return nlp

    assert assemble("pipeline.cfg", {})("cat").has_vector
    settings = {"clusters": 3, "dim": 8, "background": 0}
    settings |= {"clusters_a_word": 1, "mixture_words": 100, "rounds": 5}
    overrides = {f"initialize.components.scdv_doc.settings.{k}": v for k, v in settings.items()}
    overrides["initialize.components.scdv_doc.adapt"] = False
    doc = assemble("scdv.cfg", overrides | {"paths.train": str(SAMPLE / "texts.csv")})("bread")
    assert doc.vector.shape == (24,) and len({column // 8 for column in doc._.scdv[0]}) == 1


@pytest.mark.parametrize("start", ["nothing", "teacher", "topics", "search"])
def test_cape_config(start, corpus_file, tiny_encoder, tmp_path):
    new = {"initialize.components.cape_vectors.model.dim": 8}
    starts = {"nothing": new, "teacher": {**new, "vars.teacher": str(tiny_encoder)}}
    overrides = starts.get(start, {"vars.adapt": TINY, "vars.purpose": start})
    overrides |= {"paths.train": str(corpus_file), "vars.steps": 3, "vars.batch": 16}
    train(CONFIGS / "cape.cfg", tmp_path, overrides=overrides)
    model = Cape.load(tmp_path / "model-last")
    assert "zqax1" in model.words and ("bread" in model.words) == (start not in starts)
    assert model.dim == (8 if start in starts else Cape.load(TINY).dim)


@pytest.mark.filterwarnings("ignore::spacy_cape.CapeWarning")
@pytest.mark.parametrize("name", ["classifier.cfg", "textcat.cfg"])
def test_configs_that_classify(name, tmp_path):
    DocBin(docs=labelled_docs()).to_disk(path := str(tmp_path / "docs.spacy"))
    overrides = {"paths.train": path, "paths.dev": path, "training.max_steps": 1}
    train(CONFIGS / name, tmp_path, overrides=overrides | {"vars.model": TINY})
    assert set(spacy.load(tmp_path / "model-last")("Bake the bread.").cats) == set(LABELS)
