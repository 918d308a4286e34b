"""CAPE vectors as the input of spaCy's own text classifier."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

import srsly
from spacy.language import Language
from spacy.pipeline import TextCategorizer, Tok2Vec
from spacy.tokens import Doc
from thinc.api import Model, deserialize_attr, serialize_attr

from .._util.vectors import unit_rows
from ..cape.model.table import Table
from ..errors import CapeError
from ..store.tables import load_table
from .component import has_layer
from .hooks import wrap

_NAME = "cape_features"


@dataclass
class _Frozen:
    """Holds the table as an attribute of a layer, which Thinc saves and never trains."""

    table: Table | None = None


@serialize_attr.register(_Frozen)
def _to_bytes(_: Any, frozen: _Frozen, name: str, model: Model) -> bytes:
    return srsly.msgpack_dumps(frozen.table.to_archive().to_bytes() if frozen.table else b"")


@deserialize_attr.register(_Frozen)
def _from_bytes(_: Any, data: bytes, name: str, model: Model) -> _Frozen:
    saved = srsly.msgpack_loads(data)
    return _Frozen(Table.load(saved) if saved else None)


def cape_features(source: str) -> Model:
    attrs = {"source": source, "table": _Frozen()}
    return Model(_NAME, _forward, init=_initialize, dims={"nO": None}, attrs=attrs)


def _initialize(model: Model, X: Any = None, Y: Any = None) -> None:
    frozen = model.attrs["table"]
    if frozen.table is None:
        frozen.table = load_table(model.attrs["source"])
    model.set_dim("nO", frozen.table.dim)


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Any], Callable]:
    table = model.attrs["table"].table
    if table is None:
        raise CapeError("CapeFeatures has no table yet. Call nlp.initialize() first.")
    # Entries near 1 in size suit the classifier's learning rate.
    vectors = unit_rows(table.encode([doc.text for doc in docs])) * table.dim**0.5
    return list(model.ops.asarray3f(vectors[:, None])), lambda gradients: []


def _refusing_misuse(initialize: Callable[..., Any]) -> Callable[..., Any]:
    """A layer is not told what it is a part of, so the pipeline is checked."""

    @wraps(initialize)
    def checked(nlp: Language, *arguments: Any, **keywords: Any) -> Any:
        shared = any(
            isinstance(pipe, Tok2Vec) and has_layer(pipe, _NAME) for _, pipe in nlp.pipeline
        )
        for name, pipe in nlp.pipeline:
            reads = has_layer(pipe, _NAME) or (shared and has_layer(pipe, "tok2vec-listener"))
            is_spacys = type(pipe).__module__.startswith("spacy.")
            if reads and is_spacys and not isinstance(pipe, TextCategorizer | Tok2Vec):
                raise CapeError(
                    f"CapeFeatures gives one vector for each Doc, and {name} needs one for each "
                    'token. Set [nlp.vectors] @vectors = "spacy-cape.Vectors.v1" and '
                    "include_static_vectors = true, as configs/ner.cfg does."
                )
        return initialize(nlp, *arguments, **keywords)

    return checked


wrap(Language, "initialize", _refusing_misuse, "CapeFeatures is not refused under a tagger")
