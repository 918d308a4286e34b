"""CAPE vectors as the input of spaCy's own text classifier."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import srsly
from spacy.tokens import Doc
from thinc.api import Model, deserialize_attr, serialize_attr

from .._util.vectors import unit_rows
from ..cape.model.table import Table
from ..errors import CapeError
from ..store.tables import load_table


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
    return Model("cape_features", _forward, init=_initialize, dims={"nO": None}, attrs=attrs)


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
