"""CAPE vectors as the input of spaCy's own text classifier."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from spacy.tokens import Doc
from thinc.api import Model

from .._util.vectors import unit_rows
from ..cape.table import Table
from .folders import load_table


def cape_features(source: str) -> Model:
    # The table is an attribute, in its saved form, so that Thinc saves it and never trains it.
    attrs = {"source": source, "table": b""}
    return Model("cape_features", _forward, init=_initialize, dims={"nO": None}, attrs=attrs)


def _initialize(model: Model, X: Any = None, Y: Any = None) -> None:
    if not model.attrs["table"]:
        model.attrs["table"] = load_table(model.attrs["source"]).to_archive().to_bytes()
    model.set_dim("nO", _opened(model.attrs["table"]).dim)


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Any], Callable]:
    table = _opened(model.attrs["table"])
    # Entries near 1 in size suit the classifier's learning rate.
    vectors = unit_rows(table.encode([doc.text for doc in docs])) * table.dim**0.5
    return list(model.ops.asarray3f(vectors[:, None])), lambda gradients: []


@lru_cache(maxsize=8)
def _opened(saved: bytes) -> Table:
    return Table.load(saved)
