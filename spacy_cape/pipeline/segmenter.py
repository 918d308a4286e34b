"""The `cape_segmenter` component."""

import warnings
from pathlib import Path

from spacy.attrs import IDX, SENT_START
from spacy.language import Language
from spacy.tokens import Doc, Span

from .._util.archive import Archive
from ..cape.table import Table
from ..errors import check_between
from ..segment.limits import Limits
from ..segment.segmenter import GRANULARITIES, segment
from .component import Component, set_extension
from .folders import TABLE_FILE, load_table
from .vectors import CapeVectors

set_extension("cape_boundary", Span, default=None)


class CapeSegmenter(Component):
    files = (TABLE_FILE,)

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: str | None,
        spans_key: str,
        granularity: float,
        limits: Limits,
    ) -> None:
        super().__init__(name, nlp)
        check_between("granularity", granularity, *GRANULARITIES)
        self.spans_key = spans_key
        self._source, self._granularity, self._limits = model, granularity, limits
        self._table: Table | None = None

    @property
    def table(self) -> Table:
        """The model named in the settings; or else the pipeline's own; or else the bundled one."""
        if self._table is None:
            own = [c for c in self._neighbours() if isinstance(c, CapeVectors) and not self._source]
            self._table = own[-1].table if own else load_table(self._source or "default")
        return self._table

    def __call__(self, doc: Doc) -> Doc:
        text = doc.text
        offsets, opens = doc.to_array([IDX, SENT_START]).T
        sentences = offsets[opens == 1].tolist() if doc.has_annotation("SENT_START") else None
        breaks = [*offsets.tolist(), len(text)]
        tokens = {offset: number for number, offset in enumerate(breaks)}
        spans, most = [], self._limits.most
        for found in segment(self.table, text, self._limits, self._granularity, sentences, breaks):
            span = doc[tokens[found.start] : tokens[found.end]]
            span._.cape_boundary = found.probability
            spans.append(span)
            if len(span) == 1 and most and self._limits.length(span.text) > most:
                warnings.warn(
                    f"The token at offset {found.start} is over the maximum of {most}, "
                    "and a Span cannot split it, so it stands alone. Cape.segment can split it.",
                    stacklevel=2,
                )
        doc.spans[self.spans_key] = spans
        return doc

    def _archives(self) -> dict[str, Archive]:
        return {TABLE_FILE: self.table.to_archive()}

    def _restore(self, sources: dict[str, Path | bytes]) -> None:
        self._table = Table.load(sources.get(TABLE_FILE, b""))
