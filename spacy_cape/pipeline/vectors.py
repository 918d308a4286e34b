"""The `cape_vectors` component."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.training import Example
from spacy.vectors import Vectors
from spacy.vocab import Vocab
from thinc.api import Model

from ..api.cape import Cape, table_of
from ..cape.settings import Purpose
from ..errors import warn_ignored
from ..store.components import Archives, Files
from ..store.tables import TABLE_FILE, read_table
from .cape_handle import CapeHandle
from .component import Component, set_extension
from .memo import remembered
from .vocab_vectors import VocabVectors

if TYPE_CHECKING:
    from .training import Learning


def _vector(item: Any) -> np.ndarray:
    return CapeHandle.of(item).vector(item)


def _language(item: Any) -> str | None:
    return CapeHandle.of(item).language(item)


@remembered
def _variance(item: Any) -> np.ndarray:
    return CapeHandle.of(item).model.variance([item.text], _language(item))[0]


def _tone(item: Any) -> float:
    return float(CapeHandle.of(item).model.tones([item.text], _language(item))[0])


set_extension("cape_vector", Doc, Span, Token, getter=_vector)
set_extension("cape_lang", Doc, getter=_language)
set_extension("cape_tone", Doc, Span, getter=_tone)
set_extension("cape_variance", Doc, Span, Token, getter=_variance)


class CapeVectors(Component):
    """Gives Docs, Spans and Tokens the vectors of a `Cape`, which is its `cape`."""

    model = None  # Keeps Thinc's optimizer away: the table takes its own sparse steps.

    def __init__(
        self, nlp: Language, name: str, model: str, dim: int | None, set_vector: bool
    ) -> None:
        super().__init__(nlp, name, model)
        self.set_vector, self._dim = set_vector, dim
        self._saved: Cape | None = None
        self._handle: CapeHandle | None = None
        self._learning: Learning | None = None
        self._install(nlp.vocab)

    def __call__(self, doc: Doc) -> Doc:
        if type(doc.vocab.vectors) is Vectors:  # A sourced component meets its vocabulary only now.
            self._install(doc.vocab)
        return self.cape_handle().attach(doc, self.set_vector)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_learning": None, "_handle": None, "_saved": self.cape}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.cape_handle()  # Docs that are unpickled later look for the model.

    def cape_handle(self) -> CapeHandle:
        if self._handle is None:
            if self._learning:
                table = self._learning.table()
            else:
                table = table_of(self._saved or self._source or "default")
            self._handle = CapeHandle(table.truncated(self._dim).expecting(self.lang))
            self._handle.model.language.see_pipeline(self.lang)
        return self._handle

    @property
    def is_settled(self) -> bool:
        return self._handle is not None

    @property
    def cape(self) -> Cape:
        return Cape(self.cape_handle().model)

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
        adapt: str | None = None,
        purpose: Purpose = "topics",
        teacher: str | None = None,
    ) -> None:
        """Start a run only if a loss is given. A table that was loaded is always kept."""
        if loss is None:
            given = {
                "corpus": corpus,
                "model": model,
                "batch": batch,
                "adapt": adapt,
                "teacher": teacher,
            }
            unused = [name for name, value in given.items() if value is not None]
            warn_ignored(unused, f"{self.name} learns only when [initialize] gives it a loss")
        elif self._saved is None:
            from .training import Learning, PassageSource

            if self._source != "default":
                warn_ignored(["model"], f"with a loss, {self.name} starts as [initialize] says")
            source = PassageSource(corpus, adapt, purpose)
            self._learning = Learning(source, teacher, model, loss, steps, batch=batch, seed=seed)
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

    def _archives(self) -> Archives:
        return {TABLE_FILE: self.cape_handle().model.to_archive()}

    def _restore(self, files: Files) -> None:
        self._saved, self._learning, self._handle = Cape(read_table(files[TABLE_FILE])), None, None
        self.cape_handle()
        if self._nlp:  # Loading has read the config again.
            self._install(self._nlp.vocab)

    def _install(self, vocab: Vocab) -> None:
        if self.set_vector:
            own = self._nlp if self._nlp and self._nlp.vocab is vocab else None
            VocabVectors.install(vocab, self, own)
