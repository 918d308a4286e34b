"""A contrastive objective: InfoNCE on cosines.

A passage is two stretches of one context, where a stretch is a few consecutive sentences. Each must
pick the other out from among its rivals, which are the stretches of the batch's other passages.
"""

from typing import TYPE_CHECKING

import numpy as np

from ..._kernels.training import SHORTEST_NORM
from ..._util.workers import ALONE, Crew
from ...corpus.sampling import PassageSampler
from ...text.vocabulary import Bags
from .directional import Directional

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

    def draw(self, passages: PassageSampler, step: int) -> Bags:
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

    def kernel_loss(self, pooled: np.ndarray, crew: Crew = ALONE) -> tuple[float, np.ndarray]:
        return _loss(pooled, sharpness=self.recipe.sharpness, s0=self.recipe.s0)


def _loss(pooled: np.ndarray, sharpness: float, s0: float) -> tuple[float, np.ndarray]:
    """Over pairs of pooled stretches: the choice's summed loss, and the gradient of both terms."""
    x = pooled[:, :-1]
    norms = np.sqrt(np.einsum("nd,nd->n", x, x)).clip(np.float32(SHORTEST_NORM))[:, None]
    units = x / norms
    runs, sequels = units[0::2], units[1::2]
    odds = runs @ sequels.T
    cosines = odds.diagonal().astype(np.float64)
    odds *= np.float32(sharpness)
    np.exp(odds, out=odds)  # Cosines are bounded, so one exponential serves both directions.
    by_row, by_column = odds.sum(axis=1), odds.sum(axis=0)
    choice = (np.log(by_row) + np.log(by_column)).sum(dtype=float) / 2 - sharpness * cosines.sum()
    odds *= np.add.outer(sharpness / 2 / by_row, sharpness / 2 / by_column)
    np.einsum("nn->n", odds)[:] -= sharpness  # They are now the gradient in the cosines.
    d_units = np.empty_like(units)
    np.matmul(odds, sequels, out=d_units[0::2])
    np.matmul(odds.T, runs, out=d_units[1::2])
    # Through u = x / |x|, the gradient is (d_u - (u · d_u) u) / |x|.
    d_units -= np.einsum("nd,nd->n", units, d_units)[:, None] * units
    gradient = np.empty_like(pooled)
    np.divide(d_units, norms, out=gradient[:, :-1])
    variances = pooled[:, -1].astype(np.float64).reshape(-1, 2)
    r = s0 / np.sqrt((s0 + variances).prod(axis=1))  # the correlation that the model expects
    d_r = (r - cosines) * (1 + r * r) / (1 - r * r) ** 2
    gradient[:, -1] = (-0.5 * (d_r * r)[:, None] / (s0 + variances)).ravel()
    return float(choice), gradient
