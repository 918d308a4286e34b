"""Nearest neighbours by cosine."""

import numpy as np

_MOST_COSINES = 8_000_000  # at once


def nearest(centres: np.ndarray, points: np.ndarray, count: int) -> np.ndarray:
    """The rows of the points that are nearest to each centre, the nearest first."""
    found, step = [], max(_MOST_COSINES // len(points), 1)
    for start in range(0, len(centres), step):
        cosines = centres[start : start + step] @ points.T
        best = np.argpartition(cosines, -count, axis=1)[:, -count:]
        order = np.argsort(-np.take_along_axis(cosines, best, axis=1), axis=1)
        found.append(np.take_along_axis(best, order, axis=1).astype(np.int32))
    return np.vstack(found)
