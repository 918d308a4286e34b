"""The settings of segmenting."""

from collections.abc import Callable
from typing import Annotated, TypedDict

from .._util.settings import Setting


class Sizes(TypedDict, total=False):
    max_chars: Annotated[int | None, Setting(None, "No segment is ever longer.", 1)]
    min_chars: Annotated[int | None, Setting(None, "Holds unless the maximum forbids it.")]
    n_segments: Annotated[int | None, Setting(None, "Exactly this many segments.", 1)]
    granularity: Annotated[float, Setting(1.0, "Above 1 is finer; below 1, coarser.", 0.001, 1000)]
    overlap: Annotated[int, Setting(0, "Repeat whole sentences from before, up to this size.")]


class SegmentSettings(Sizes, total=False):
    length: Annotated[
        Callable[[str], float] | None, Setting(None, "Measures a text, as in a model's tokens.")
    ]
    max_length: Annotated[int | None, Setting(None, "The maximum, as `length` measures.", 1)]
    min_length: Annotated[int | None, Setting(None, "The minimum, as `length` measures.")]
