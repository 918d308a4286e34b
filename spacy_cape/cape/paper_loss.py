"""The paper's equation 4 and its gradient, as a kernel. torch_losses.py is the readable form."""

import numpy as np

from .._util.kernels import kernel

_HALF, _ONE = np.float32(0.5), np.float32(1)
_BLOCK = 32  # So many variances can be multiplied in float64 before one logarithm is taken.


@kernel
def paper_loss(pooled: np.ndarray, m: int, hazard: float, s0: float) -> tuple[float, np.ndarray]:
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
    """The log density of sentence t given the r before it, less a constant."""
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
    """Add `weight` times the gradient of `_predict`. The belief is used up."""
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
