"""Matrix products that need only be roughly right.

Where the processor can, each factor is rounded to bfloat16, which keeps 8 bits, and the sums are
float32. Elsewhere, and for small matrices, they are NumPy's.
"""

import numpy as np

FEWEST_ROUGH_PRODUCTS: int  # of two numbers

class RoughMatrix:
    def __init__(self, matrix: np.ndarray, rows: int) -> None:
        """Ready to be the right factor of so many rows in all."""

    def after(self, left: np.ndarray) -> np.ndarray:
        """`left @ matrix`."""

def rough_product(left: np.ndarray, right: np.ndarray) -> np.ndarray: ...
