"""Candidate subjects of every size: the texts nearest to a dense spot, whatever their dates."""

from collections.abc import Iterator

import numpy as np

from .._kernels.scoring import row_products
from .._util.progress import progress
from .._util.vectors import quantised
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
        pools, ranked = nearest(seeds, points, min(_POOL * fitting[-1], len(points))), []
        with progress("Comparing", "subjects", len(pools)) as advance:
            for pool in pools:
                for _ in range(_SHIFTS):
                    centre = points[pool[: min(drawing, fitting[0] * 3 // 2)]].sum(axis=0)
                    pool = pool[np.argsort(-row_products(codes, centre, pool) * scales[pool])]
                ranked.append(pool[: fitting[-1]])
                advance(1)
        yield from (_distinct(np.array(ranked)[:, :size]) for size in fitting)


def _distinct(members: np.ndarray) -> np.ndarray:
    return np.unique(np.sort(members, axis=1), axis=0)
