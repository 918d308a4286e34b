"""The paper's objective, its equation 4: BOCD's belief in the true run lengths of a passage.

A passage is m sentences of one context and then m of another, so its one change is known.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from ..._util.kernels import kernel
from ...corpus.passages import Passages
from ...text.vocabulary import Bags
from .base import Objective

if TYPE_CHECKING:
    from torch import Tensor

_HALF, _ONE = np.float32(0.5), np.float32(1)
_BLOCK = 32  # So many variances can be multiplied in float64 before one logarithm is taken.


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

    def draw(self, passages: Passages, step: int) -> Bags:
        return passages.changes(step, self.recipe.batch, self.recipe.m)

    def torch_loss(self, x: "Tensor", s: "Tensor") -> tuple["Tensor", "Tensor"]:
        import torch

        m, hazard = self.recipe.m, 1 / self.recipe.run_length
        x, s = x.unflatten(0, (-1, 2 * m)), s.unflatten(0, (-1, 2 * m))
        posterior = run_length_posterior(x, s, hazard, self.recipe.s0)
        true_runs = torch.stack([log_q[:, t % m] for t, log_q in enumerate(posterior)])
        loss = -(1 - hazard) * true_runs.exp().sum()
        return loss, loss

    def kernel_loss(self, pooled: np.ndarray) -> tuple[float, np.ndarray]:
        recipe = self.recipe
        return _loss(pooled, m=recipe.m, hazard=1 / recipe.run_length, s0=recipe.s0)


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


# The gradient, derived. Sentence t has a mean x and a variance S, the hazard is H, and r counts the
# sentences of the run that came before t. Steps 1 and 2 hold in each dimension apart.
#
# Forwards:
#   1. Prefix sums   A[t] = Σ 1 / S and B[t] = Σ x / S, over the sentences before t.
#   2. Prediction    The run's topic has variance v = 1 / (1 / s0 + A[t] - A[t-r]) and mean
#                    μ = v (B[t] - B[t-r]). With V = v + S, log p[t, r] = -½ Σ (log V + (x-μ)² / V).
#   3. Posterior     q[t] = softmax(z[t]), where z[t, 0] = log p[t, 0] + log H, and otherwise
#                    z[t, r] = log p[t, r] + log(1 - H) + log q[t-1, r-1].
#   4. Reward        R = (1 - H) Σ q[t, t mod m], and the loss is -R.
#
# Backwards, with d for the derivative in a quantity:
#   4, 3. (`_reward`) log q[t, r] feeds the reward if r is the true length, and z[t+1, r+1] always:
#         g[t, r] = (1 - H) q[t, r] [r = t mod m] + dz[t+1, r+1]. Through the log-softmax,
#         dz[t, r] = g[t, r] - q[t, r] Σ g[t], which is also R's derivative in log p[t, r].
#   2. (`_backpropagate`) With w = -dz[t, r] and e = (x - μ) / V, dμ = w e and dV = ½ w (e² - 1/V).
#         So x gets -dμ and S gets dV. As ∂v/∂A = -v² and ∂μ/∂A = -v μ, dB = v dμ and
#         dA = -μ dB - v² dV. Each is added at t and subtracted at t - r.
#   1. (`_loss`) A sentence is in every later prefix, so dA and dB are summed from the end.
#         Then x gets dB / S, and S gets -(dA + x dB) / S².


@kernel
def _loss(pooled: np.ndarray, m: int, hazard: float, s0: float) -> tuple[float, np.ndarray]:
    """The loss, summed over passages of 2m pooled sentences, and its gradient."""
    length, dim = 2 * m, pooled.shape[1] // 2
    gradient = np.zeros_like(pooled)
    # Prefix sums of 1 / S and x / S, from which any run's posterior is a difference.
    sums = np.zeros((2, length + 1, dim), dtype=np.float64)
    d_sums = np.zeros((2, length + 1, dim), dtype=np.float32)
    # For sentence t after a run of r: the posterior's variance and mean, and x's variance.
    beliefs = np.empty((length, length, 3, dim), dtype=np.float32)
    log_p = np.zeros((length, length))
    loss = 0.0
    for first in range(0, len(pooled), length):
        for t in range(length):
            x, s = pooled[first + t, :dim], pooled[first + t, dim:]
            for i in range(dim):
                precision = _ONE / s[i]
                sums[0, t + 1, i] = sums[0, t, i] + precision
                sums[1, t + 1, i] = sums[1, t, i] + precision * x[i]
            for r in range(t + 1):
                log_p[t, r] = _predict(x, s, sums, t, r, s0, beliefs[t, r])
        reward, d_log_p = _reward(log_p, m, hazard)
        loss -= reward
        d_sums[:] = 0
        for t in range(length - 1, -1, -1):
            x, s = pooled[first + t, :dim], pooled[first + t, dim:]
            d_x, d_s = gradient[first + t, :dim], gradient[first + t, dim:]
            for r in range(t + 1):
                _backpropagate(x, beliefs[t, r], np.float32(-d_log_p[t, r]), d_x, d_s, d_sums, t, r)
            for i in range(dim):
                d_precision, d_weighted = d_sums[0, t + 1, i], d_sums[1, t + 1, i]
                precision = _ONE / s[i]
                d_x[i] += d_weighted * precision
                d_s[i] -= (d_precision + d_weighted * x[i]) * precision * precision
            for side in range(2):
                for i in range(dim):
                    d_sums[side, t, i] += d_sums[side, t + 1, i]
    return loss, gradient


@kernel
def _predict(
    x: np.ndarray, s: np.ndarray, sums: np.ndarray, t: int, r: int, s0: float, belief: np.ndarray
) -> float:
    """log p[t, r], less a constant. `sums` holds A and B, and `belief` receives v, μ and V."""
    prior = np.float32(1 / s0)
    spread, mean, variance = belief[0], belief[1], belief[2]
    for i in range(len(x)):
        spread[i] = _ONE / (prior + np.float32(sums[0, t, i] - sums[0, t - r, i]))
    for i in range(len(x)):
        mean[i] = spread[i] * np.float32(sums[1, t, i] - sums[1, t - r, i])
    distance = np.float32(0)
    for i in range(len(x)):
        variance[i] = spread[i] + s[i]
        distance += (x[i] - mean[i]) * (x[i] - mean[i]) / variance[i]
    log_volume = 0.0
    for start in range(0, len(x), _BLOCK):
        block, product = variance[start : start + _BLOCK], 1.0
        for i in range(len(block)):
            product *= block[i]
        log_volume += np.log(product)
    return -0.5 * (log_volume + float(distance))


@kernel
def _backpropagate(
    x: np.ndarray,
    belief: np.ndarray,
    weight: np.float32,
    d_x: np.ndarray,
    d_s: np.ndarray,
    d_sums: np.ndarray,
    t: int,
    r: int,
) -> None:
    """Add `weight` times the gradient of `_predict` to the three d's. `belief` is used up."""
    if abs(weight) < 1e-12:  # Smaller ones lead to denormal numbers, which are slow.
        return
    spread, mean, variance = belief[0], belief[1], belief[2]
    for i in range(len(x)):
        precision = _ONE / variance[i]
        error = (x[i] - mean[i]) * precision
        d_mean, d_variance = weight * error, weight * _HALF * (error * error - precision)
        d_x[i] -= d_mean
        d_s[i] += d_variance
        d_weighted = d_mean * spread[i]
        spread[i] = -d_weighted * mean[i] - d_variance * spread[i] * spread[i]
        mean[i] = d_weighted
    if r:
        for side in range(2):
            for i in range(len(x)):
                d_sums[side, t, i] += belief[side, i]
            for i in range(len(x)):
                d_sums[side, t - r, i] -= belief[side, i]


@kernel
def _reward(log_p: np.ndarray, m: int, hazard: float) -> tuple[float, np.ndarray]:
    """The sum of R along the true run lengths, and its gradient in the log densities."""
    length = len(log_p)
    q = np.zeros((length, length))  # q[t, r]: r sentences of the run came before t
    log_q = np.zeros((length, length))
    log_change, log_stay = np.log(hazard), np.log(1 - hazard)
    reward = 0.0
    for t in range(length):
        largest = -np.inf
        for r in range(t + 1):
            log_q[t, r] = log_p[t, r] + (log_stay + log_q[t - 1, r - 1] if r else log_change)
            largest = max(largest, log_q[t, r])
        total = 0.0
        for r in range(t + 1):
            q[t, r] = np.exp(log_q[t, r] - largest)
            total += q[t, r]
        largest += np.log(total)
        for r in range(t + 1):
            q[t, r] /= total
            log_q[t, r] -= largest
        reward += (1 - hazard) * q[t, t % m]
    d_log_p = np.zeros((length, length))
    for t in range(length - 1, -1, -1):
        total = 0.0
        for r in range(t + 1):
            d_log_p[t, r] = d_log_p[t + 1, r + 1] if t + 1 < length else 0.0
            d_log_p[t, r] += (1 - hazard) * q[t, r] if r == t % m else 0.0
            total += d_log_p[t, r]
        for r in range(t + 1):
            d_log_p[t, r] -= total * q[t, r]
    return reward, d_log_p
