"""Pooling the weights, their sparse update, and the loops of the bocd objective.

A row holds a mean of `dim` entries and then its variances, as float32. Bag b is the int32 words
`ids[offsets[b] : offsets[b + 1]]`. The objective's symbols are those of its own file.
"""

import numpy as np

SHORTEST_NORM: float  # A mean that is no longer has no direction.
LARGEST_VARIANCE_STEP: float
VARIANCE_RANGE: tuple[float, float]

def pool(rows: np.ndarray, dim: int, ids: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each bag's Σθ / n and Σσ² / n². No words gives 0 and 1."""

def update(
    rows: np.ndarray,
    history: np.ndarray,
    dim: int,
    ids: np.ndarray,
    offsets: np.ndarray,
    gradient: np.ndarray,
    rate: float,
    variance_rate: float,
) -> None:
    """Step `rows` and `history` in place. `gradient` has a row for each bag, and is used up."""

def run_sums(
    pooled: np.ndarray, m: int, s0: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """w, q and A, with the runs as side 0, and the norm of each sentence's mean."""

def to_log_factors(
    logs: np.ndarray,
    products: np.ndarray,
    squares: np.ndarray,
    precisions: np.ndarray,
    evidence: np.ndarray,
    k: float,
) -> np.ndarray:
    """Turn log D into log B, and the products into Q / D. Return the true pairs' log B."""

def other_sums(factors: np.ndarray) -> np.ndarray:
    """R of each row, and of each column. The diagonal is cleared."""

def to_gradient(
    fits: np.ndarray,
    weights: np.ndarray,
    precisions: np.ndarray,
    d_own: np.ndarray,
    d_others: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Turn Q / D into the gradient in the products. Return those in q, A and e, for each side.

    `weights` come as the factors B, and are used up.
    """

def through_sums(
    pooled: np.ndarray, norms: np.ndarray, d_pulls: np.ndarray, d_precisions: np.ndarray, s0: float
) -> np.ndarray:
    """The gradient in the pooled rows."""
