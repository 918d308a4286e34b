"""The `cape_segmenter` component."""

import numpy as np
from spacy.attrs import IDX, IS_SPACE, SENT_START
from spacy.language import Language
from spacy.tokens import Doc, Span

from ..api.cape import Cape, table_of
from ..cape.model.table import Table
from ..errors import warn
from ..segment.limits import Limits
from ..segment.segmenter import segment
from ..store.components import Archives, Files
from ..store.tables import TABLE_FILE
from ..text.languages import conventions_of
from .component import Component, set_extension
from .neighbours import pipelines_cape

set_extension("cape_boundary", Span, default=None)
set_extension("cape_headings", Span, default=None)


class CapeSegmenter(Component):
    """Marks a Doc's topics as Spans, by a `Cape`, which is its `cape`."""

    def __init__(
        self, nlp: Language, name: str, model: str | None, spans_key: str, limits: Limits
    ) -> None:
        super().__init__(nlp, name, model)
        self.spans_key, self._limits = spans_key, limits
        self._cape: Cape | None = None
        self._borrows = model is None

    @property
    def cape(self) -> Cape:
        """The model named in the settings; or else the pipeline's own; or else the bundled one."""
        borrowed = pipelines_cape(self) if self._borrows else None  # It may be in training.
        self._cape = borrowed or self._cape or Cape.load(self._source or "default")
        table_of(self._cape).language.see_pipeline(self.lang)
        return self._cape

    def __call__(self, doc: Doc) -> Doc:
        text = doc.text
        offsets, opens, spaces = doc.to_array([IDX, SENT_START, IS_SPACE]).T
        sentences = None
        if doc.has_annotation("SENT_START"):
            # spaCy may open a sentence with white space, which a reader leaves behind.
            inked = np.flatnonzero(spaces == 0)
            firsts = inked.searchsorted(np.flatnonzero(opens == 1))
            sentences = offsets[inked[firsts[firsts < len(inked)]]].tolist()
        breaks = [*offsets.tolist(), len(text)]
        tokens = {offset: number for number, offset in enumerate(breaks)}
        spans, most = [], self._limits.most
        table, language = table_of(self.cape), conventions_of(self.lang)
        for found in segment(
            table, text, self._limits, language=language, sentences=sentences, breaks=breaks
        ):
            span = doc[tokens[found.start] : tokens[found.end]]
            span._.cape_boundary = found.probability
            span._.cape_headings = found.headings
            spans.append(span)
            if len(span) == 1 and most and self._limits.length(span.text) > most:
                warn(
                    f"The token at offset {found.start} is over the maximum of {most}, "
                    "and a Span cannot split it, so it stands alone. Cape.segment can split it."
                )
        doc.spans[self.spans_key] = spans
        return doc

    def _archives(self) -> Archives:
        return {TABLE_FILE: table_of(self.cape).to_archive()}

    def _restore(self, files: Files) -> None:
        self._cape, self._borrows = Cape(Table.load(files[TABLE_FILE])), False
