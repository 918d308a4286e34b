"""Candidate subjects of every size: the texts nearest to a dense spot, whatever their dates."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from .._kernels.selecting import best_places
from .._util.progress import progress
from ..corpus.neighbours import over_cosines
from ..corpus.points import Points

# The sizes that share a centre, and how many neighbours draw that centre towards their mean.
_BANDS = (
    ((10, 20, 40, 80), 15),
    ((160, 320, 640), 160),
    ((1280, 2560, 5120), 1280),
    ((10_240, 20_480), 10_240),
)
_SEEDS_A_SUBJECT, _MOST_SEEDS = 6, 4000
_SHIFTS = 2  # of a centre, to the mean of its neighbours
_POOL = 4  # A centre is sought among so many times as many of its seed's neighbours as it keeps.


def neighbourhoods(points: Points, random: np.random.Generator) -> Iterator[np.ndarray]:
    """For each size, an array with the members of one neighbourhood in each row."""
    for number, (sizes, drawing) in enumerate(_BANDS):
        largest = len(points) // 2
        fitting = [s for s in sizes if s <= largest] or ([largest] if number == 0 else [])
        if not any(fitting):
            return
        count = min(_SEEDS_A_SUBJECT * len(points) // drawing + 1, _MOST_SEEDS // (number + 1))
        seeds = points[random.permutation(len(points))[:count]]
        shifted = partial(_shifted, points, min(drawing, fitting[0] * 3 // 2), fitting[-1])
        with progress("Comparing", "subjects", len(seeds)) as advance:
            ranked = np.vstack(over_cosines(seeds, points.codes, partial(shifted, advance)))
        yield from (_distinct(ranked[:, :size]) for size in fitting)


def _shifted(
    points: Points,
    drawing: int,
    size: int,
    advance: Callable[[int], None],
    _: slice,
    products: np.ndarray,
) -> np.ndarray:
    """For each seed, those of its pool that are nearest to the mean of the first few."""
    found = np.empty((len(products), size), np.int32)
    for number, own in enumerate(products):
        nearest = best_places(own * points.scales, _POOL * size)
        pool = np.sort(nearest)  # Memory is read faster so.
        for kept in [drawing] * (_SHIFTS - 1) + [size]:
            cosines = points.cosines(points.centre(nearest[:drawing]), pool)
            nearest = pool[best_places(cosines, kept)]
        found[number] = nearest
    advance(len(found))
    return found


def _distinct(members: np.ndarray) -> np.ndarray:
    return np.array(list({own.tobytes(): own for own in np.sort(members, axis=1)}.values()))
