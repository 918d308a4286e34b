"""The two objectives in PyTorch. These define training, and tests hold the kernels to them."""

import math

import torch
from torch import Tensor

from .rivals_loss import SHORTEST_NORM


def run_length_posterior(x: Tensor, s: Tensor, hazard: float, s0: float) -> list[Tensor]:
    """BOCD over (passages, sentences, d). Item t is log q[t + 1, 1:], with a row a passage."""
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


def paper_loss(x: Tensor, s: Tensor, m: int, hazard: float, s0: float) -> Tensor:
    """Minus equation 4, summed over passages of 2m consecutive rows."""
    x, s = x.unflatten(0, (-1, 2 * m)), s.unflatten(0, (-1, 2 * m))
    posterior = run_length_posterior(x, s, hazard, s0)
    true_runs = torch.stack([log_q[:, t % m] for t, log_q in enumerate(posterior)])
    return -(1 - hazard) * true_runs.exp().sum()


def rivals_loss(x: Tensor, s: Tensor, sharpness: float, s0: float) -> tuple[Tensor, Tensor]:
    """The means' loss and the variances' loss, summed over passages of two consecutive rows."""
    units = torch.nn.functional.normalize(x, eps=SHORTEST_NORM)
    cosines = units[0::2] @ units[1::2].T
    # Of all the batch's stretches, one continues this run and the others would be changes.
    log_odds = sharpness * cosines
    choice = -(log_odds.log_softmax(0) + log_odds.log_softmax(1)).trace() / 2
    # Two stretches of one topic should correlate as much as their variances leave room for.
    reliability = s0 / (s0 + s[:, 0])
    r = (reliability[0::2] * reliability[1::2]).sqrt()
    seen = cosines.diagonal().detach()
    fit = 0.5 * (1 - r**2).log() + r * (r - seen) / (1 - r**2)
    return choice, fit.sum()
