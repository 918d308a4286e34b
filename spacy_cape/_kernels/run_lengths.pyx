"""The paper's objective and its gradient."""

# The gradient, derived. Sentence t has a mean x and a variance S, the hazard is H, and r counts the
# sentences of the run that came before t. Steps 1 and 2 hold in each dimension apart.
#
# Forwards:
#   1. Prefix sums   A[t] = Σ 1 / S and B[t] = Σ x / S, over the sentences before t.
#   2. Prediction    The run's topic has variance v = 1 / (1 / s0 + A[t] - A[t-r]) and mean
#                    μ = v (B[t] - B[t-r]). With V = v + S, log p[t, r] = -½ Σ (log V + (x-μ)² / V).
#                    `_learn` gets the same v and μ from those of one sentence earlier.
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
#   1. (`_through_sums`) A sentence is in every later prefix, so dA and dB are summed from the
#         end. Then x gets dB / S, and S gets -(dA + x dB) / S².

from libc.math cimport INFINITY, exp, fabs, log
from libc.string cimport memcpy, memset

from .simd cimport choose_loops, simd

import numpy as np

choose_loops()

cdef enum:
    BLOCK = 32  # So many variances can be multiplied in float64 before one logarithm is taken.

# One sentence of a passage. Each member has `dim` entries.
cdef struct Sentence:
    const float* x
    const float* s
    float* d_x
    float* d_s

# What a run says of its next sentence, likewise.
cdef struct Belief:
    float* spread  # v
    float* mean  # μ
    float* precision  # 1 / V
    float* error  # x - μ


cdef inline Belief _belief(float* rows, Py_ssize_t dim) noexcept nogil:
    return Belief(rows, rows + dim, rows + 2 * dim, rows + 3 * dim)


cdef inline double _log_product(const float* values, Py_ssize_t size) noexcept nogil:
    cdef double[4] products
    cdef double total = 0
    cdef Py_ssize_t start = 0, end, i, lane
    while start < size:
        end = min(start + BLOCK, size)
        products = [1, 1, 1, 1]  # They do not wait for one another.
        for i in range(start, end - 3, 4):
            for lane in range(4):
                products[lane] *= values[i + lane]
        for i in range(end - (end - start) % 4, end):
            products[0] *= values[i]
        total += log(products[0] * products[1] * products[2] * products[3])
        start = end
    return total


cdef double _predict(
    Sentence sentence, Belief belief, float* scratch, Py_ssize_t dim
) noexcept nogil:
    """log p[t, r], less a constant. The belief comes with v and μ, and receives the rest."""
    cdef Py_ssize_t i
    for i in range(dim):
        belief.precision[i] = <float>1 / (belief.spread[i] + sentence.s[i])
    for i in range(dim):
        belief.error[i] = sentence.x[i] - belief.mean[i]
    for i in range(dim):
        scratch[i] = belief.error[i] * belief.precision[i]
    return 0.5 * (_log_product(belief.precision, dim) - simd.dot(scratch, belief.error, dim))


cdef void _learn(Sentence sentence, Belief before, Belief after, Py_ssize_t dim) noexcept nogil:
    """v and μ once the run has taken in this sentence."""
    cdef Py_ssize_t i
    for i in range(dim):
        after.spread[i] = before.spread[i] * before.precision[i]
    for i in range(dim):
        after.mean[i] = before.mean[i] + after.spread[i] * before.error[i]
    for i in range(dim):
        after.spread[i] *= sentence.s[i]


cdef void _backpropagate(
    Sentence sentence, Belief belief, float weight, Py_ssize_t dim
) noexcept nogil:
    """Add `weight` times the gradient of `_predict`. The belief's v and μ become dA and dB."""
    cdef float* d_mean = belief.error
    cdef float* d_variance = belief.precision
    cdef float half = 0.5 * weight, error, d_weighted
    cdef Py_ssize_t i
    for i in range(dim):
        error = belief.error[i] * belief.precision[i]
        d_mean[i], d_variance[i] = weight * error, half * (error * error - belief.precision[i])
    simd.add_scaled(sentence.d_x, -1, d_mean, dim)
    simd.add_scaled(sentence.d_s, 1, d_variance, dim)
    for i in range(dim):
        d_weighted = d_mean[i] * belief.spread[i]
        belief.spread[i], belief.mean[i] = (
            -d_weighted * belief.mean[i] - d_variance[i] * belief.spread[i] * belief.spread[i],
            d_weighted,
        )


cdef void _through_sums(Sentence sentence, const float* d_sums, Py_ssize_t dim) noexcept nogil:
    """Add what reaches the sentence through dA and dB, which lie one after the other."""
    cdef float precision
    cdef Py_ssize_t i
    for i in range(dim):
        precision = <float>1 / sentence.s[i]
        sentence.d_x[i] += d_sums[dim + i] * precision
        sentence.d_s[i] -= (d_sums[i] + d_sums[dim + i] * sentence.x[i]) * precision * precision


cdef double _reward(
    double[:, ::1] log_p, double[:, ::1] q, Py_ssize_t m, double hazard
) noexcept nogil:
    """The sum of R along the true run lengths. `log_p` becomes the gradient in itself."""
    cdef double log_change = log(hazard), log_stay = log(1 - hazard), reward = 0, largest, total
    cdef Py_ssize_t t, r
    for t in range(2 * m):  # Forwards, each row of log p becomes log q.
        largest, total = -INFINITY, 0
        for r in range(t + 1):
            log_p[t, r] += log_stay + log_p[t - 1, r - 1] if r else log_change
            largest = max(largest, log_p[t, r])
        for r in range(t + 1):
            q[t, r] = exp(log_p[t, r] - largest)
            total += q[t, r]
        largest += log(total)
        for r in range(t + 1):
            q[t, r] /= total
            log_p[t, r] -= largest
        reward += (1 - hazard) * q[t, t % m]
    for t in range(2 * m - 1, -1, -1):
        total = 0
        for r in range(t + 1):
            log_p[t, r] = log_p[t + 1, r + 1] if t + 1 < 2 * m else 0.0
            log_p[t, r] += (1 - hazard) * q[t, r] if r == t % m else 0.0
            total += log_p[t, r]
        for r in range(t + 1):
            log_p[t, r] -= total * q[t, r]
    return reward


def run_length_loss(const float[:, ::1] pooled, Py_ssize_t m, double hazard, double s0):
    cdef Py_ssize_t length = 2 * m, dim = pooled.shape[1] // 2, passage, t, r, row
    result = np.zeros_like(pooled)
    cdef float[:, ::1] gradient = result
    cdef float[:, :, ::1] beliefs = np.empty((length, length, 4 * dim), np.float32)
    cdef float[:, ::1] d_sums = np.empty((length + 1, 2 * dim), np.float32)
    cdef float[::1] prior = np.repeat(np.float32([s0, 0]), dim), scratch = np.empty(dim, np.float32)
    cdef double[:, ::1] log_p = np.empty((length, length)), q = np.empty((length, length))
    cdef double loss = 0
    cdef Sentence now
    cdef Belief belief
    with nogil:
        for passage in range(pooled.shape[0] // length):
            for t in range(length):
                row = passage * length + t
                now = Sentence(&pooled[row, 0], &pooled[row, dim], NULL, NULL)
                memcpy(&beliefs[t, 0, 0], &prior[0], 2 * dim * sizeof(float))
                for r in range(t + 1):
                    belief = _belief(&beliefs[t, r, 0], dim)
                    log_p[t, r] = _predict(now, belief, &scratch[0], dim)
                    if t + 1 < length:
                        _learn(now, belief, _belief(&beliefs[t + 1, r + 1, 0], dim), dim)
            loss -= _reward(log_p, q, m, hazard)
            memset(&d_sums[0, 0], 0, (length + 1) * 2 * dim * sizeof(float))
            for t in range(length - 1, -1, -1):
                row = passage * length + t
                now = Sentence(
                    &pooled[row, 0], &pooled[row, dim], &gradient[row, 0], &gradient[row, dim]
                )
                for r in range(t + 1):
                    if fabs(log_p[t, r]) < 1e-12:  # Less leads to denormal numbers, which are slow.
                        continue
                    _backpropagate(now, _belief(&beliefs[t, r, 0], dim), -log_p[t, r], dim)
                    if r:
                        simd.add_scaled(&d_sums[t, 0], 1, &beliefs[t, r, 0], 2 * dim)
                        simd.add_scaled(&d_sums[t - r, 0], -1, &beliefs[t, r, 0], 2 * dim)
                _through_sums(now, &d_sums[t + 1, 0], dim)
                simd.add_scaled(&d_sums[t, 0], 1, &d_sums[t + 1, 0], 2 * dim)
    return loss, result
