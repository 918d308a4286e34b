"""The paper's objective and its gradient."""

import numpy as np

def run_length_loss(
    pooled: np.ndarray, m: int, hazard: float, s0: float
) -> tuple[float, np.ndarray]:
    """The loss, summed over passages of 2m pooled sentences, and its gradient in those."""
