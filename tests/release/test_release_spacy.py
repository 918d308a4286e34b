"""Every factory, extension, registered function and config of release 0.1.0."""

import tomllib
from importlib.metadata import EntryPoint

import numpy as np
import pytest
import spacy
from spacy.cli.train import train
from spacy.tokens import DocBin
from spacy.util import load_config, load_model_from_config, registry
from support import ROOT, SAMPLE, sample_rows

from spacy_cape import Cape

SAVED = ROOT / "tests/fixtures/format_1"
CONFIGS = SAVED / "configs"
NEWSLETTER = (SAMPLE / "newsletter.txt").read_text("utf8")
ENTRY_POINTS = {
    "spacy_factories": ["cape_vectors", "cape_senses", "cape_segmenter", "scdv_doc"],
    "spacy_architectures": ["spacy-cape.Cape.v1", "spacy-cape.CapeFeatures.v1"],
    "thinc_losses": ["spacy-cape.ChangePointLoss.v1"],
    "spacy_readers": ["spacy-cape.Passages.v1", "spacy-cape.Documents.v1"],
    "spacy_cli": ["cape"],
}


def assemble(name, overrides):
    nlp = load_model_from_config(load_config(CONFIGS / name, overrides), auto_fill=True)
    nlp.initialize()
    return nlp


@pytest.mark.parametrize("group", ENTRY_POINTS)
def test_entry_points(group):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
    for name in ENTRY_POINTS[group]:
        assert EntryPoint(name, declared[group][name], group).load()


def test_extras_and_workflows():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = {"torch", "senses", "tables", "dask", "all", "benchmark", "test"}
    assert extras <= set(project["optional-dependencies"])
    workflows = spacy.util.srsly.read_yaml(ROOT / "project.yml")["workflows"]
    assert {"train", "evaluate", "evaluate-full", "benchmark", "package"} <= set(workflows)


def test_cape_vectors():
    nlp = spacy.blank("en")
    nlp.add_pipe("cape_vectors", config={"model": "default", "dim": 32, "set_vector": True})
    doc, cape = nlp("Feral cats avoid people."), Cape.load(dim=32)
    for item in (doc, doc[:2], doc[1]):
        np.testing.assert_allclose(item.vector, cape.encode([item.text])[0], atol=1e-6)
        np.testing.assert_array_equal(item._.cape_vector, item.vector)
        np.testing.assert_allclose(item._.cape_variance, cape.variance([item.text])[0], rtol=1e-5)
        assert item.has_vector and 0 < item.similarity(doc) < 1.001


@pytest.mark.parametrize("set_vector", [True, False])
def test_scdv_doc(set_vector):
    nlp = spacy.blank("en")
    nlp.add_pipe("cape_vectors", config={"set_vector": False})
    nlp.add_pipe("scdv_doc", config={"set_vector": set_vector})
    doc = nlp("Feral cats avoid people.")
    for item in (doc, doc[:2], doc[1]):
        indices, values = item._.scdv
        assert len(values) and item._.scdv_topics.sum() == pytest.approx(1, abs=1e-3)
        assert item.has_vector == set_vector
        if set_vector:
            np.testing.assert_array_equal(item.vector[indices], values)


def test_cape_senses(senses_folder):
    settings = {"set_norm": True, "gpu_id": -1}
    nlp = spacy.load(senses_folder, config={"components": {"cape_senses": settings}})
    doc = nlp(" ".join(text for text, _ in sample_rows()))
    token = next(token for token in doc if token._.cape_sense is not None)
    tagged = f"{token.text}${token._.cape_sense:d}"
    assert token._.cape_sense_text == doc[token.i : token.i + 1]._.cape_sense_text == tagged
    assert token.norm_ == tagged.lower() and tagged in doc._.cape_sense_text
    assert nlp.get_pipe("cape_senses").senses(word=token.lower_)[tagged.lower()][0].strip()
    other = spacy.blank("en")
    other.add_pipe("cape_senses", source=nlp)
    assert other(doc.text)._.cape_sense_text == doc._.cape_sense_text


@registry.misc("release.count_words")
def count_words():
    return lambda text: len(text.split())


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "default", "granularity": 3.0, "min_chars": 20, "max_chars": 400},
        {"min_length": 5, "max_length": 60, "length": {"@misc": "release.count_words"}},
        {"model": None, "n_segments": 3, "spans_key": "parts"},
    ],
)
def test_cape_segmenter(settings):
    nlp = spacy.blank("en")
    nlp.add_pipe("cape_segmenter", config=settings)
    doc = nlp(NEWSLETTER)
    spans = doc.spans[settings.get("spans_key", "cape_segments")]
    assert len(spans) >= 3 and "".join(span.text_with_ws for span in spans) == NEWSLETTER
    assert all(0 <= span._.cape_boundary <= 1 for span in spans)


def test_pipeline_config(small, small_folder):
    nlp = assemble("pipeline.cfg", {"components.cape_vectors.model": str(small_folder)})
    np.testing.assert_array_equal(nlp("zqax1").vector, small.encode(["zqax1"])[0])
    assert assemble("pipeline.cfg", {})("cat").has_vector


def test_scdv_config(tmp_path):
    settings = {
        **{"clusters": 3, "dim": 8, "covariance": "diag", "idf": False, "sublinear": False},
        **{"anisotropy": 1, "whitening": 0.25, "averaging": 0.5, "sparsity": 0.04, "background": 0},
    }
    overrides = {f"initialize.components.scdv_doc.settings.{k}": v for k, v in settings.items()}
    overrides["paths.train"] = str(SAMPLE / "texts.csv")
    train(CONFIGS / "scdv.cfg", tmp_path, overrides=overrides)
    assert spacy.load(tmp_path / "model-last")("Bake the bread.").vector.shape == (24,)


@pytest.mark.parametrize("objective", ["rivals", "paper"])
def test_cape_config(objective, corpus_file, tmp_path):
    own = {
        **{"model.dim": 8, "model.max_words": 200, "model.min_count": 1, "model.rate": 0.4},
        **{"model.variance_rate": 0.01, "loss.run_length": 5, "loss.s0": 0.2, "loss.sharpness": 9},
    }
    overrides = {f"initialize.components.cape_vectors.{name}": own[name] for name in own}
    overrides |= {"paths.train": str(corpus_file), "vars.objective": objective, "vars.m": 3}
    train(CONFIGS / "cape.cfg", tmp_path, overrides=overrides | {"vars.steps": 4, "vars.batch": 16})
    model = Cape.load(tmp_path / "model-last")
    assert (model.dim, len(model.words)) == (8, 200)
    assert spacy.load(tmp_path / "model-last").meta["performance"]["cape_mrr"] > 0


def test_textcat_config(tmp_path):
    nlp, docs = spacy.blank("en"), DocBin()
    labels = {label for _, label in sample_rows()}
    for text, label in sample_rows():
        doc = nlp(text)
        doc.cats = {name: float(name == label) for name in labels}
        docs.add(doc)
    docs.to_disk(path := str(tmp_path / "docs.spacy"))
    overrides = {"paths.train": path, "paths.dev": path, "training.max_steps": 3}
    train(CONFIGS / "textcat.cfg", tmp_path, overrides=overrides | {"vars.model": "default"})
    assert set(spacy.load(tmp_path / "model-last")("Bake the bread.").cats) == labels
