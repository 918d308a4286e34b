"""The retrievers in a service: filters, fusion, changes, and a folder that others update."""

import pickle

import pytest
from langchain_core.documents import Document
from langchain_core.structured_query import Comparison, Operation
from llama_index.core import Document as LlamaDocument
from llama_index.core.llms import MockLLM
from llama_index.core.retrievers import QueryFusionRetriever
from llama_index.core.schema import QueryBundle
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters

from spacy_cape import CapeError, Index
from spacy_cape.integrations.langchain import CapeRetriever
from spacy_cape.integrations.llama_index import CapeNodeRetriever

TEXTS = {"a": "Bake the bread.", "b": "Jupiter has moons.", "c": "Knead the bread dough."}
METADATA = [{"year": 2005, "team": "ops"}, {"year": 2015, "team": "hr"}, {"year": 2025}]


@pytest.fixture(scope="module")
def index(slim):
    return Index.build(TEXTS.values(), TEXTS, slim, metadata=METADATA)


def llama(*filters, condition="and"):
    each = [
        MetadataFilter(key=f[0], operator=f[1], value=f[2]) if type(f) is tuple else f
        for f in filters
    ]
    return MetadataFilters(filters=each, condition=condition)


def ids(found):
    return "".join(sorted(own.metadata["id"] for own in found))


@pytest.mark.parametrize(
    ("filters", "where", "wanted"),
    [
        (llama(("year", ">", 2020), ("year", ">", 2010)), None, "c"),
        (llama(("year", ">", 2000)), {"year": {">": 2010}}, "bc"),
        (llama(("team", "!=", "ops")), None, "bc"),
        (llama(("team", "nin", ["ops", "hr"])), None, "c"),
        (llama(("team", "==", "hr"), ("year", "<", 2010), condition="or"), None, "ab"),
        (llama(("year", ">", 2010), llama(("team", "==", "hr"), condition="not")), None, "c"),
        (llama(("team", "is_empty", None)), None, "c"),
    ],
)
def test_llama_indexs_filters(index, filters, where, wanted):
    assert ids(CapeNodeRetriever(index, filters=filters, where=where).retrieve("bread")) == wanted


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ({"team": "ops"}, "a"),
        ({"team": {"$nin": ["ops"]}, "year": {"$gt": 2010, "$lt": 2020}}, "b"),
        ({"$or": [{"team": {"$eq": "hr"}}, {"$not": {"year": {"$lte": 2020}}}]}, "bc"),
        (
            Operation(
                operator="not",
                arguments=[Comparison(comparator="gt", attribute="year", value=2010)],
            ),
            "a",
        ),
    ],
)
def test_langchains_filters(index, given, wanted):
    assert ids(CapeRetriever(index).invoke("bread", filter=given)) == wanted


def test_a_filter_that_an_index_lacks_is_refused(index):
    with pytest.raises(CapeError, match="no 'regex'"):
        CapeRetriever(index, filter={"team": {"$regex": "o"}}).invoke("bread")


def test_queries_are_fused_by_passage(index):
    class Asker(QueryFusionRetriever):
        def _get_queries(self, original):
            return [QueryBundle(query) for query in ("dough", "baking")]

    fused = Asker(
        [CapeNodeRetriever(index)],
        MockLLM(),
        mode="reciprocal_rerank",
        similarity_top_k=9,
        use_async=False,
    )
    assert ids(fused.retrieve("bread")) == "abc"
    first, second = (CapeRetriever(index).invoke(query) for query in ("bread", "moons"))
    assert {own.id for own in first} == {own.id for own in second} == {"a#0", "b#0", "c#0"}


FRAMEWORKS = [
    (CapeRetriever, lambda text, name: Document(text, id=name), "invoke", "id"),
    (CapeNodeRetriever, lambda text, name: LlamaDocument(text=text, id_=name), "retrieve", "id_"),
]


@pytest.mark.parametrize(("kind", "document", "method", "field"), FRAMEWORKS)
def test_made_from_documents_and_changed(kind, document, method, field, slim):
    made = kind.from_documents([document(t, n) for n, t in TEXTS.items()], model=slim, per_record=2)
    search = getattr(made, method)
    assert made.add_documents([document("Saturn has rings.", "d")]) == ["d"]
    made.delete(["a", getattr(search("Jupiter")[0], field)])
    assert ids(search("planets")) == "cd"
    with pytest.raises(CapeError, match="no record 'a'"):
        made.delete(["a"])


@pytest.mark.parametrize(("kind", "document", "method", "field"), FRAMEWORKS)
def test_a_folder_is_followed_and_saved(index, kind, document, method, field, tmp_path):
    index.save(folder := tmp_path / "index")
    search = getattr(retriever := kind(folder), method)
    assert retriever.index is retriever.index
    Index.load(folder).add(["Saturn has rings."], ["d"]).remove(["a"]).save(folder)
    assert ids(search("planets")) == "bcd"
    retriever.delete(["b"])
    assert [passage.id for passage in Index.load(folder).passages()] == ["c", "d"]
    assert len(pickle.loads(pickle.dumps(retriever._served)).index) == 2
