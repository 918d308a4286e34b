"""Warning of settings that were given and can have no effect."""

from collections.abc import Collection, Mapping

from ...corpus.sampling import PassageSampler
from ...errors import warn_ignored
from ..objectives.base import Objective


def warn_of_unused(
    objective: Objective, passages: PassageSampler | None, more: Mapping[str, Collection[str]]
) -> None:
    """Each is named once. `more` holds the caller's own reasons, with the settings they void."""
    recipe, left = objective.recipe, list(objective.given)
    reasons = {
        f"the objective {recipe.objective!r} does not read it": set(left) - set(objective.fallback),
        **more,
    }
    if recipe.rate == 0:
        reasons["rate is 0"] = ["damping"]
    if recipe.rate == recipe.variance_rate == 0:
        stepping = ["passages", "m", "run_length", "sharpness", "reach", "batch"]
        reasons["rate and variance_rate are 0"] = stepping
    if passages and not passages.can_reach:
        reasons["each context is already a whole document"] = ["reach"]
    for reason, names in reasons.items():
        for name in [name for name in left if name in names]:
            left.remove(name)
            warn_ignored([name], reason)
