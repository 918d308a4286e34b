"""Pooling the weights, their sparse update, and the loops of the bocd objective.

A row holds a mean of `dim` entries and then its variances, as float32. Bag b is the int32 words
`ids[offsets[b] : offsets[b + 1]]`. The objective's symbols are those of its own file.
"""

import numpy as np

SHORTEST_NORM: float  # A mean that is no longer has no direction.
LARGEST_VARIANCE_STEP: float
VARIANCE_RANGE: tuple[float, float]

def pool(
    rows: np.ndarray, dim: int, ids: np.ndarray, offsets: np.ndarray, pooled: np.ndarray
) -> None:
    """Write each bag's Σθ / n and Σσ² / n². No words gives 0 and 1."""

def through_means(gradient: np.ndarray, dim: int, offsets: np.ndarray) -> None:
    """Turn the gradient in each pooled bag into that in each of its words."""

def update(
    rows: np.ndarray,
    history: np.ndarray,
    dim: int,
    ids: np.ndarray,
    offsets: np.ndarray,
    gradient: np.ndarray,
    rate: float,
    variance_rate: float,
    share: int,
    shares: int,
) -> None:
    """Step one share of `rows` and `history` in place, by the gradient from `through_means`."""

def run_sums(
    pooled: np.ndarray, m: int, s0: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """w, q and A, with the runs as side 0, and the norm of each sentence's mean."""

def bayes_factors(
    products: np.ndarray, sides: np.ndarray, k: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """B of the wrong pairs, log B of the true ones, and R of each row and column.

    `sides` has each side's q, A and e. The products become Q / D.
    """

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
    pooled: np.ndarray,
    norms: np.ndarray,
    pulls: np.ndarray,
    d_runs: np.ndarray,
    d_sequels: np.ndarray,
    d_squares: np.ndarray,
    d_precisions: np.ndarray,
    s0: float,
) -> np.ndarray:
    """The gradient in the pooled rows. Those in w, through the products, are used up."""
