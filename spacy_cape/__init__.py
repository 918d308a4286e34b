"""Topic vectors from unlabelled text, on a CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import CapeError, CapeWarning

if TYPE_CHECKING:
    from .api.cape import Cape as Cape
    from .api.classifier import Classifier as Classifier
    from .api.index import Index as Index
    from .api.scdv import Scdv as Scdv
    from .api.senses import Senses as Senses
    from .api.themes import Themes as Themes
    from .api.trends import find_trends as find_trends
    from .classify.results import Share as Share
    from .search.results import Hit as Hit
    from .search.results import Passage as Passage
    from .segment.results import Change as Change
    from .segment.results import Segment as Segment
    from .senses.inventory import SenseEntry as SenseEntry
    from .text.vectors import Encoder as Encoder
    from .themes.results import Theme as Theme
    from .themes.results import ThemeChange as ThemeChange
    from .trends.results import Trend as Trend

# spaCy imports this package whenever it builds any pipeline, so these wait until they are used.
_MODULES = {
    "Cape": "api.cape",
    "Classifier": "api.classifier",
    "Index": "api.index",
    "Scdv": "api.scdv",
    "Senses": "api.senses",
    "Themes": "api.themes",
    "find_trends": "api.trends",
    "Change": "segment.results",
    "Encoder": "text.vectors",
    "Hit": "search.results",
    "Passage": "search.results",
    "Segment": "segment.results",
    "SenseEntry": "senses.inventory",
    "Share": "classify.results",
    "Theme": "themes.results",
    "ThemeChange": "themes.results",
    "Trend": "trends.results",
}
__all__ = ["CapeError", "CapeWarning", *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
