"""The places of the highest float32 scores, best first. The earlier wins a tie."""

import numpy as np

def best_places(scores: np.ndarray, count: int) -> np.ndarray:
    """Up to `count`, of those above minus infinity."""

def best_in_rows(scores: np.ndarray, count: int) -> np.ndarray:
    """Each row must have so many above minus infinity."""
