"""The `cape_vectors` component."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.training import Example
from thinc.api import Model

from .._util.archive import Archive
from ..cape.table import Table
from .component import Component, set_extension
from .folders import TABLE_FILE, load_table
from .hooks import Handle
from .memo import remembered

if TYPE_CHECKING:
    from .passages import Learning


class CapeHandle(Handle):
    factory = "cape_vectors"

    def bundled(self) -> Table:
        return load_table("default")

    def vector(self, item: Any) -> np.ndarray:
        return self.model.encode_one(item.text)


def _vector(item: Any) -> np.ndarray:
    return CapeHandle.of(item).vector(item)


@remembered
def _variance(item: Any) -> np.ndarray:
    return CapeHandle.of(item).model.variance([item.text])[0]


set_extension("cape_vector", Doc, Span, Token, getter=_vector)
set_extension("cape_variance", Doc, Span, Token, getter=_variance)


class CapeVectors(Component):
    files = (TABLE_FILE,)
    model = None  # Keeps Thinc's optimizer away: the table takes its own sparse steps.

    def __init__(self, name: str, model: str, dim: int | None, set_vector: bool) -> None:
        super().__init__(name)
        self.set_vector = set_vector
        self._source, self._dim = model, dim
        self._handle: CapeHandle | None = None
        self._learning: Learning | None = None
        self._restored = False

    def __call__(self, doc: Doc) -> Doc:
        return self.cape_handle().attach(doc, self.set_vector)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_learning": None, "_handle": None, "_table": self.table}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.table = state.pop("_table")
        super().__setstate__({**state, "_handle": self._handle})

    def cape_handle(self) -> CapeHandle:
        if self._handle is None:
            table = self._learning.table() if self._learning else load_table(self._source)
            self._handle = CapeHandle(table.truncated(self._dim))
        return self._handle

    @property
    def table(self) -> Table:
        return self.cape_handle().model

    @table.setter
    def table(self, table: Table) -> None:
        self._handle, self._learning, self._restored = CapeHandle(table), None, True

    @property
    def is_trainable(self) -> bool:
        return self._learning is not None

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
        corpus: Path | None = None,
        model: Optional[Model] = None,  # noqa: UP045 - Model overloads the | operator
        loss: Any = None,
        steps: int = 1000,
        batch: int | None = None,
        seed: int = 0,
    ) -> None:
        """Start a new table only if a loss is given. A table that was loaded is always kept."""
        if loss is not None and not self._restored:
            from .passages import Learning

            self._learning = Learning(corpus, model, loss, steps, batch=batch, seed=seed)
            self._handle = None

    def update(
        self, examples: Iterable[Example], *, losses: dict[str, float] | None = None, **_: Any
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        if self._learning:
            loss = self._learning.step([example.reference for example in examples])
            losses[self.name] = losses.get(self.name, 0.0) + loss
            self._handle = None
        return losses

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        if self._learning is None:
            return {}
        return {"cape_mrr": self._learning.score([example.reference for example in examples])}

    def _archives(self) -> dict[str, Archive]:
        return {TABLE_FILE: self.table.to_archive()}

    def _restore(self, sources: dict[str, Path | bytes]) -> None:
        self.table = Table.load(sources.get(TABLE_FILE, b""))
