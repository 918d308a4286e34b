"""The default objective and its gradient. torch_losses.py is the readable form."""

import numpy as np

from .._util.kernels import kernel

SHORTEST_NORM = 1e-6


def rivals_loss(pooled: np.ndarray, sharpness: float, s0: float) -> tuple[float, np.ndarray]:
    """Over pairs of pooled stretches: the means' summed loss, and the gradient of both terms."""
    units, norms = _directions(pooled)
    runs, sequels = units
    odds = runs @ sequels.T
    cosines = odds.diagonal().astype(np.float64)
    odds *= np.float32(sharpness)
    np.exp(odds, out=odds)  # Cosines are bounded, so one exponential serves both directions.
    choice = _to_gradient(odds, sharpness) - sharpness * cosines.sum()
    gradient = np.empty_like(pooled)
    for side, d_units in enumerate([odds @ sequels, odds.T @ runs]):
        _through_norm(units[side], norms[side], d_units, gradient, side)
    variances = pooled[:, -1].astype(np.float64).reshape(-1, 2)
    r = s0 / np.sqrt((s0 + variances).prod(axis=1))  # the correlation that the model expects
    d_r = (r - cosines) * (1 + r * r) / (1 - r * r) ** 2
    gradient[:, -1] = (-0.5 * (d_r * r)[:, None] / (s0 + variances)).ravel()
    return float(choice), gradient


@kernel
def _directions(pooled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    dim = pooled.shape[1] - 1
    units = np.empty((2, len(pooled) // 2, dim), dtype=np.float32)
    norms = np.empty((2, len(pooled) // 2), dtype=np.float32)
    for row in range(len(pooled)):
        x, unit, squares = pooled[row], units[row % 2, row // 2], np.float32(0)
        for i in range(dim):
            squares += x[i] * x[i]
        norm = norms[row % 2, row // 2] = np.float32(max(np.sqrt(squares), SHORTEST_NORM))
        for i in range(dim):
            unit[i] = x[i] / norm
    return units, norms


@kernel
def _to_gradient(odds: np.ndarray, sharpness: float) -> float:
    """Turn the odds into the gradient in the cosines, and return the mean log partition, summed."""
    size = len(odds)
    by_row, by_column = np.zeros(size, dtype=np.float32), np.zeros(size, dtype=np.float32)
    for row in range(size):
        total = np.float32(0)
        for column in range(size):
            total += odds[row, column]
            by_column[column] += odds[row, column]
        by_row[row] = total
    partition = 0.5 * (np.log(by_row) + np.log(by_column)).astype(np.float64).sum()
    by_row, by_column = np.float32(sharpness / 2) / by_row, np.float32(sharpness / 2) / by_column
    for row in range(size):
        share = by_row[row]
        for column in range(size):
            odds[row, column] *= share + by_column[column]
        odds[row, row] -= sharpness
    return partition


@kernel
def _through_norm(
    units: np.ndarray, norms: np.ndarray, d_units: np.ndarray, gradient: np.ndarray, side: int
) -> None:
    for row in range(len(units)):
        along, d_x, norm = np.float32(0), gradient[2 * row + side], norms[row]
        for i in range(units.shape[1]):
            along += units[row, i] * d_units[row, i]
        for i in range(units.shape[1]):
            d_x[i] = (d_units[row, i] - along * units[row, i]) / norm
