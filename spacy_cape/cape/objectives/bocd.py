"""The change-point objective: the log loss of BOCD's belief in what follows a run.

A passage is a run of sentences and its sequel, from one context. After the run comes a change, with
the hazard H as its prior, or else one of the batch's N sequels, each with the prior (1 - H) / N.
Bayes factors turn that prior into a posterior. Each run is scored twice, as often as the prior has
it: with its own sequel among the candidates, and without, when the truth is a change.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from ..._kernels import training
from ..._kernels.products import rough_product
from ..._kernels.training import SHORTEST_NORM
from ..._util.workers import ALONE, Crew
from ...corpus.sampling import PassageSampler
from ...text.vocabulary import Bags
from ..model.likelihood import log_bayes_factors, log_evidence, pull_of
from .directional import Directional

if TYPE_CHECKING:
    from torch import Tensor


class Bocd(Directional):
    defaults = {
        "dim": 256,
        "max_pairs": 10_000,
        "m": 2,
        "run_length": 30.0,
        "s0": 0.06,
        "sharpness": 40.0,
        "reach": 0.3,
        "evenness": 0.5,
        "batch": 512,
        "rate": 0.5,
        "variance_rate": 0.02,
        "damping": 1e-5,
    }
    # Long runs and few effective dimensions teach a corpus's broad topics, not its single texts.
    adapting = {
        "topics": {"m": 6, "sharpness": 3.0, "batch": 256, "rate": 0.1},
        "search": {"m": 2, "sharpness": 20.0, "batch": 512, "rate": 0.25},
    }

    @property
    def passage_rows(self) -> int:
        return self.recipe.m

    def draw(self, passages: PassageSampler, step: int) -> Bags:
        recipe = self.recipe
        return passages.runs(step, recipe.batch, recipe.m, recipe.reach, recipe.evenness)

    def log_odds(self, x: "Tensor", s: "Tensor") -> "Tensor":
        """BOCD's log odds that a sequel continues a run, against a change. A row is a run."""
        import torch

        m, s = self.recipe.m, s / self.recipe.s0
        worded = x.norm(dim=1, keepdim=True) > SHORTEST_NORM  # An empty sentence is no evidence.
        pulls = worded * pull_of(s) * torch.nn.functional.normalize(x, eps=SHORTEST_NORM)

        def summed(rows: "Tensor") -> tuple["Tensor", "Tensor"]:
            passages = rows.unflatten(0, (-1, m))
            return passages[:, : m // 2].sum(1), passages[:, m // 2 :].sum(1)

        factors = log_bayes_factors(summed(pulls), summed((worded / s)[:, 0]), torch.log1p)
        return math.log(self.recipe.run_length - 1) + self.recipe.sharpness * factors

    def torch_loss(self, x: "Tensor", s: "Tensor") -> tuple["Tensor", "Tensor"]:
        import torch

        log_odds, hazard = self.log_odds(x, s), 1 / self.recipe.run_length
        size, change = len(log_odds), torch.zeros_like(log_odds[:, :1])
        own = torch.eye(size, dtype=torch.bool, device=x.device)

        def log_posterior(candidates: "Tensor", count: int) -> "Tensor":
            return torch.cat([candidates - math.log(max(count, 1)), change], dim=1).log_softmax(1)

        def log_score(odds: "Tensor") -> "Tensor":
            continued = log_posterior(odds, size).diagonal()
            changed = log_posterior(odds.masked_fill(own, -math.inf), size - 1)[:, -1]
            return ((1 - hazard) * continued + hazard * changed).sum()

        # The model reads the same backwards, so each sequel also looks for its run.
        loss = -(log_score(log_odds) + log_score(log_odds.T)) / 2
        return loss, loss

    def kernel_loss(self, pooled: np.ndarray, crew: Crew = ALONE) -> tuple[float, np.ndarray]:
        recipe = self.recipe
        return _loss(pooled, recipe.m, recipe.s0, recipe.sharpness, 1 / recipe.run_length, crew)


# The gradient, derived. A run a and a sequel b have pulls w, squared pulls q and precisions A.
#
# Forwards:
#   1. Sums       w = Σ c u and A = Σ 1 / s over a side's sentences, where c = √(1 + s) / s.
#   2. Factors    log B = K (½ Q / D - ½ log D - e[a] - e[b]), where Q = q[a] + 2 w[a]·w[b] + q[b],
#                 D = 1 + A[a] + A[b], and e = ½ q / (1 + A) - ½ log(1 + A) is a side's evidence.
#   3. Score      With T a row's own factor, R the sum of its others, and h = H / (1 - H), its loss
#                 is (1 - H) log((h N + R + T) / T) + H log(1 + R / (h (N - 1))). Columns likewise.
#
# Backwards, with d for the derivative in a quantity:
#   3. (`_score`) A wrong candidate's d log B is B (dR of its row + dR of its column).
#   2. (`to_gradient`) With W = K d log B, a product gets W / D. Summed over a row or a column,
#         q gets ½ W / D, A gets -½ W (Q / D + 1) / D, and e gets -W.
#   1. (`through_sums`) x gets c (dw - (u · dw) u) / |x|, and s gets (u · dw) dc/ds - dA / s².


def _loss(
    pooled: np.ndarray, m: int, s0: float, k: float, hazard: float, crew: Crew
) -> tuple[float, np.ndarray]:
    """The loss, summed over passages of m pooled sentences, and its gradient."""
    pulls, squares, precisions, norms = training.run_sums(pooled, m, s0)
    evidence = log_evidence(squares, precisions)
    products = rough_product(pulls[0], pulls[1].T)
    sides = np.stack([squares, precisions, evidence], axis=1)
    factors, own, others = training.bayes_factors(products, sides, k)
    loss, d_own, d_others = _score(own, others, hazard)
    d_own, d_others = (k * d_own).astype("f4"), (k * d_others).astype("f4")
    d_squares, d_precisions, d_evidence = training.to_gradient(
        products, factors, precisions, d_own, d_others
    )
    d_squares += d_evidence / (2 + 2 * precisions)
    d_precisions -= d_evidence * (squares / (1 + precisions) + 1) / (2 + 2 * precisions)
    d_pulls = crew.both(
        lambda: rough_product(products, pulls[1]), lambda: rough_product(products.T, pulls[0])
    )
    return loss, training.through_sums(pooled, norms, pulls, *d_pulls, d_squares, d_precisions, s0)


def _score(
    own: np.ndarray, others: np.ndarray, hazard: float
) -> tuple[float, np.ndarray, np.ndarray]:
    """From log T and each side's R: the loss, and its gradients in those."""
    size, change = len(own), hazard / (1 - hazard)
    others, without = others.astype(np.float64), change * max(size - 1, 1)
    log_total = np.logaddexp(own, np.log(change * size + others))
    loss = (1 - hazard) * (log_total - own) + hazard * np.log1p(others / without)
    d_own = (1 - hazard) * (np.exp(own - log_total).mean(axis=0) - 1)
    d_others = (1 - hazard) * np.exp(-log_total) + hazard / (without + others)
    return float(loss.sum() / 2), d_own, d_others / 2
