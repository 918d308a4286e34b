"""The wrappers under moving, pickling and texts with no words."""

import pickle
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import spacy
from langchain_core.vectorstores import InMemoryVectorStore
from llama_index.core import VectorStoreIndex
from llama_index.core.schema import TextNode
from spacy.matcher import Matcher

from spacy_cape import CapeError, Classifier
from spacy_cape.integrations.langchain import CapeEmbeddings
from spacy_cape.integrations.llama_index import CapeEmbedding, CapeNodeParser
from spacy_cape.scdv.plain_vectors import PlainVectors

TEXTS = ["Bake the bread.", "* * *", "Jupiter has moons."]


def test_a_classifier_loads_after_its_source_has_gone(tmp_path):
    Classifier.from_names(["food", "space"]).save(tmp_path / "source")
    nlp = spacy.blank("en")
    nlp.add_pipe("cape_classifier", config={"model": str(tmp_path / "source")})
    nlp.to_disk(tmp_path / "nlp")
    shutil.rmtree(tmp_path / "source")
    assert spacy.load(tmp_path / "nlp")(TEXTS[0]).cats["food"] > 0.5


@pytest.mark.filterwarnings("ignore::spacy_cape.CapeWarning")
def test_a_pickled_component_keeps_its_language():
    segmenter = spacy.blank("de").add_pipe("cape_segmenter")
    assert pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(segmenter)))).lang == "de"


def test_a_text_with_no_words_spoils_no_vector_store():
    store = InMemoryVectorStore.from_texts(TEXTS, CapeEmbeddings())
    assert len(store.similarity_search("???")) == 3
    index = VectorStoreIndex([TextNode(text=text) for text in TEXTS], embed_model=CapeEmbedding())
    found = index.as_retriever(similarity_top_k=3).retrieve("planets")
    assert found[0].text == TEXTS[2] and np.isfinite([node.score for node in found]).all()


def test_llama_indexs_parts_round_trip(small):
    parser = CapeNodeParser("en_cape_wiki_1", max_chars=300, include_metadata=False)
    assert CapeNodeParser.from_dict(parser.to_dict()).to_dict() == parser.to_dict()
    with pytest.raises(CapeError, match="Pass that again"):
        CapeNodeParser.from_dict(CapeNodeParser(small).to_dict())
    assert pickle.loads(pickle.dumps(CapeEmbedding(small, num_workers=3))).num_workers == 3


@pytest.mark.parametrize(
    "condition",
    [
        {"IN": [0, 1, 2]},
        0,
    ],
)
def test_a_matcher_finds_a_sense(condition):
    nlp = spacy.blank("en")
    nlp.add_pipe("cape_senses")
    matcher = Matcher(nlp.vocab)
    matcher.add("bank", [[{"LOWER": "bank", "_": {"cape_sense": condition}}]])
    assert len(matcher(nlp("The bank raised its interest rates."))) == 1


def test_vectors_on_a_device_are_fetched():
    vocab = spacy.blank("en").vocab
    for number, word in enumerate(["bread", "moon"]):
        vocab.set_vector(word, np.eye(2, dtype="f4")[number])
    on_device = SimpleNamespace(get=lambda: vocab.vectors.data)
    vectors = SimpleNamespace(
        **{n: getattr(vocab.vectors, n) for n in ("key2row", "mode", "shape")}, data=on_device
    )
    found = PlainVectors.of_vocab(SimpleNamespace(vectors=vectors, strings=vocab.strings), set())
    assert found.fingerprint == PlainVectors.of_vocab(vocab, set()).fingerprint
