"""The change-point objective: the log loss of BOCD's belief in what follows a run.

A passage is a run of sentences and its sequel, from one context. After the run comes a change, with
the hazard H as its prior, or else one of the batch's N sequels, each with the prior (1 - H) / N.
Bayes factors turn that prior into a posterior. Each run is scored twice, as often as the prior has
it: with its own sequel among the candidates, and without, when the truth is a change.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from ..._util.kernels import kernel
from ...corpus.passages import Passages
from ...text.vocabulary import Bags
from ..likelihood import log_bayes_factors, log_evidence, pull_of
from .directional import SHORTEST_NORM, Directional

if TYPE_CHECKING:
    from torch import Tensor

_ONE, _TWO = np.float32(1), np.float32(2)
# The kernel keeps a wrong candidate's log factor within these, where float32 is finite and quick.
_LEAST, _MOST = np.float32(-30), np.float32(60)


class Bocd(Directional):
    defaults = {
        "dim": 256,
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

    def draw(self, passages: Passages, step: int) -> Bags:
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

    def kernel_loss(self, pooled: np.ndarray) -> tuple[float, np.ndarray]:
        recipe = self.recipe
        return _loss(pooled, recipe.m, recipe.s0, recipe.sharpness, 1 / recipe.run_length)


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
#   2. (`_to_gradient`) With W = K d log B, a product gets W / D. Summed over a row or a column,
#         q gets ½ W / D, A gets -½ W (Q / D + 1) / D, and e gets -W.
#   1. (`_through_sums`) x gets c (dw - (u · dw) u) / |x|, and s gets (u · dw) dc/ds - dA / s².


def _loss(
    pooled: np.ndarray, m: int, s0: float, k: float, hazard: float
) -> tuple[float, np.ndarray]:
    """The loss, summed over passages of m pooled sentences, and its gradient."""
    pulls, squares, precisions, norms = _sums(pooled, m, s0)
    evidence = log_evidence(squares, precisions)
    products = pulls[0] @ pulls[1].T
    factors = np.add.outer(1 + precisions[0], precisions[1])
    np.log(factors, out=factors)  # NumPy's logarithm and exponential are vectorised; Numba's not.
    own = _to_log_factors(factors, products, squares, precisions, evidence, k)
    np.exp(factors, out=factors)
    loss, d_own, d_others = _score(own, _other_sums(factors), hazard)
    d_own, d_others = (k * d_own).astype("f4"), (k * d_others).astype("f4")
    d_squares, d_precisions, d_evidence = _to_gradient(
        products, factors, precisions, d_own, d_others
    )
    d_squares += d_evidence / (2 + 2 * precisions)
    d_precisions -= d_evidence * (squares / (1 + precisions) + 1) / (2 + 2 * precisions)
    d_pulls = products @ pulls[1], products.T @ pulls[0]
    return loss, _through_sums(pooled, norms, pulls, d_pulls, d_squares, d_precisions, s0)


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


@kernel
def _sums(pooled: np.ndarray, m: int, s0: float) -> tuple[np.ndarray, ...]:
    """w, q and A, with the runs as side 0, and the norm of each sentence's mean."""
    size, dim = len(pooled) // m, pooled.shape[1] - 1
    pulls = np.zeros((2, size, dim), dtype=np.float32)
    squares, precisions = np.zeros((2, 2, size), dtype=np.float32)
    norms = np.empty(len(pooled), dtype=np.float32)
    for row in range(len(pooled)):
        side, passage = int(row % m >= m // 2), row // m
        x, pull, s = pooled[row, :dim], pulls[side, passage], pooled[row, dim] / s0
        norms[row] = np.sqrt(_dot(x, x))
        if norms[row] > SHORTEST_NORM:
            scale = np.float32(np.sqrt(1 + s) / s / norms[row])
            for i in range(dim):
                pull[i] += scale * x[i]
            squares[side, passage] = _dot(pull, pull)
            precisions[side, passage] += 1 / s
    return pulls, squares, precisions, norms


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _to_log_factors(
    logs: np.ndarray,
    products: np.ndarray,
    squares: np.ndarray,
    precisions: np.ndarray,
    evidence: np.ndarray,
    k: float,
) -> np.ndarray:
    """Turn log D into log B, and the products into Q / D. Return the true pairs' log B."""
    own, half_k = np.empty(len(logs)), np.float32(k / 2)
    q_b, a_b, e_b = squares[1], precisions[1], evidence[1]
    for a in range(len(logs)):
        row, fits = logs[a], products[a]
        q_a, a_a, e_a = squares[0, a], _ONE + precisions[0, a], evidence[0, a]
        for b in range(len(row)):
            fits[b] = (q_a + _TWO * fits[b] + q_b[b]) / (a_a + a_b[b])
        own[a] = half_k * (fits[a] - row[a] - _TWO * (e_a + e_b[a]))
        for b in range(len(row)):
            row[b] = min(max(half_k * (fits[b] - row[b] - _TWO * (e_a + e_b[b])), _LEAST), _MOST)
    return own


@kernel
def _other_sums(factors: np.ndarray) -> np.ndarray:
    """R of each row, and of each column. The diagonal is cleared."""
    sums = np.zeros((2, len(factors)), dtype=np.float32)
    for a in range(len(factors)):
        factors[a, a] = 0
        _add_up(factors[a], sums, a)
    return sums


@kernel
def _to_gradient(
    fits: np.ndarray,
    factors: np.ndarray,
    precisions: np.ndarray,
    d_own: np.ndarray,
    d_others: np.ndarray,
) -> np.ndarray:
    """Turn Q / D into the gradient in the products. Return those in q, A and e, for each side."""
    size = len(fits)
    sums = np.zeros((3, 2, size), dtype=np.float32)
    a_b, d_b = precisions[1], d_others[1]
    for a in range(size):
        fit, weights, a_a, d_a = fits[a], factors[a], _ONE + precisions[0, a], d_others[0, a]
        for b in range(size):
            weights[b] *= d_a + d_b[b]
        weights[a] = d_own[a]
        _add_up(weights, sums[2], a)
        for b in range(size):
            share = weights[b] / (a_a + a_b[b])
            weights[b] = share * (fit[b] + _ONE)
            fit[b] = share
        _add_up(fit, sums[0], a)
        _add_up(weights, sums[1], a)
    sums[0] *= 0.5
    sums[1] *= -0.5
    sums[2] *= -1
    return sums


@kernel
def _add_up(row: np.ndarray, sums: np.ndarray, at: int) -> None:
    """Add a matrix's row `at` to the sums of its rows and of its columns."""
    total, by_column = np.float32(0), sums[1]
    for b in range(len(row)):
        total += row[b]
        by_column[b] += row[b]
    sums[0, at] = total


@kernel
def _through_sums(
    pooled: np.ndarray,
    norms: np.ndarray,
    pulls: np.ndarray,
    d_pulls: tuple[np.ndarray, np.ndarray],
    d_squares: np.ndarray,
    d_precisions: np.ndarray,
    s0: float,
) -> np.ndarray:
    """The gradient in the pooled rows. `d_pulls` lacks the part that comes through q."""
    gradient = np.zeros_like(pooled)
    m, dim = len(pooled) // pulls.shape[1], pulls.shape[2]
    d_pull = np.empty(dim, dtype=np.float32)
    for row in range(len(pooled)):
        if norms[row] <= SHORTEST_NORM:
            continue
        side, passage = int(row % m >= m // 2), row // m
        x, d_x, s, norm = pooled[row, :dim], gradient[row, :dim], pooled[row, dim] / s0, norms[row]
        pull, direct = pulls[side, passage], d_pulls[side][passage]
        twice = _TWO * d_squares[side, passage]
        for i in range(dim):
            d_pull[i] = direct[i] + twice * pull[i]
        c, along = np.sqrt(1 + s) / s, _dot(x, d_pull) / norm
        scale, back = np.float32(c / norm), along / norm
        for i in range(dim):
            d_x[i] = scale * (d_pull[i] - back * x[i])
        d_s = along * c * (0.5 / (1 + s) - 1 / s) - d_precisions[side, passage] / s**2
        gradient[row, dim] = d_s / s0
    return gradient
