"""Dense features: a text's likeness to each of some landmark texts, and ridge regression on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.linalg

from .._util.vectors import centred

_JITTER = 1e-4  # Landmarks may be copies of each other.
_CHUNK_ROWS = 2000


def directions(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Unit vectors, as seen from the centre. Rows of zeros stay zeros."""
    return centred(vectors, centre) * vectors.any(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Landmarks:
    points: np.ndarray
    sharpness: float

    def scores(self, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.vstack([self.likeness(points[rows]) @ weights for rows in _chunks(len(points))])

    def ridge(
        self, points: np.ndarray, targets: Any, penalty: float, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """Kernel ridge regression, which is exact if every point is a landmark.

        `targets` may be sparse. `weights` are the points'.
        """
        size = len(self.points)
        system, moments = penalty * self._among_themselves, np.zeros((size, targets.shape[1]))
        roots = np.ones((len(points), 1)) if weights is None else np.sqrt(weights)[:, None]
        for rows in _chunks(len(points)):
            likeness = self.likeness(points[rows]) * roots[rows]
            system += likeness.T @ likeness
            moments += (targets[rows].T @ (likeness * roots[rows])).T
        factor = scipy.linalg.cho_factor(system, overwrite_a=True, check_finite=False)
        return scipy.linalg.cho_solve(factor, moments, check_finite=False).astype(np.float32)

    @cached_property
    def _among_themselves(self) -> np.ndarray:
        return self.likeness(self.points) + _JITTER * np.eye(len(self.points))

    def likeness(self, points: np.ndarray) -> np.ndarray:
        exponents = points @ self.points.T
        exponents -= 1
        exponents *= self.sharpness
        return np.exp(exponents, out=exponents)


def _chunks(count: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK_ROWS) for start in range(0, count, _CHUNK_ROWS))
