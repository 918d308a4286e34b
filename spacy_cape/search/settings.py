"""The settings of building an index."""

from typing import Annotated, TypedDict

from .._util.settings import Setting


class IndexSettings(TypedDict, total=False):
    max_chars: Annotated[
        int, Setting(2000, "A longer record is split by topic into passages of at most this.", 100)
    ]
    adapt: Annotated[bool, Setting(True, "Adapt the model to the texts first.")]
    seed: Annotated[int, Setting(0, "For adapting.")]
