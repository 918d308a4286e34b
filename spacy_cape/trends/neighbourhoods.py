"""Candidate subjects of every size: the texts nearest to a dense spot, whatever their dates."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from .._kernels.scoring import row_products
from .._kernels.selecting import best_places
from .._util.progress import progress
from .._util.vectors import quantised
from .._util.workers import Workers, shards
from ..corpus.neighbours import nearest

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
_SHARD_ROWS = 100_000


def neighbourhoods(points: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """For each size, an array with the members of one neighbourhood in each row."""
    codes, scales = quantised(points)
    for number, (sizes, drawing) in enumerate(_BANDS):
        largest = len(points) // 2
        fitting = [s for s in sizes if s <= largest] or ([largest] if number == 0 else [])
        if not any(fitting):
            return
        count = min(_SEEDS_A_SUBJECT * len(points) // drawing + 1, _MOST_SEEDS // (number + 1))
        seeds = points[random.permutation(len(points))[:count]]
        pools = nearest(seeds, points, min(_POOL * fitting[-1], len(points)))
        shifted = partial(_shifted, points, codes, scales, min(drawing, fitting[0] * 3 // 2))
        ranked = []
        with progress("Comparing", "subjects", len(pools)) as advance:
            for some in Workers().map(shifted, shards(pools, len, _SHARD_ROWS)):
                ranked += some
                advance(len(some))
        yield from (_distinct([pool[:size] for pool in ranked]) for size in fitting)


def _shifted(
    points: np.ndarray, codes: np.ndarray, scales: np.ndarray, drawing: int, pools: list[np.ndarray]
) -> list[np.ndarray]:
    """Each pool in the order of its distances from the mean of its first few."""
    found = []
    for pool in pools:
        rising = np.sort(pool)  # Memory is read faster so.
        for _ in range(_SHIFTS):
            cosines = row_products(codes, points[pool[:drawing]].sum(axis=0), rising)
            pool = rising[best_places(cosines * scales[rising], len(rising))]
        found.append(pool)
    return found


def _distinct(members: list[np.ndarray]) -> np.ndarray:
    return np.array(list({own.tobytes(): own for own in np.sort(members, axis=1)}.values()))
