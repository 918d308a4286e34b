"""The hashes of words and of their runs of characters, which are CRC-32s modulo `buckets`.

A `spelling` is valid UTF-8, with a newline after each word.
"""

import numpy as np

def word_hashes(spelling: bytes, buckets: int) -> np.ndarray: ...
def run_hashes(spelling: bytes, sizes: np.ndarray, buckets: int) -> tuple[np.ndarray, np.ndarray]:
    """Each word's runs of so many characters, a size after another; and the words' offsets."""
