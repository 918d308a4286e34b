"""The keyword lists of all an index's parts, whose rows are numbered through them all.

A term is the bytes that `find` gave: an int32 part and list for each of its lists. Rows are int32.
Norms are BM25's length normalisation, and a term's weight has its idf in it.
"""

from typing import Any

import numpy as np

class Postings:
    def __init__(self, parts: list[Any]) -> None:
        """Each has the arrays of an `InvertedIndex`."""

    def find(self, keys: np.ndarray) -> list[bytes]: ...
    def count_holders(self, term: bytes) -> int: ...
    def have(self, terms: list[bytes], rows: np.ndarray) -> np.ndarray:
        """For each term and each of a few rows, whether that is in any of the term's lists."""

    def rough_bm25(
        self, terms: list[bytes], weights: np.ndarray, norms: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """Every passage's score, with each list as a term of its own; and the highest."""

    def bm25(
        self,
        terms: list[bytes],
        weights: np.ndarray,
        rows: np.ndarray,
        norms: np.ndarray,
        owners: np.ndarray,
        record_norms: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The scores of these rising rows, and of the split records that they make up.

        `owners` has each row's place among those records, or -1.
        """
