"""Rows of floats as rows of bytes."""

import numpy as np

def quantised(vectors: np.ndarray, levels: int = 127) -> tuple[np.ndarray, np.ndarray]:
    """int8 codes from -levels to levels, and the float32 scale of each row."""
