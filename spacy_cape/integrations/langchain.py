"""CAPE as LangChain's `Embeddings` and `TextSplitter`."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from ..api.cape import Cape, Model, table_of
from ..errors import CapeError, require
from ..segment.results import Segment

require("langchain_text_splitters", "langchain")

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_text_splitters import TextSplitter

__all__ = ["CapeEmbeddings", "CapeTextSplitter"]


class CapeEmbeddings(Embeddings):
    """CAPE's vectors at unit length. A text with no words gives zeros.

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
        return self.cape.encode(texts, normalize=True).tolist()

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]


class CapeTextSplitter(TextSplitter):
    """Splits text where its topic changes, and more finely where a chunk would be too long.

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
        return [chunk for _, chunk in self._chunks(text)]

    def create_documents(
        self, texts: list[str], metadatas: list[dict[Any, Any]] | None = None
    ) -> list[Document]:
        # LangChain would search for each chunk's offset, and find the wrong one of a repeat.
        documents = []
        for text, metadata in zip(texts, metadatas or [{}] * len(texts), strict=True):
            for start, chunk in self._chunks(text):
                place = {"start_index": start} if self._add_start_index else {}
                documents.append(Document(chunk, metadata=deepcopy(metadata) | place))
        return documents

    def _chunks(self, text: str) -> list[tuple[int, str]]:
        segments = self.cape.segment(
            text,
            max_length=self._chunk_size,
            length=self._length_function,
            granularity=self._granularity,
            overlap=self._chunk_overlap,
        )
        chunks = map(Segment.stripped, segments) if self._strip_whitespace else segments
        return [(chunk.start, chunk.text) for chunk in chunks if chunk.text]
