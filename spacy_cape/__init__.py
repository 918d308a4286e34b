"""Topic vectors from unlabelled text, on a CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import CapeError

if TYPE_CHECKING:
    from .api import Cape, Change, Segment

__all__ = ["Cape", "CapeError", "Change", "Segment"]


def __getattr__(name: str) -> Any:
    # spaCy imports this package whenever it builds any pipeline, so Numba has to wait.
    if name in __all__:
        return getattr(import_module("spacy_cape.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
