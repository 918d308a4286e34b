"""CAPE as a LlamaIndex embedding, node parser and retriever."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from .._util.settings import settled
from ..api.cape import Cape, Model, table_of
from ..api.index import Index
from ..api.serving import ServedIndex, index_of, passage_id
from ..encoders.second import EncoderLike
from ..errors import CapeError, require
from ..search.metadata import Filter
from ..search.results import Id
from ..segment.settings import SegmentSettings
from .common import embedded, hit_metadata
from .filters import both, from_llama_index

require("llama_index.core", "llama-index")

from llama_index.core.bridge.pydantic import PrivateAttr
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.node_parser import NodeParser
from llama_index.core.node_parser.node_utils import build_nodes_from_splits
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import BaseNode, Document, NodeWithScore, QueryBundle, TextNode
from llama_index.core.vector_stores import MetadataFilters

__all__ = ["CapeEmbedding", "CapeNodeParser", "CapeNodeRetriever"]


class CapeEmbedding(BaseEmbedding):
    """CAPE's vectors at unit length. A text with no words gives all but zeros.

    Args:
        model: A pipeline's folder or name, or a `Cape`.
        dim: Keep only the first dimensions.
        fields: LlamaIndex's own, such as `callback_manager`.

    Example:
        >>> len(CapeEmbedding().get_query_embedding("How do I bake bread?"))
        384
    """

    _cape: Cape = PrivateAttr()

    def __init__(self, model: Model = "default", *, dim: int | None = None, **fields: Any) -> None:
        cape = Cape(table_of(model)).truncated(dim)
        # LlamaIndex's caches go by the fields, so they must tell models apart.
        name = f"spacy-cape {cape.fingerprint}"
        if fields.setdefault("model_name", name) != name:
            raise CapeError(
                f"model_name is {fields['model_name']!r}, and the model is {name!r}. Choose the "
                "model with `model`."
            )
        super().__init__(**{"embed_batch_size": 2048, **fields})
        self._cape = cape

    def __reduce__(self) -> tuple:
        # LlamaIndex would call __init__ with the fields alone, and so get the default model.
        fields = {
            n: getattr(self, n) for n in BaseEmbedding.model_fields if n != "callback_manager"
        }
        return partial(type(self), **fields), (self._cape,)

    @classmethod
    def class_name(cls) -> str:
        return "CapeEmbedding"

    def _get_text_embeddings(self, texts: list[str]) -> list[list[float]]:
        return embedded(self._cape, texts)

    def _get_text_embedding(self, text: str) -> list[float]:
        return self._get_text_embeddings([text])[0]

    def _get_query_embedding(self, query: str) -> list[float]:
        return self._get_text_embedding(query)

    async def _aget_query_embedding(self, query: str) -> list[float]:
        return self._get_text_embedding(query)


class CapeNodeParser(NodeParser):
    """Makes a node of each topic of a document, with any `headings` in its metadata.

    Args:
        model: A pipeline's folder or name, or a `Cape`.
        settings: Those of `Cape.segment`, such as `max_chars`, and LlamaIndex's own fields.

    Example:
        >>> from llama_index.core import Document
        >>> document = Document(text=Path("assets/sample/newsletter.txt").read_text("utf8"))
        >>> len(CapeNodeParser(max_chars=1000).get_nodes_from_documents([document]))
        3
    """

    recipe: str = ""  # LlamaIndex's caches go by the fields, so they must tell parsers apart.
    arguments: dict[str, Any] = {}  # that `from_dict` makes it again with
    _cape: Cape = PrivateAttr()
    _settings: SegmentSettings = PrivateAttr()

    def __init__(self, model: Model = "default", **settings: Unpack[SegmentSettings]) -> None:
        fields: dict[str, Any] = {
            name: value for name, value in settings.items() if name in NodeParser.model_fields
        }
        ours = settled(SegmentSettings, {n: v for n, v in settings.items() if n not in fields})
        cape = Cape(table_of(model))
        super().__init__(**fields)
        self.recipe, self._cape, self._settings = f"{cape.fingerprint} {ours}", cape, ours
        source = {"model": str(model)} if isinstance(model, str | Path) else {}
        self.arguments = source | {
            n: v for n, v in settings.items() if n not in fields and not callable(v)
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any], **more: Any) -> "CapeNodeParser":
        """A `Cape` or a `length` function is not in the dict, and is passed again."""
        fields = {n: v for n, v in data.items() if n in NodeParser.model_fields and n != "id_func"}
        parser = cls(**{**fields, **data.get("arguments", {}), **more})
        if not more and parser.recipe != data.get("recipe", parser.recipe):
            raise CapeError(
                "This parser was made with a Cape or a length function, which a dict cannot "
                "hold. Pass that again, as in from_dict(data, model=...)."
            )
        return parser

    def __reduce__(self) -> tuple:
        fields = {n: getattr(self, n) for n in NodeParser.model_fields if n != "callback_manager"}
        return partial(type(self), **self._settings, **fields), (self._cape,)

    @classmethod
    def class_name(cls) -> str:
        return "CapeNodeParser"

    def _parse_nodes(
        self, nodes: Sequence[BaseNode], show_progress: bool = False, **kwargs: Any
    ) -> list[BaseNode]:
        parsed: list[BaseNode] = []
        for node in nodes:
            segments = self._cape.segment(node.get_content(), **self._settings)
            chunks = [chunk for segment in segments if (chunk := segment.stripped()).text]
            made = build_nodes_from_splits([c.text for c in chunks], node, id_func=self.id_func)
            shift = getattr(node, "start_char_idx", None) or 0
            for new, chunk in zip(made, chunks, strict=True):
                new.start_char_idx, new.end_char_idx = shift + chunk.start, shift + chunk.end
                if chunk.headings and self.include_metadata:
                    new.metadata["headings"] = " > ".join(chunk.headings)  # Stores want it flat.
                    # Its vector stays that of its text, as it was for any stored earlier.
                    new.excluded_embed_metadata_keys = [
                        *new.excluded_embed_metadata_keys,
                        "headings",
                    ]
            parsed += made
        return parsed

    def _postprocess_parsed_nodes(
        self, nodes: list[BaseNode], parent_doc_map: dict[str, Document]
    ) -> list[BaseNode]:
        # LlamaIndex would search for each node's offsets, and find the wrong ones of a repeat.
        made: list[Any] = nodes
        places = [(node.start_char_idx, node.end_char_idx) for node in made]
        super()._postprocess_parsed_nodes(nodes, parent_doc_map)
        for node, place in zip(made, places, strict=True):
            node.start_char_idx, node.end_char_idx = place
        return nodes


class _Passage(TextNode):
    @property
    def hash(self) -> str:
        """Fusion goes by it, so it leaves out the metadata, which has the hit's score."""
        return TextNode(text=self.text, metadata={"id": self.id_}).hash


class CapeNodeRetriever(BaseRetriever):
    """Searches an `Index`, by meaning and keywords together. A node's score is its hit's `score`.

    Args:
        index: An `Index`, or its folder. A folder is read again when another process has changed
            it, and saved when this retriever has.
        similarity_top_k: How many nodes, at most.
        encoder: As for `Index.load`.
        where: A filter, as for `Index.search`.
        filters: Another, as LlamaIndex's `MetadataFilters`. Both must hold.
        per_record: How many of one record's passages may be returned.
        min_match: Leave out those whose `match` is lower.
        reranker: As for `Index.search`.
        fields: LlamaIndex's own, such as `callback_manager`.

    Example:
        >>> index = Index.build(["Bake the bread.", "Jupiter has moons."], ["loaf", "planet"])
        >>> CapeNodeRetriever(index).retrieve("astronomy")[0].metadata["id"]
        'planet'
    """

    def __init__(
        self,
        index: Index | str | Path,
        similarity_top_k: int = 4,
        *,
        encoder: EncoderLike | None = None,
        where: Filter | None = None,
        filters: MetadataFilters | None = None,
        per_record: int = 1,
        min_match: float | None = None,
        reranker: Any = None,
        **fields: Any,
    ) -> None:
        super().__init__(**fields)
        self._served, self.similarity_top_k = ServedIndex(index, encoder), similarity_top_k
        where = both(where, from_llama_index(filters) if filters and filters.filters else None)
        self._options: Any = {"where": where, "per_record": per_record, "min_match": min_match}
        self._options["reranker"] = reranker

    @classmethod
    def from_documents(cls, documents: Iterable[BaseNode], **settings: Any) -> "CapeNodeRetriever":
        """Or from nodes. It takes the retriever's settings, and those of `Index.build`."""
        return cls(index_of(*_columns(documents), settings), **settings)

    @property
    def index(self) -> Index:
        return self._served.index

    def add_documents(self, documents: Iterable[BaseNode]) -> list[Id]:
        """It gives their ids. One whose id is there already replaces that record."""
        return self._served.add(*_columns(documents))

    def delete(self, ids: Iterable[Id]) -> None:
        """Take out the records that have these ids, or that these retrieved nodes are of."""
        self._served.delete(ids)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        nodes, query = [], query_bundle.query_str
        for hit in self.index.search(query, self.similarity_top_k, **self._options):
            metadata = hit_metadata(hit)
            ours = [n for n in metadata if n not in (*hit.metadata, "id", "page", "headings")]
            node = _Passage(
                id_=passage_id(hit),
                text=hit.text,
                extra_info=metadata,
                start_char_idx=hit.start,
                end_char_idx=hit.end,
                excluded_llm_metadata_keys=ours,
                excluded_embed_metadata_keys=ours,
            )
            nodes.append(NodeWithScore(node=node, score=hit.score))
        return nodes


def _columns(nodes: Iterable[BaseNode]) -> tuple[list[str], list[Id | None], list[dict]]:
    every = list(nodes)
    return [n.get_content() for n in every], [n.id_ for n in every], [n.metadata for n in every]
