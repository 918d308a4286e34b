"""How likely it is that sentences share a topic, judged by their directions.

In units of s0, a topic is μ ~ N(0, I) and a sentence of variance s is z ~ N(μ, s I), in K effective
dimensions. Only the direction of its mean is trusted, so z gets its expected length, √(K (1 + s)).
Two sums over its sentences then describe a run: the precision Σ 1 / s, and the pull Σ z / (s √K).

The functions take NumPy's arrays, or PyTorch's with `log1p=torch.log1p`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Array = Any


def pull_of(s: Array) -> Array:
    """The length that a sentence of variance s adds to its run's pull, along its direction."""
    return (1 + s) ** 0.5 / s


def log_evidence(squared_pull: Array, precision: Array, log1p: Callable = np.log1p) -> Array:
    """A run's log density for each of the K dimensions, less terms that no cut changes."""
    return (squared_pull / (1 + precision) - log1p(precision)) / 2


def log_bayes_factors(
    pulls: tuple[Array, Array], precisions: tuple[Array, Array], log1p: Callable = np.log1p
) -> Array:
    """log p(b | it continues a) / p(b | a new topic) over K, with a row for each a."""
    (a, b), of_a, of_b = pulls, precisions[0][:, None], precisions[1]
    a_squared, b_squared = (a * a).sum(1)[:, None], (b * b).sum(1)
    joined = log_evidence(a_squared + 2 * a @ b.T + b_squared, of_a + of_b, log1p)
    return joined - log_evidence(a_squared, of_a, log1p) - log_evidence(b_squared, of_b, log1p)
