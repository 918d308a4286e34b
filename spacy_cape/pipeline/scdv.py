"""The `scdv_doc` component."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.training import Example

from .._util.archive import Archive
from ..cape.table import Table
from ..corpus.records import corpus_path
from ..errors import CapeError
from ..scdv.model import Scdv
from ..scdv.settings import Settings
from .component import Component, set_extension
from .folders import SCDV_FILE, TABLE_FILE, load_scdv
from .hooks import Handle
from .memo import remembered
from .senses import CapeSenses, sense_text, tagged_by
from .vectors import CapeVectors


class ScdvHandle(Handle):
    factory = "scdv_doc"

    def bundled(self) -> Scdv:
        return load_scdv("default")

    def text(self, item: Any) -> str:
        return sense_text(item) if self.model.senses else item.text

    def vector(self, item: Any) -> np.ndarray:
        return self.model.dense([self.text(item)])[0]


def _sparse(item: Any) -> tuple[np.ndarray, np.ndarray]:
    vector = ScdvHandle.of(item).vector(item)
    indices = np.flatnonzero(vector).astype(np.int32)
    return indices, vector[indices]


@remembered
def _topics(item: Any) -> np.ndarray:
    handle = ScdvHandle.of(item)
    return handle.model.topics(handle.text(item))


set_extension("scdv", Doc, Span, Token, getter=_sparse)
set_extension("scdv_topics", Doc, Span, Token, getter=_topics)


class ScdvDoc(Component):
    files = (TABLE_FILE, SCDV_FILE)

    def __init__(self, nlp: Language, name: str, set_vector: bool) -> None:
        super().__init__(name, nlp)
        self.set_vector = set_vector
        self._fit: Scdv | None = None
        self._handle: ScdvHandle | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_handle": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.cape_handle()

    @property
    def fit(self) -> Scdv:
        return self._fit or load_scdv("default")

    @fit.setter
    def fit(self, fit: Scdv) -> None:
        self._fit, self._handle = fit, ScdvHandle(fit)

    def cape_handle(self) -> ScdvHandle:
        if self._handle is None:
            self._handle = ScdvHandle(self.fit)
        return self._handle

    def __call__(self, doc: Doc) -> Doc:
        handle = self.cape_handle()
        if handle.model.senses and len(doc) and tagged_by(doc) != handle.model.senses:
            problem = "other senses" if tagged_by(doc) else "no senses"
            raise CapeError(
                f"{self.name} was fitted over word senses, and this Doc has {problem}. Put the "
                "cape_senses that it was fitted with before it, or fit it again: python -m spacy "
                "cape fit-scdv CORPUS OUT --vectors senses --model SENSES"
            )
        return handle.attach(doc, self.set_vector)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
        corpus: Path | None = None,
        vectors: str = "cape",
        adapt: bool = True,
        settings: dict[str, Any] | None = None,
    ) -> None:
        """Fit only if settings or a corpus are given. A fit that was loaded is always kept."""
        if self._fit is not None or (corpus is None and settings is None):
            return
        from .scdv_sources import fit_from

        wanted = {"cape": CapeVectors, "senses": CapeSenses}.get(vectors)
        others = [component for _, component in nlp.components] if nlp else []
        own: list[Any] = [
            component for component in others if wanted and isinstance(component, wanted)
        ]
        source: Any = nlp if vectors == "vocab" else "default"
        if own:
            source = own[-1].table if vectors == "cape" else own[-1].inventory
        self.fit = fit_from(
            corpus_path(corpus), vectors, source, Settings.of(settings or {}), adapt
        )

    def _archives(self) -> dict[str, Archive]:
        return {TABLE_FILE: self.fit.table.to_archive(), SCDV_FILE: self.fit.to_archive()}

    def _restore(self, sources: dict[str, Path | bytes]) -> None:
        self.fit = Scdv.load(sources.get(SCDV_FILE, b""), Table.load(sources.get(TABLE_FILE, b"")))
