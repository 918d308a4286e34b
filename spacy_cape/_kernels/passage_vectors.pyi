"""The int8 vectors of all an index's parts, whose int32 rows are numbered through them all."""

from typing import Any

import numpy as np

SKETCHED_TOGETHER: int

class PassageVectors:
    def __init__(self, parts: list[Any]) -> None:
        """Each has `codes`, and their rows' `scales`."""

    def rows(self, rows: np.ndarray) -> np.ndarray: ...
    def products(self, query: np.ndarray, rows: np.ndarray) -> np.ndarray: ...
    def likeliest(
        self,
        sketches: list[np.ndarray],
        queries: np.ndarray,
        bonuses: list[np.ndarray],
        allowed: np.ndarray,
        count: int,
    ) -> list[np.ndarray]:
        """For each query, in one scan, the allowed rows that seem best, in no order.

        A row scores its bonus, and its product with the query as its signs suggest that. A part's
        sketch has those as uint64, by block of SKETCHED_TOGETHER rows, word, and row. It may be of
        the first entries alone, and the queries are as wide as it is.
        """
