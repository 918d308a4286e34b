"""Drawing from labelled rows, class by class."""

import numpy as np

FOLDS, _ENOUGH_HELD_OUT = 5, 1500
_ALL_CHECKED = 5000  # Up to so many labels, each is held out once.


def held_out_folds(
    targets: np.ndarray, copies: np.ndarray, random: np.random.Generator
) -> list[np.ndarray]:
    """Stratified, and only as many as it takes. Copies of a text share a fold.

    No fold has all of a class's examples.
    """
    firsts = np.unique(copies, return_index=True)[1]
    order = _by_class(targets[firsts], random)
    places = np.empty(len(firsts), int)
    places[order] = np.arange(len(order)) % FOLDS
    of_rows, sizes = places[copies], np.bincount(targets)
    for fold in range(FOLDS):
        whole = np.bincount(targets[of_rows == fold], minlength=len(sizes)) == sizes
        of_rows[np.isin(copies, copies[whole[targets]])] = -1
    rows = np.argsort(targets, kind="stable")
    folds = [own for fold in range(FOLDS) if len(own := rows[of_rows[rows] == fold])]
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
