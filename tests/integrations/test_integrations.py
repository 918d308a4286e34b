"""The adapters, against the real packages. docs/integrations.md is run by test_manual.py."""

import asyncio
import pickle

import numpy as np
import pytest
from langchain_core.vectorstores import InMemoryVectorStore
from llama_index.core import Document
from llama_index.core.ingestion import IngestionCache, IngestionPipeline
from support import about, python

from spacy_cape import CapeError
from spacy_cape.integrations.langchain import CapeEmbeddings, CapeTextSplitter
from spacy_cape.integrations.llama_index import CapeEmbedding, CapeNodeParser

PARTS = [" ".join(about(label)[:3]) for label in ("cooking", "astronomy", "cooking")]
TEXT = "  " + "\n\n".join(PARTS) + "\n"


def test_both_embeddings_are_the_models(small):
    expected = small.truncated(8).encode(["zqax1", "zqbx2"], normalize=True)
    chain, llama = CapeEmbeddings(small, dim=8), CapeEmbedding(small, dim=8)
    np.testing.assert_array_equal(chain.embed_documents(["zqax1", "zqbx2"]), expected)
    np.testing.assert_array_equal(llama.get_text_embedding_batch(["zqax1", "zqbx2"]), expected)
    np.testing.assert_array_equal(asyncio.run(llama.aget_query_embedding("zqax1")), expected[0])
    copy = pickle.loads(pickle.dumps(llama))
    np.testing.assert_array_equal(copy.get_query_embedding("zqbx2"), expected[1])


def test_a_store_finds_a_name_that_no_model_knows():
    store = InMemoryVectorStore.from_texts(["sendPasswordResetEmail", "E4021"], CapeEmbeddings())
    assert store.similarity_search("E4021", k=1)[0].page_content == "E4021"


def test_chunks_follow_topics_and_have_exact_offsets():
    starts = [2, TEXT.index(PARTS[1]), TEXT.rindex(PARTS[2])]
    documents = CapeTextSplitter(add_start_index=True).create_documents([TEXT], [{"file": "a"}])
    assert [document.page_content for document in documents] == PARTS
    assert [d.metadata for d in documents] == [{"file": "a", "start_index": at} for at in starts]
    nodes = CapeNodeParser().get_nodes_from_documents([Document(text=TEXT, metadata={"file": "a"})])
    assert [(node.start_char_idx, node.text) for node in nodes] == list(
        zip(starts, PARTS, strict=True)
    )
    assert nodes[0].next_node.node_id == nodes[1].node_id and nodes[2].metadata == {"file": "a"}


def test_repeated_text_keeps_its_offsets():
    text = "Again and again. " * 12
    parser = pickle.loads(pickle.dumps(CapeNodeParser(max_chars=40)))
    nodes = parser.get_nodes_from_documents([Document(text=text)])
    assert nodes[-1].end_char_idx == len(text) - 1 and len(nodes) >= 6


def test_limits_hold_in_the_callers_units():
    def words(text):
        return len(text.split())

    assert (
        max(map(words, CapeTextSplitter(chunk_size=20, length_function=words).split_text(TEXT)))
        <= 20
    )
    assert "".join(CapeTextSplitter(strip_whitespace=False).split_text(TEXT)) == TEXT
    with pytest.raises(CapeError, match="no setting 'chunk_size'"):
        CapeNodeParser(chunk_size=10)


def test_an_ingestion_cache_tells_models_and_settings_apart(small):
    cache, documents = IngestionCache(), [Document(text=TEXT)]

    def run(*steps):
        return IngestionPipeline(transformations=list(steps), cache=cache).run(documents=documents)

    assert len(run(CapeNodeParser(n_segments=2))) == 2 != len(run(CapeNodeParser(n_segments=4)))
    widths = [len(run(CapeNodeParser(), CapeEmbedding(m))[0].embedding) for m in ("default", small)]
    assert widths == [384, small.dim]


def test_a_missing_extra_gives_the_install_command():
    script = (
        "import sys; sys.modules['llama_index'] = None; import spacy_cape.integrations.llama_index"
    )
    assert "spacy-cape[llama-index]" in python("-c", script, code=1).stderr


def test_chunks_overlap_by_whole_sentences():
    splitter = CapeTextSplitter(chunk_size=400, chunk_overlap=130, add_start_index=True)
    first, second, *_ = splitter.create_documents([TEXT])
    start = second.metadata["start_index"]
    assert start < first.metadata["start_index"] + len(first.page_content)
    assert TEXT[start - 2 :].startswith(f". {second.page_content}")
