"""Candidate subjects of every size: the texts nearest to a dense spot. Dates have no say."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse

from .._util.progress import progress
from .._util.vectors import nearest, unit_rows

# The sizes that share a centre, and how many neighbours draw that centre towards their mean.
_BANDS = (
    ((10, 20, 40, 80), 15),
    ((160, 320, 640), 160),
    ((1280, 2560, 5120), 1280),
    ((10_240, 20_480), 10_240),
)
_SEEDS_A_SUBJECT, _MOST_SEEDS = 6, 4000
_SHIFTS = 2


def neighbourhoods(points: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """For each size, an array with the members of one neighbourhood in each row."""
    for number, (sizes, drawing) in enumerate(_BANDS):
        largest = len(points) // 2
        fitting = [s for s in sizes if s <= largest] or ([largest] if number == 0 else [])
        if not any(fitting):
            return
        count = min(_SEEDS_A_SUBJECT * len(points) // drawing + 1, _MOST_SEEDS // (number + 1))
        centres = points[random.permutation(len(points))[:count]]
        with progress("Comparing", "rounds", _SHIFTS + 1) as advance:
            for _ in range(_SHIFTS):
                near = _distinct(nearest(centres, points, min(drawing, fitting[0] * 3 // 2)))
                rows = (
                    np.ones(near.size, "f4"),
                    near.ravel(),
                    np.arange(0, near.size + 1, near.shape[1]),
                )
                centres = unit_rows(scipy.sparse.csr_array(rows, (len(near), len(points))) @ points)
                advance(1)
            ranked = nearest(centres, points, fitting[-1])
        yield from (_distinct(ranked[:, :size]) for size in fitting)


def _distinct(members: np.ndarray) -> np.ndarray:
    return np.unique(np.sort(members, axis=1), axis=0)
