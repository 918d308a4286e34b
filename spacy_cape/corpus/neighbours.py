"""Nearest neighbours by cosine."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from .._kernels.products import RoughMatrix
from .._kernels.selecting import best_in_rows
from .._util.workers import Workers

R = TypeVar("R")
_MOST_COSINES, _FEWEST_CENTRES = 1_000_000, 64  # at once


def nearest(centres: np.ndarray, points: np.ndarray, count: int) -> np.ndarray:
    """The rows of the points that are nearest to each centre, the nearest first."""
    return np.vstack(over_cosines(centres, points, lambda _, own: best_in_rows(own, count)))


def over_cosines(
    centres: np.ndarray, points: np.ndarray, job: Callable[[slice, np.ndarray], R]
) -> list[R]:
    """The job of each block of centres, and of their rough cosines with all the points."""
    columns = RoughMatrix(points.T, len(centres))

    def done(rows: slice) -> R:
        return job(rows, columns.after(centres[rows]).astype(np.float32, copy=False))

    size = max(_MOST_COSINES // len(points) // _FEWEST_CENTRES, 1) * _FEWEST_CENTRES
    return Workers().in_blocks(done, len(centres), size)
