"""CAPE as a LlamaIndex embedding and node parser."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Unpack

from .._util.settings import settled
from ..api.cape import Cape, Model, table_of
from ..errors import CapeError, require
from ..segment.settings import SegmentSettings

require("llama_index.core", "llama-index")

from llama_index.core.bridge.pydantic import PrivateAttr
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.node_parser import NodeParser
from llama_index.core.node_parser.node_utils import build_nodes_from_splits
from llama_index.core.schema import BaseNode, Document

__all__ = ["CapeEmbedding", "CapeNodeParser"]


class CapeEmbedding(BaseEmbedding):
    """CAPE's vectors at unit length. A text with no words gives zeros.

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
        return partial(type(self), embed_batch_size=self.embed_batch_size), (self._cape,)

    @classmethod
    def class_name(cls) -> str:
        return "CapeEmbedding"

    def _get_text_embeddings(self, texts: list[str]) -> list[list[float]]:
        return self._cape.encode(texts, normalize=True).tolist()

    def _get_text_embedding(self, text: str) -> list[float]:
        return self._get_text_embeddings([text])[0]

    def _get_query_embedding(self, query: str) -> list[float]:
        return self._get_text_embedding(query)

    async def _aget_query_embedding(self, query: str) -> list[float]:
        return self._get_text_embedding(query)


class CapeNodeParser(NodeParser):
    """Makes a node of each topic of a document.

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
