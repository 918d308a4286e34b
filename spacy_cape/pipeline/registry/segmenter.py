"""The factory `cape_segmenter`."""

from typing import Any, Unpack

from spacy.language import Language

from ..._util.settings import settled, spelled_out
from ...segment.settings import SegmentSettings


@Language.factory(
    "cape_segmenter",
    default_config={"model": None, "spans_key": "cape_segments", **settled(SegmentSettings)},
    assigns=["doc.spans", "span._.cape_boundary", "span._.cape_headings"],
)
@spelled_out
def make_cape_segmenter(
    nlp: Language, name: str, model: str | None, spans_key: str, **settings: Unpack[SegmentSettings]
) -> Any:
    """Mark a Doc's topics as Spans, each with `._.cape_boundary` and `._.cape_headings`.

    Args:
        model: The pipeline to copy the model from. By default, this one's or the bundled one.
        spans_key: Where in `doc.spans` the segments go.
        **settings

    Returns:
        The component.

    Example:
        >>> _ = nlp.add_pipe("cape_segmenter", config={"n_segments": 2})
        >>> doc = nlp("Bake the bread. Jupiter has moons.")
        >>> doc.spans["cape_segments"]
        [Bake the bread., Jupiter has moons.]
    """
    from ...segment.limits import Limits
    from ..segmenter import CapeSegmenter

    return CapeSegmenter(nlp, name, model, spans_key, Limits.of(settings))
