"""Both vector components, through everything that spaCy does to pipelines and Docs."""

import pickle
import sys
import warnings
import zipfile
from importlib.metadata import distribution

import numpy as np
import pytest
import spacy
from numpy.testing import assert_array_equal
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from support import ROOT, cosine, python, sample_rows

from spacy_cape import CapeError

TEXT = "Feral cats don't like e-mail,  or  people."
TEXTS = [TEXT, "", "Jupiter has many moons."]


def pipeline(*factories, **config):
    nlp = spacy.blank("en")
    for factory in factories:
        nlp.add_pipe(factory, config=config)
    return nlp


@pytest.fixture(scope="module", params=["cape_vectors", "scdv_doc"])
def nlp(request):
    return pipeline(request.param)


def test_vectors_are_a_function_of_the_text(cape):
    doc = pipeline("cape_vectors")(TEXT)
    for item in (doc, doc[1:5], doc[1], doc[2:4].as_doc(), doc.copy()):
        assert_array_equal(item.vector, cape.encode([item.text])[0])
        assert_array_equal(item._.cape_vector, item.vector)
        assert_array_equal(item._.cape_variance, cape.variance([item.text])[0])
        assert item.has_vector
        assert item.vector_norm == pytest.approx(np.linalg.norm(item.vector), rel=1e-4)


def test_no_word_gives_zeros(nlp):
    known = nlp(TEXT)
    for doc in map(nlp, ["", "?!"]):
        assert_array_equal(doc.vector, np.zeros_like(known.vector))
        assert not doc.has_vector
        assert doc.similarity(known) == 0


def test_retokenising(nlp):
    doc = nlp(TEXT)
    before = doc.vector
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[0:2])
    assert_array_equal(doc[0].vector, nlp("Feral cats").vector)
    assert_array_equal(doc.vector, before)


def test_saving_and_pickling_the_pipeline(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    sourced = spacy.blank("en")
    sourced.add_pipe(nlp.pipe_names[0], source=spacy.load(tmp_path))
    from_bytes = pipeline(*nlp.pipe_names).from_bytes(nlp.to_bytes())
    for copy in (spacy.load(tmp_path), from_bytes, pickle.loads(pickle.dumps(nlp)), sourced):
        assert_array_equal(copy(TEXT).vector, nlp(TEXT).vector)


def test_a_saved_pipeline_holds_its_own_model(small, small_folder):
    nlp = spacy.load(small_folder)
    for copy in (
        nlp,
        pipeline("cape_vectors").from_bytes(nlp.to_bytes()),
        pickle.loads(pickle.dumps(nlp)),
    ):
        assert_array_equal(copy("zqax1").vector, small.encode(["zqax1"])[0])


def test_saved_docs(nlp):
    doc = nlp(TEXT)
    pickled = pickle.dumps(doc)
    assert len(pickled) < 1_000_000
    assert_array_equal(pickle.loads(pickled)[:2].vector, doc[:2].vector)
    saved = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (restored,) = DocBin().from_bytes(saved).get_docs(nlp.vocab)
    with pytest.raises(CapeError, match="Run the component"):
        restored._.cape_vector  # noqa: B018
    assert_array_equal(nlp.pipeline[0][1](restored).vector, doc.vector)
    assert_array_equal(nlp(Doc.from_docs([doc])).vector, doc.vector)


def test_two_processes(nlp):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        pairs = list(
            nlp.pipe(zip(TEXTS, "abc", strict=True), as_tuples=True, n_process=2, batch_size=1)
        )
    for (doc, _), text in zip(pairs, TEXTS, strict=True):
        assert_array_equal(doc.vector, nlp(text).vector)
        assert_array_equal(doc[:2].vector, nlp(text)[:2].vector)


def test_spawned_processes_and_docs_from_elsewhere(small_folder, tmp_path):
    (tmp_path / "doc.pickle").write_bytes(pickle.dumps(spacy.load(small_folder)("zqax1")))
    (tmp_path / "script.py").write_text(f"""
import multiprocessing, pickle, spacy
if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    doc = pickle.load(open("doc.pickle", "rb"))
    try:
        doc.vector
    except ValueError as error:
        print(error)
    nlp = spacy.load({str(small_folder)!r})
    nlp.add_pipe("cape_segmenter")
    (again,) = nlp.pipe(["zqax1"], n_process=2)
    print((again.vector == doc.vector).all(), again.spans["cape_segments"][0]._.cape_boundary)
""")
    done = python("script.py", cwd=tmp_path)
    assert "has not loaded" in done.stdout
    assert done.stdout.endswith("True 1.0\n")


def test_memory_zones(nlp):
    fresh, expected = pipeline(*nlp.pipe_names), nlp(TEXT).vector
    strings = len(fresh.vocab.strings)
    for _ in range(2):
        with fresh.memory_zone():
            assert_array_equal(fresh(TEXT).vector, expected)
    assert len(fresh.vocab.strings) == strings


@pytest.mark.parametrize("order", [("cape_vectors", "scdv_doc"), ("scdv_doc", "cape_vectors")])
def test_the_last_component_owns_the_vector(cape, order):
    nlp = pipeline(*order)
    doc, other = nlp(TEXT), nlp("Kittens purr.")
    assert_array_equal(doc.vector, pipeline(order[1])(TEXT).vector)
    assert_array_equal(doc._.cape_vector, cape.encode([TEXT])[0])
    for first in (doc, doc[:2], doc[1]):
        for second in (other, other[:2], other[0]):
            assert first.similarity(second) == pytest.approx(
                cosine(first.vector, second.vector), abs=1e-5
            )
    nlp.replace_pipe(order[1], order[1], config={"set_vector": False})
    assert_array_equal(nlp(TEXT).vector, pipeline(order[0])(TEXT).vector)


def labelled_docs(nlp):
    labels = {label for _, label in sample_rows()}
    for text, label in sample_rows():
        doc = nlp.make_doc(text)
        doc.cats = {name: float(name == label) for name in labels}
        yield doc


def test_training_another_component_leaves_cape_alone(cape):
    nlp = pipeline("cape_vectors", "textcat")
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in labelled_docs(nlp)]
    nlp.initialize(lambda: examples)
    assert set(nlp.update(examples)) == {"textcat"}
    assert_array_equal(nlp(TEXT).vector, cape.encode([TEXT])[0])


def test_textcat_on_cape_features(tmp_path):
    docs = list(labelled_docs(spacy.blank("en")))
    DocBin(docs=docs[::2]).to_disk(tmp_path / "train.spacy")
    path = str(tmp_path / "train.spacy")
    overrides = {"paths.train": path, "paths.dev": path, "training.max_steps": 50}
    spacy_train(ROOT / "configs/textcat.cfg", tmp_path, overrides=overrides)
    nlp = spacy.load(tmp_path / "model-last")
    assert (
        nlp.evaluate([Example(nlp.make_doc(d.text), d) for d in docs[1::2]])["cats_macro_f"] > 0.9
    )


def test_spacy_package(small, small_folder, tmp_path):
    from spacy.cli.package import package

    package(
        small_folder, tmp_path, name="tiny", version="1.0.0", create_sdist=False, create_wheel=True
    )
    zipfile.ZipFile(next(tmp_path.glob("*/dist/*.whl"))).extractall(tmp_path / "site")
    sys.path.append(str(tmp_path / "site"))
    try:
        assert_array_equal(spacy.load("en_tiny")("zqax1").vector, small.encode(["zqax1"])[0])
        assert small.load("en_tiny").fingerprint == small.fingerprint
    finally:
        sys.path.pop()


def test_every_entry_point_resolves():
    points = distribution("spacy-cape").entry_points
    assert {"cape_vectors", "spacy-cape.Cape.v1", "cape"} <= points.names
    assert all(point.load() for point in points)


def test_the_base_install_needs_no_extra_and_loads_little(corpus_file, tmp_path):
    script = f"""
import sys
class Without:
    def find_spec(self, name, *_):
        if name in ("torch", "transformers", "pyarrow", "openpyxl", "distributed"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Without())
import spacy_cape.pipeline.registry, spacy_cape.cli.plugin
assert not {{"spacy_cape._kernels", "sklearn", "matplotlib"}} & set(sys.modules)
from pathlib import Path
from spacy_cape import Cape, CapeError
from spacy_cape.sklearn import ScdvVectorizer
model = Cape.train(Path({str(corpus_file)!r}), dim=8)
model.segment("One. Two.")
ScdvVectorizer(model).fit(model.words)
try:
    Cape.train(Path({str(corpus_file)!r}), gpu_id=-1)
except CapeError as error:
    print(error)
"""
    assert "spacy-cape[torch]" in python("-c", script).stdout
