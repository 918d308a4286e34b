"""Reading vectors from Docs: how much work it takes, and which model answers."""

import gc
import pickle
import weakref
from dataclasses import replace

import numpy as np
import pytest
import spacy
import srsly
from numpy.testing import assert_array_equal
from support import SAMPLE, cli, cosine, made_up_corpus

from spacy_cape import Cape, CapeError
from spacy_cape.cape.model.table import Table
from spacy_cape.pipeline import memo
from spacy_cape.pipeline.features import cape_features
from spacy_cape.scdv.model import ScdvFit

LONG = "The planet has many moons. " * 20 + "The club needs zqax1 and butter. " * 20


def pipeline(factory, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe(factory, config=config)
    return nlp


@pytest.fixture(scope="module", params=["cape_vectors", "scdv_doc"])
def nlp(request):
    return pipeline(request.param)


@pytest.fixture
def encoded(monkeypatch):
    """The length of each text that reaches a model."""
    lengths = []

    def count(kind, name):
        original = getattr(kind, name)

        def counted(model, texts, *rest):
            lengths.extend(map(len, [texts] if isinstance(texts, str) else texts))
            return original(model, texts, *rest)

        monkeypatch.setattr(kind, name, counted)

    for name in ("encode_one", "variance"):
        count(Table, name)
    for name in ("dense", "topics"):
        count(ScdvFit, name)
    return lengths


@pytest.mark.parametrize("whole", [lambda doc: doc, lambda doc: doc[3:-3]], ids=["doc", "span"])
def test_a_loop_over_a_doc_encodes_it_once(nlp, encoded, whole):
    doc = nlp(LONG)
    extensions = {
        "cape_vectors": ["cape_vector", "cape_variance"],
        "scdv_doc": ["scdv", "scdv_topics"],
    }[nlp.pipe_names[-1]]
    assert not encoded
    for part in [*doc.sents, *doc]:
        assert part.similarity(whole(doc)) == pytest.approx(whole(doc).similarity(part))
        assert whole(doc).has_vector
        assert whole(doc).vector_norm > 0
        for name in extensions:
            whole(doc)._.get(name)
    # Once for the vector, and once for the variance or the topics.
    assert [length for length in encoded if length > 100] == [len(whole(doc).text)] * 2


def test_each_long_item_has_its_own_vector(nlp):
    doc = nlp(LONG)
    items = [doc, doc[:], doc[:100], doc[100:200], doc[100:], doc[100:].as_doc(), doc.copy()]
    for item in [*items, pickle.loads(pickle.dumps(doc)), *items]:
        assert_array_equal(item.vector, nlp(item.text).vector)
        item.vector[:] = 7


def test_retokenising_to_the_same_length_moves_a_span(nlp):
    doc = nlp(LONG)
    before = doc[60:160].vector
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:3])
        retokenizer.split(doc[-2], ["bu", "tt", "er"], [doc[-1]] * 3)
    merged = doc[60:160].vector
    assert_array_equal(merged, nlp(doc[60:160].text).vector)
    assert not np.array_equal(merged, before)
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[1], ["m", "a", "ny"], [doc[0]] * 3)
    assert_array_equal(doc[60:160].vector, before)


def test_a_change_of_model(cape, small, small_folder):
    doc, other = pipeline("cape_vectors")(LONG), spacy.load(small_folder)
    part = doc[:100].as_doc()
    for item in (doc, part):
        assert_array_equal(item._.cape_variance, cape.variance([item.text])[0])
        assert_array_equal(item.vector, cape.encode([item.text])[0])
    expected = cosine(*small.encode(["zqax1", LONG]))
    assert other("zqax1").similarity(doc) == pytest.approx(expected, abs=1e-5)
    other(part)
    assert_array_equal(part.vector, small.encode([part.text])[0])
    assert_array_equal(part._.cape_variance, small.variance([part.text])[0])
    assert_array_equal(doc.vector, cape.encode([LONG])[0])


def test_tagging_again_changes_the_vector(senses_folder, tmp_path):
    arguments = "--vectors", "senses", "--model", senses_folder, "--clusters", 3
    cli("fit-scdv", SAMPLE / "texts.csv", tmp_path / "fit", *arguments)
    nlp = spacy.load(tmp_path / "fit")
    doc, senses = nlp(LONG), nlp.get_pipe("cape_senses")
    before = doc.vector
    senses._inventory = replace(senses.inventory, centres=-senses.inventory.centres)
    senses(doc)
    assert_array_equal(doc.vector, doc.copy().vector)
    assert not np.array_equal(doc.vector, before)


def test_reading_keeps_nothing_alive(small_folder):
    nlp = spacy.load(small_folder, config={"components.cape_vectors.dim": 9})
    doc = nlp(LONG * 3)
    for start in range(600):
        assert doc[start : start + 130].has_vector
    assert memo._slot.cache_info().currsize < 600
    references = weakref.ref(doc), weakref.ref(nlp.get_pipe("cape_vectors").cape_handle().model)
    del nlp, doc
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_twins_keep_their_own_cards(tmp_path):
    for lang in ("en", "de"):
        model = Cape.train(made_up_corpus(), lang=lang, dim=7, passages=500, threads=1)
        model.save(tmp_path / lang)
    english, german = spacy.load(tmp_path / "en"), spacy.load(tmp_path / "de")
    german.to_disk(tmp_path / "again")
    assert english.get_pipe("cape_vectors").cape.fingerprint == model.fingerprint
    assert Cape.load(tmp_path / "again").lang == "de"

    pickled = pickle.dumps(english("zqax1"))
    del english
    gc.collect()
    assert_array_equal(pickle.loads(pickled).vector, model.encode(["zqax1"])[0])
    del german
    gc.collect()
    with pytest.raises(CapeError, match="has not loaded"):
        pickle.loads(pickled).vector  # noqa: B018


def test_features_open_their_table_at_load_and_never_look_it_up(small_folder, monkeypatch):
    docs, trained = [spacy.blank("en")("zqax1")], cape_features(str(small_folder))
    with pytest.raises(CapeError, match="initialize"):
        trained.predict(docs)
    saved = trained.initialize().to_bytes()
    expected = trained.predict(docs)

    class Watched(bytes):
        comparisons = 0
        __hash__ = bytes.__hash__

        def __eq__(self, other):
            Watched.comparisons += 1
            return bytes.__eq__(self, other)

    def loads(data, original=srsly.msgpack_loads):
        value = original(data)
        return Watched(value) if isinstance(value, bytes) else value

    monkeypatch.setattr(srsly, "msgpack_loads", loads)
    loaded = [cape_features("default").from_bytes(saved) for _ in range(2)]
    monkeypatch.delattr(Table, "load")
    for model in [*loaded, loaded[0].copy()]:
        assert_array_equal(model.predict(docs), expected)
    assert Watched.comparisons == 0
