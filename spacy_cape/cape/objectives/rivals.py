"""A contrastive objective: InfoNCE on cosines.

A passage is two stretches of one context, where a stretch is a few consecutive sentences. Each must
pick the other out from among its rivals, which are the stretches of the batch's other passages.
"""

from typing import TYPE_CHECKING

import numpy as np

from ..._util.kernels import kernel
from ...corpus.passages import Passages
from ...text.vocabulary import Bags
from .directional import SHORTEST_NORM, Directional

if TYPE_CHECKING:
    from torch import Tensor


class Rivals(Directional):
    defaults = {
        "dim": 256,
        "m": 2,
        "s0": 0.1,
        "sharpness": 14.0,
        "reach": 0.3,
        "evenness": 0.5,
        "batch": 512,
        "rate": 0.5,
        "variance_rate": 0.2,
        "damping": 1e-5,
    }
    adapting = {
        "topics": {"m": 6, "sharpness": 3.0, "batch": 256, "rate": 0.1},
        "search": {"m": 2, "sharpness": 12.0, "batch": 512, "rate": 0.15},
    }
    passage_rows = 2

    def draw(self, passages: Passages, step: int) -> Bags:
        recipe = self.recipe
        return passages.pairs(step, recipe.batch, recipe.m, recipe.reach, recipe.evenness)

    def torch_loss(self, x: "Tensor", s: "Tensor") -> tuple["Tensor", "Tensor"]:
        """The means learn from the choice, which is reported, and the variances from the fit."""
        import torch

        units = torch.nn.functional.normalize(x, eps=SHORTEST_NORM)
        cosines = units[0::2] @ units[1::2].T
        # Of all the batch's stretches, one continues this run and the others would be changes.
        log_odds = self.recipe.sharpness * cosines
        choice = -(log_odds.log_softmax(0) + log_odds.log_softmax(1)).trace() / 2
        # Two stretches of one topic should correlate as much as their variances leave room for.
        reliability = self.recipe.s0 / (self.recipe.s0 + s[:, 0])
        r = (reliability[0::2] * reliability[1::2]).sqrt()
        seen = cosines.diagonal().detach()
        fit = 0.5 * (1 - r**2).log() + r * (r - seen) / (1 - r**2)
        return choice, choice + fit.sum()

    def kernel_loss(self, pooled: np.ndarray) -> tuple[float, np.ndarray]:
        return _loss(pooled, sharpness=self.recipe.sharpness, s0=self.recipe.s0)


def _loss(pooled: np.ndarray, sharpness: float, s0: float) -> tuple[float, np.ndarray]:
    """Over pairs of pooled stretches: the choice's summed loss, and the gradient of both terms."""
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
    """The means at unit length, and their norms. Side 0 has the passages' earlier stretches."""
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
    """From one side's gradient in u = x / |x|, write that in x: (d_u - (u · d_u) u) / |x|."""
    for row in range(len(units)):
        along, d_x, norm = np.float32(0), gradient[2 * row + side], norms[row]
        for i in range(units.shape[1]):
            along += units[row, i] * d_units[row, i]
        for i in range(units.shape[1]):
            d_x[i] = (d_units[row, i] - along * units[row, i]) / norm
