"""The paper's objective, its equation 4: BOCD's belief in the true run lengths of a passage.

A passage is m sentences of one context and then m of another, so its one change is known.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from ..._kernels.run_lengths import run_length_loss
from ..._util.workers import ALONE, Crew
from ...corpus.sampling import PassageSampler
from ...text.vocabulary import Bags
from .base import Objective

if TYPE_CHECKING:
    from torch import Tensor


class Paper(Objective):
    """Its variances are tied to their axes, so its vectors are saved as they were learnt."""

    defaults = {
        "dim": 100,
        "m": 2,
        "run_length": 10.0,
        "s0": 0.1,
        "batch": 256,
        "rate": 4.0,
        "variance_rate": 0.003,
        "damping": 1e-4,
    }
    passages_a_sentence = 10
    first_range, first_variance = 16.0, 20.0
    variance_a_dimension = True

    @property
    def shortest_context(self) -> int:
        return self.recipe.m

    @property
    def passage_rows(self) -> int:
        return 2 * self.recipe.m

    def draw(self, passages: PassageSampler, step: int) -> Bags:
        return passages.changes(step, self.recipe.batch, self.recipe.m)

    def torch_loss(self, x: "Tensor", s: "Tensor") -> tuple["Tensor", "Tensor"]:
        import torch

        m, hazard = self.recipe.m, 1 / self.recipe.run_length
        x, s = x.unflatten(0, (-1, 2 * m)), s.unflatten(0, (-1, 2 * m))
        posterior = run_length_posterior(x, s, hazard, self.recipe.s0)
        true_runs = torch.stack([log_q[:, t % m] for t, log_q in enumerate(posterior)])
        loss = -(1 - hazard) * true_runs.exp().sum()
        return loss, loss

    def kernel_loss(self, pooled: np.ndarray, crew: Crew = ALONE) -> tuple[float, np.ndarray]:
        recipe = self.recipe
        return run_length_loss(pooled, recipe.m, 1 / recipe.run_length, recipe.s0)


def run_length_posterior(x: "Tensor", s: "Tensor", hazard: float, s0: float) -> list["Tensor"]:
    """BOCD over (passages, sentences, d). Item t is log q[t + 1, 1:], with a row a passage."""
    import torch

    prior_precision, prior_sum = torch.full_like(x[:, :1], 1 / s0), torch.zeros_like(x[:, :1])
    log_change = torch.full_like(x[:, :1, 0], math.log(hazard))
    precision, weighted_sum, log_before = prior_precision, prior_sum, log_change
    posterior = []
    for x_t, s_t in zip(x.split(1, dim=1), s.split(1, dim=1), strict=True):
        variance = 1 / precision + s_t
        error = x_t - weighted_sum / precision
        log_p = -0.5 * (variance.log() + error**2 / variance).sum(dim=2)
        log_q = (log_before + log_p).log_softmax(dim=1)
        posterior.append(log_q)
        log_before = torch.cat([log_change, math.log(1 - hazard) + log_q], dim=1)
        precision = torch.cat([prior_precision, precision + 1 / s_t], dim=1)
        weighted_sum = torch.cat([prior_sum, weighted_sum + x_t / s_t], dim=1)
    return posterior
