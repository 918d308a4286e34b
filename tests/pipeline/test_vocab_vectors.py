"""CAPE as a vocabulary's vectors: on a blank pipeline, and beside a host's own."""

import copy
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
import spacy
from numpy.testing import assert_allclose, assert_array_equal
from spacy.cli.train import train
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from support import ROOT

from spacy_cape import Cape, CapeError

TEXT, OTHER = "Feral cats roam New York", "A kitten hid"
OURS = {"@vectors": "spacy-cape.Vectors.v1"}
ENTITIES = [("Cats like fish", [(10, 14, "FOOD")]), ("We ate bread", [(7, 12, "FOOD")])]


def pipeline(folder, is_host=False):
    nlp, random = spacy.blank("en"), np.random.default_rng(0)
    for word in (TEXT + " " + OTHER).split() if is_host else ():
        nlp.vocab.set_vector(word, random.normal(size=7).astype("f4"))
    nlp.add_pipe("cape_vectors", config={"model": str(folder)})
    return nlp


@pytest.fixture(params=["blank", "host"])
def nlp(request, slim_folder):
    return pipeline(slim_folder, request.param == "host")


def is_host(nlp):
    return nlp.vocab.vectors_length == 7


def merged(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[3:5])
    return doc


KEEP_HOOKS = {
    "n_process": lambda nlp: list(nlp.pipe([TEXT, OTHER], n_process=2))[0],
    "pickle": lambda nlp: pickle.loads(pickle.dumps(nlp(TEXT))),
    "copy": lambda nlp: nlp(TEXT).copy(),
    "as_doc": lambda nlp: nlp(TEXT)[:].as_doc(),
    "merge": lambda nlp: merged(nlp(TEXT)),
}
LOSE_HOOKS = {
    "make_doc": lambda nlp: nlp.make_doc(TEXT),
    "DocBin": lambda nlp: next(DocBin(docs=[nlp(TEXT)], store_user_data=True).get_docs(nlp.vocab)),
    "bytes": lambda nlp: Doc(nlp.vocab).from_bytes(nlp(TEXT).to_bytes()),
    "from_docs": lambda nlp: Doc.from_docs([nlp("Feral cats"), nlp("roam New York")]),
}


@pytest.mark.parametrize("way", KEEP_HOOKS)
def test_a_doc_that_keeps_its_hooks_has_capes_vectors(nlp, slim, way):
    doc = KEEP_HOOKS[way](nlp)
    for item in (doc, doc[1:3], doc[1], doc[-1]):
        assert item.has_vector
        assert_array_equal(item.vector, slim.encode([item.text])[0])


@pytest.mark.filterwarnings(r"ignore:.*W109")
@pytest.mark.parametrize("way", LOSE_HOOKS)
def test_a_doc_without_hooks_has_its_vocabularys_vectors(nlp, slim, way, recwarn):
    doc, words = LOSE_HOOKS[way](nlp), TEXT.split()
    wanted = (
        [nlp.vocab.vectors[nlp.vocab.strings[w]] for w in words]
        if is_host(nlp)
        else slim.encode(words)
    )
    assert_array_equal([token.vector for token in doc], wanted)
    assert_allclose(doc.vector, np.mean(wanted, axis=0), atol=1e-6)
    assert doc.has_vector and doc[1:3].has_vector and not any(token.is_oov for token in doc)
    assert 0 < abs(doc.similarity(nlp.make_doc(OTHER))) < 1
    assert not [own for own in recwarn if "W007" in str(own.message)]
    assert merged(doc)[3].vector.shape == doc.vector.shape


def test_an_empty_doc_has_the_full_width(nlp, slim):
    assert (nlp("").vector.shape, nlp("").has_vector) == ((slim.dim,), False)
    assert nlp.make_doc("").vector.shape == (7 if is_host(nlp) else slim.dim,)


def test_a_plain_doc_against_ours_gives_a_result_or_a_message(nlp):
    if is_host(nlp):
        with pytest.raises(CapeError, match="Make both with nlp"):
            nlp.make_doc(OTHER).similarity(nlp(TEXT))
    else:
        assert nlp.make_doc(OTHER).similarity(nlp(TEXT)) > 0
    assert nlp(TEXT).similarity(nlp.make_doc(OTHER)) == nlp(TEXT).similarity(nlp(OTHER))


def test_any_word_has_a_lexemes_vector(slim_folder, slim):
    vocab = pipeline(slim_folder).vocab
    for word in ("cat", "Cat", "zqxblorf"):
        assert_array_equal(vocab[word].vector, slim.encode([word])[0])
    assert vocab["cat"].similarity(vocab["kitten"]) > vocab["cat"].similarity(vocab["tax"])
    assert vocab[","].is_oov and not vocab["zqxblorf"].is_oov
    vocab["cat"].vector[:] = 0
    assert vocab["cat"].vector.any()


@pytest.mark.parametrize("way", ["disk", "bytes", "pickle", "deepcopy"])
def test_a_pipeline_comes_back_with_the_same_vectors(nlp, way, slim_folder, tmp_path):
    nlp.vocab.set_vector("mine", np.ones(nlp.vocab.vectors_length, "f4"))
    if way == "disk":
        nlp.to_disk(tmp_path / "saved")
        assert sum(f.stat().st_size > 100_000 for f in tmp_path.rglob("cape.safetensors")) == 1
    again = {
        "disk": lambda: spacy.load(tmp_path / "saved"),
        "bytes": lambda: spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes()),
        "pickle": lambda: pickle.loads(pickle.dumps(nlp)),
        "deepcopy": lambda: copy.deepcopy(nlp),
    }[way]()
    for word in ("cats", "mine"):
        assert_array_equal(again.vocab[word].vector, nlp.vocab[word].vector)
    assert_array_equal(again(TEXT).vector, nlp(TEXT).vector)


def test_a_pickled_doc_does_not_hold_the_table(slim_folder):
    assert len(pickle.dumps(pipeline(slim_folder)(TEXT))) < 300_000


def test_a_saved_pipeline_needs_no_source_and_follows_dim(slim_folder, slim, tmp_path):
    pipeline(source := shutil.copytree(slim_folder, tmp_path / "source")).to_disk(
        tmp_path / "saved"
    )
    shutil.rmtree(source)
    narrow = spacy.load(tmp_path / "saved", config={"components.cape_vectors.dim": 8})
    assert_array_equal(narrow.vocab["cat"].vector, slim.encode(["cat"])[0, :8])
    bare = spacy.load(tmp_path / "saved", exclude=["cape_vectors"])
    assert_array_equal(bare.vocab["cat"].vector, slim.encode(["cat"])[0])


def test_set_vector_false_leaves_the_vocabulary_alone():
    (nlp := spacy.blank("en")).add_pipe("cape_vectors", config={"set_vector": False})
    assert nlp.vocab.vectors_length == 0


def test_a_memory_zone_keeps_no_words(slim_folder, monkeypatch):
    monkeypatch.setattr("spacy_cape.pipeline.cape_handle._MOST_WORDS", 50)
    nlp = pipeline(slim_folder)
    strings, cat = len(nlp.vocab.strings), nlp.vocab["cat"].vector
    for batch in range(5):
        with nlp.memory_zone():
            doc = nlp(" ".join(f"zq{batch}w{n}" for n in range(30)) + " cat")
            assert_array_equal(doc[-1].vector, cat)
            assert nlp.vocab[doc[0].text].has_vector
    kept = nlp.get_pipe("cape_vectors").cape_handle()._words
    assert len(nlp.vocab.strings) <= strings + 3 and sum(map(len, kept.values())) <= 50


@pytest.fixture(scope="module")
def recognizer(slim_folder, tmp_path_factory):
    folder, blank = tmp_path_factory.mktemp("ner"), spacy.blank("en")
    docs = [Example.from_dict(blank(t), {"entities": own}).reference for t, own in ENTITIES * 5]
    DocBin(docs=docs).to_disk(data := folder / "data.spacy")
    source = shutil.copytree(slim_folder, folder / "source")
    paths = {"paths.train": str(data), "paths.dev": str(data), "nlp.vectors.model": str(source)}
    steps = {"training.max_steps": 30, "training.eval_frequency": 30}
    train(ROOT / "configs/ner.cfg", folder / "out", overrides=paths | steps)
    shutil.rmtree(source)
    return folder / "out/model-last"


def hidden(nlp):
    return nlp.get_pipe("ner").model.get_ref("tok2vec").predict([nlp.make_doc(TEXT)])


def test_the_config_trains_a_recognizer_on_the_vectors(recognizer, slim):
    nlp = spacy.load(recognizer)
    assert [ent.text for ent in nlp("We ate bread").ents] == ["bread"]
    assert_array_equal(nlp.vocab["cat"].vector, slim.encode(["cat"])[0])
    before = hidden(nlp)
    assert_array_equal(hidden(pickle.loads(pickle.dumps(nlp))), before)
    nlp.add_pipe("cape_vectors", config={"dim": 16})  # It must not change what the host learnt on.
    assert_array_equal(hidden(nlp), before)
    nlp.vocab.set_vector("cats", np.ones(slim.dim, "f4"))
    assert not np.array_equal(hidden(nlp), before)


def test_a_packaged_recognizer_runs_in_a_new_process(recognizer, tmp_path):
    from spacy.cli import package

    package(recognizer, tmp_path, create_sdist=False, silent=True)
    (folder,) = tmp_path.iterdir()
    shutil.copy(folder / "meta.json", folder / "en_pipeline")  # as its setup.py does
    code = "import en_pipeline; print(en_pipeline.load()('We ate bread').ents)"
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.stdout == "(bread,)\n", done.stderr


def test_the_config_alone_gives_the_default_model():
    nlp = spacy.blank("en", config={"nlp": {"vectors": OURS}})
    assert_array_equal(nlp.vocab["cat"].vector, Cape.load().encode(["cat"])[0])


@pytest.mark.parametrize("factory", ["ner", "tagger"])
def test_cape_features_under_a_component_of_tokens_is_refused(factory):
    nlp = spacy.blank("en")
    model = nlp.get_factory_meta(factory).default_config["model"]
    features = {"@architectures": "spacy-cape.CapeFeatures.v1"}
    nlp.add_pipe(factory, config={"model": {**model, "tok2vec": features}})
    with pytest.raises(CapeError, match="configs/ner.cfg"):
        nlp.initialize()
