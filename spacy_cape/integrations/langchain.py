"""CAPE as LangChain's `Embeddings`, `TextSplitter` and retriever."""

from asyncio import to_thread
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from ..api.cape import Cape, Model, table_of
from ..api.index import Index
from ..api.serving import ServedIndex, index_of, passage_id
from ..encoders.second import EncoderLike
from ..errors import CapeError, check_names, require
from ..search.results import Id
from ..segment.results import Segment
from .common import embedded, hit_metadata
from .filters import both, from_langchain

require("langchain_text_splitters", "langchain")

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever
from langchain_text_splitters import TextSplitter

__all__ = ["CapeEmbeddings", "CapeRetriever", "CapeTextSplitter"]
_PER_QUERY = ("k", "where", "filter", "per_record", "min_match", "reranker")


class CapeEmbeddings(Embeddings):
    """CAPE's vectors at unit length. A text with no words gives all but zeros.

    Args:
        model: A pipeline's folder or name, or a `Cape`.
        dim: Keep only the first dimensions.

    Example:
        >>> len(CapeEmbeddings().embed_query("How do I bake bread?"))
        384
    """

    def __init__(self, model: Model = "default", *, dim: int | None = None) -> None:
        self.cape = Cape(table_of(model)).truncated(dim)

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return embedded(self.cape, texts)

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]


class CapeTextSplitter(TextSplitter):
    """Splits text where its topic changes, and more finely where a chunk would be too long.

    A chunk that lies under headings has their titles in its metadata, as `headings`.

    Args:
        model: A pipeline's folder or name, or a `Cape`.
        chunk_size: No chunk is longer, as `length_function` measures.
        chunk_overlap: A chunk repeats whole sentences of the one before, up to this length.
        length_function: Measures a text. By default, in characters.
        granularity: Above 1 is finer; below 1, coarser.
        add_start_index: Put each chunk's offset in its metadata, as `start_index`.
        strip_whitespace: Take white space off the ends of each chunk.

    Example:
        >>> text = Path("assets/sample/newsletter.txt").read_text("utf8")
        >>> len(CapeTextSplitter(chunk_size=1000).split_text(text))
        3
    """

    def __init__(
        self,
        model: Model = "default",
        *,
        chunk_size: int = 4000,
        chunk_overlap: int = 0,
        length_function: Callable[[str], int] = len,
        granularity: float = 1.0,
        add_start_index: bool = False,
        strip_whitespace: bool = True,
    ) -> None:
        if chunk_overlap >= chunk_size > 0:
            raise CapeError(f"chunk_overlap is {chunk_overlap}; it must be under chunk_size.")
        super().__init__(
            chunk_size=chunk_size,
            chunk_overlap=chunk_overlap,
            length_function=length_function,
            add_start_index=add_start_index,
            strip_whitespace=strip_whitespace,
        )
        self.cape, self._granularity = Cape(table_of(model)), granularity

    def split_text(self, text: str) -> list[str]:
        return [chunk.text for chunk in self._chunks(text)]

    def create_documents(
        self, texts: list[str], metadatas: list[dict[Any, Any]] | None = None
    ) -> list[Document]:
        # LangChain would search for each chunk's offset, and find the wrong one of a repeat.
        documents = []
        for text, metadata in zip(texts, metadatas or [{}] * len(texts), strict=True):
            for chunk in self._chunks(text):
                place: dict[str, Any] = (
                    {"start_index": chunk.start} if self._add_start_index else {}
                )
                place |= {"headings": list(chunk.headings)} if chunk.headings else {}
                documents.append(Document(chunk.text, metadata=deepcopy(metadata) | place))
        return documents

    def _chunks(self, text: str) -> list[Segment]:
        segments = self.cape.segment(
            text,
            max_length=self._chunk_size,
            length=self._length_function,
            granularity=self._granularity,
            overlap=self._chunk_overlap,
        )
        chunks = map(Segment.stripped, segments) if self._strip_whitespace else segments
        return [chunk for chunk in chunks if chunk.text]


class CapeRetriever(BaseRetriever):
    """Searches an `Index`, by meaning and keywords together.

    `invoke` takes all but `index` and `encoder` too, for one query.

    Args:
        index: An `Index`, or its folder. A folder is read again when another process has changed
            it, and saved when this retriever has.
        encoder: As for `Index.load`.
        k: How many documents, at most.
        where: A filter, as for `Index.search`.
        filter: Another, as LangChain's stores take it, with `$in`, `$or` and the like.
        per_record: How many of one record's passages may be returned.
        min_match: Leave out those whose `match` is lower.
        reranker: As for `Index.search`.

    Example:
        >>> index = Index.build(["Bake the bread.", "Jupiter has moons."], ["loaf", "planet"])
        >>> CapeRetriever(index, k=1).invoke("astronomy")[0].metadata["id"]
        'planet'
    """

    k: int = 4
    where: Any = None
    filter: Any = None
    per_record: int = 1
    min_match: float | None = None
    reranker: Any = None
    _served: ServedIndex

    def __init__(
        self, index: Index | str | Path, encoder: EncoderLike | None = None, **fields: Any
    ) -> None:
        check_names(fields, type(self).model_fields)  # LangChain would ignore a misspelt one.
        super().__init__(**fields)
        self._served = ServedIndex(index, encoder)

    @classmethod
    def from_documents(cls, documents: Iterable[Document], **settings: Any) -> "CapeRetriever":
        """It takes the retriever's settings, and those of `Index.build`."""
        return cls(index_of(*_columns(documents), settings), **settings)

    @property
    def index(self) -> Index:
        return self._served.index

    def add_documents(
        self, documents: Iterable[Document], ids: Sequence[Id] | None = None
    ) -> list[Id]:
        """It gives their ids. One whose id is there already replaces that record."""
        texts, own, metadata = _columns(documents)
        return self._served.add(texts, own if ids is None else ids, metadata)

    def delete(self, ids: Iterable[Id]) -> None:
        """Take out the records that have these ids, or that these retrieved documents are of."""
        self._served.delete(ids)

    def _get_relevant_documents(
        self, query: str, *, run_manager: Any, **given: Any
    ) -> list[Document]:
        own = {name: getattr(self, name) for name in _PER_QUERY}
        given.pop("verbose", None)
        check_names(given, own)
        own |= given
        if (theirs := own.pop("filter")) is not None:
            own["where"] = both(own["where"], from_langchain(theirs))
        hits = self.index.search(query, own.pop("k"), **own)
        return [Document(h.text, id=passage_id(h), metadata=hit_metadata(h)) for h in hits]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **given: Any
    ) -> list[Document]:
        return await to_thread(self._get_relevant_documents, query, run_manager=None, **given)


def _columns(documents: Iterable[Document]) -> tuple[list[str], list[Id | None], list[dict]]:
    every = list(documents)
    return [d.page_content for d in every], [d.id for d in every], [d.metadata for d in every]
