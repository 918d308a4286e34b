"""The loops of neighbourhoods, SCDV and the light tagger. Their floats are float32."""

import numpy as np
import scipy.sparse

def row_products(codes: np.ndarray, query: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The query's dot product with each of these int32 rows of the int8 codes."""

def sparse_products(matrix: scipy.sparse.csr_matrix, first: int, others: np.ndarray) -> np.ndarray:
    """The dot product of row `first + i` with each of the int32 rows `others[i]`."""

def compose(
    ids: np.ndarray,
    offsets: np.ndarray,
    vectors: np.ndarray,
    clusters: np.ndarray,
    shares: np.ndarray,
    sublinear: bool,
    blocks: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Add Pᵀ · diag(count · idf) · V to `blocks`, and Pᵀ · count · idf to `weights`."""

def sum_neighbours(
    means: np.ndarray,
    ids: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    beyond: float,
    out: np.ndarray,
) -> None:
    """For each place in `ids`, add the other words from its start up to its end to its row's first
    columns, each over the root of its distance.

    Those that are nearer to another use of the same word are multiplied by `beyond`.
    """

def best_rules(
    contexts: np.ndarray,
    signs: np.ndarray,
    firsts: np.ndarray,
    ends: np.ndarray,
    codes: np.ndarray,
    scales: np.ndarray,
    biases: np.ndarray,
    capitals: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each context, which of the rules firsts[i]:ends[i] scores highest, and its softmax.

    A rule's entry in `capitals` is added to its score, times the context's sign.
    """
