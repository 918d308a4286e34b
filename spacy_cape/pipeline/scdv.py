"""The `scdv_doc` component."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.training import Example

from .._util.settings import changed, settled
from ..api.cape import Cape, table_of
from ..api.scdv import Scdv, fit_of
from ..cape.model.table import Table
from ..errors import CapeError, warn_ignored
from ..readers.records import corpus_path
from ..scdv.model import ScdvFit
from ..scdv.settings import ScdvSettings, ScdvSource
from ..store.components import Archives, Files
from ..store.folders import bundled_names
from ..store.scdv_fits import bundled_fit, fit_archives, read_fit
from ..store.tables import bundled_origin
from .component import Component, set_extension
from .hooks import Handle
from .memo import remembered
from .senses import CapeSenses, sense_text, tagged_by
from .vectors import CapeVectors


class ScdvHandle(Handle):
    factory = "scdv_doc"

    def bundled(self) -> ScdvFit:
        fits = map(bundled_fit, reversed(bundled_names()))
        return next((f for f in fits if f.fingerprint == self.fingerprint), fit_of(Scdv.load()))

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
    return handle.model.topics([handle.text(item)])[0]


set_extension("scdv", Doc, Span, Token, getter=_sparse)
set_extension("scdv_topics", Doc, Span, Token, getter=_topics)


class ScdvDoc(Component):
    """Gives Docs, Spans and Tokens the vectors of an `Scdv`, which is its `scdv`."""

    def __init__(self, nlp: Language, name: str, model: str | None, set_vector: bool) -> None:
        super().__init__(nlp, name, model)
        self.set_vector = set_vector
        self._fit: ScdvFit | None = None  # loaded or fitted here, and not taken from `model`
        self._handle: ScdvHandle | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_handle": None, "_fit": self.cape_handle().model}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.cape_handle()  # Docs that are unpickled later look for the model.

    def cape_handle(self) -> ScdvHandle:
        if self._handle is None:
            fit = self._fit or fit_of(Scdv.load(self._source or self._bundled_name()))
            self._handle = ScdvHandle(fit)
            if isinstance(fit.vectors, Table) and fit.vectors.is_trained:
                fit.vectors.language.see_pipeline(self.lang)
        return self._handle

    @property
    def scdv(self) -> Scdv:
        fit = self.cape_handle().model
        beside = (other.fitted for other in self.neighbours(CapeSenses) if fit.senses)
        senses = next((s for s in beside if s.fingerprint == fit.senses), None)
        if fit.senses and senses is None:
            raise self._lacks_senses("the pipeline has none or others")
        return Scdv(fit, self.lang, senses)

    @property
    def own_cape(self) -> Cape | None:
        """The CAPE model under a fit that was loaded or made here."""
        vectors = self._fit and self._fit.vectors
        return Cape(vectors) if isinstance(vectors, Table) and vectors.is_trained else None

    def __call__(self, doc: Doc) -> Doc:
        handle = self.cape_handle()
        if handle.model.senses and len(doc) and tagged_by(doc) != handle.model.senses:
            raise self._lacks_senses(f"this Doc has {'other' if tagged_by(doc) else 'no'} senses")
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
        source: Any = {"vectors": vectors, "adapt": adapt}
        if self._fit is not None:
            return
        if corpus is None and settings is None:
            warn_ignored(changed(ScdvSource, source), f"{self.name} has no corpus to fit on")
            return
        self._nlp = nlp or self._nlp
        chosen = settled(ScdvSettings, settings)
        fitted = Scdv.fit(corpus_path(corpus), self._vectors(vectors), **source, **chosen)
        self._fit, self._handle = fit_of(fitted), None

    def _vectors(self, kind: str) -> Any:
        """The model that the settings name; or else the pipeline's own; or else the bundled one."""
        own: dict[str, Iterator[Any]] = {
            "cape": (other.cape for other in self.neighbours(CapeVectors)),
            "senses": (other.fitted for other in self.neighbours(CapeSenses)),
        }
        return self._source or next(own.get(kind, iter([self._nlp])), "default")

    def _bundled_name(self) -> str:
        """A bundled fit goes with its own model only."""
        for other in self.neighbours(CapeVectors):
            if name := bundled_origin(table_of(other.cape)):
                return name
            raise CapeError(
                f"{self.name} has no fit for the model in {other.name}. Make one with: python -m "
                "spacy cape fit-scdv CORPUS OUT --model MODEL. To have the bundled English fit "
                'beside your model, add the component with config={"model": "default"}.'
            )
        return "default"

    def _lacks_senses(self, problem: str) -> CapeError:
        return CapeError(
            f"{self.name} was fitted over word senses, and {problem}. Put the cape_senses that it "
            'was fitted with before it, as by nlp.add_pipe("cape_senses", source=THAT_PIPELINE, '
            "first=True), or fit it again: python -m spacy cape fit-scdv CORPUS OUT --vectors "
            "senses --model SENSES"
        )

    def _archives(self) -> Archives:
        return fit_archives(self.cape_handle().model)

    def _restore(self, files: Files) -> None:
        self._fit, self._handle = read_fit(files), None
        self.cape_handle()
