"""What training optimises: one objective a file."""

from collections.abc import Mapping
from typing import Any

from ..._util.settings import changed, part, settled
from ...text.privacy import FEWEST_TEXTS
from ..settings import ObjectiveName, TrainingSettings
from .base import Objective
from .bocd import Bocd
from .paper import Paper
from .rivals import Rivals

_OBJECTIVES: dict[ObjectiveName, type[Objective]] = {"bocd": Bocd, "rivals": Rivals, "paper": Paper}
_SHARED_DEFAULTS: TrainingSettings = {
    "passages": None,  # It follows the corpus.
    "max_words": 100_000,
    "min_count": 2,
    "min_texts": FEWEST_TEXTS,
    "context": "auto",
    "anchor": 0.5,
    "spans": None,  # It follows the corpus.
}


def objective_of(
    settings: Mapping[str, Any], resumed: Mapping[str, Any] | None = None
) -> Objective:
    """The objective that the settings name. A setting that is None is not given."""
    checked: Mapping[str, Any] = settled(TrainingSettings, settings)
    given = {name: checked[name] for name in changed(TrainingSettings, checked)}
    fixed = {n: value for n, value in settled(TrainingSettings).items() if value is not None}
    kept = {n: v for n, v in part(TrainingSettings, resumed or {}).items() if n not in fixed}
    name: Any = checked["objective"] or kept.get("objective", "bocd")
    kind = _OBJECTIVES[name]
    every_word = {"min_texts": 1} if given.get("min_count") == 1 else {}
    return kind(
        given, {"objective": name, **fixed, **_SHARED_DEFAULTS, **kind.defaults, **every_word}, kept
    )
