"""Drawing from labelled rows, class by class."""

import numpy as np

_FOLDS, _ENOUGH_HELD_OUT = 5, 1500
_ALL_CHECKED = 5000  # Up to so many labels, each is held out once.


def held_out_folds(targets: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """Stratified, and only as many as it takes. A class's only example is never held out."""
    order = _by_class(targets, random)
    order = order[np.bincount(targets)[targets[order]] > 1]
    folds = [order[first::_FOLDS] for first in range(min(_FOLDS, len(order)))]
    if len(targets) <= _ALL_CHECKED:
        return folds
    return folds and folds[: -(-_ENOUGH_HELD_OUT // len(folds[0]))]


def in_turns(targets: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The rows in an order that takes from each class in turn."""
    order = _by_class(targets, random)
    ranks = np.arange(len(order)) - np.searchsorted(targets[order], targets[order])
    return order[np.argsort(ranks, kind="stable")]


def _by_class(targets: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return np.lexsort((random.random(len(targets)), targets))
