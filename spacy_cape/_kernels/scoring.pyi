"""The loops of search, SCDV and the light tagger. Their floats are float32."""

import numpy as np

class Postings:
    """Lists of the passages that use a word: list i is `rows[offsets[i] : offsets[i + 1]]`."""

    def __init__(
        self,
        offsets: np.ndarray,
        rows: np.ndarray,
        counts: np.ndarray,
        owners: np.ndarray,
        norms: np.ndarray,
        record_norms: np.ndarray,
    ) -> None:
        """`owners` has each passage's place among the split records, or -1.

        The norms are BM25's length normalisation, of the passages and of those records.
        """

    def bm25(
        self,
        lists: np.ndarray,
        offsets: np.ndarray,
        weights: np.ndarray,
        elsewhere: np.ndarray,
        passages: int,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The scores of both, for weighted terms that each stand for some lists; and how many of
        all the `passages` use each term, of which `elsewhere` has those that are not here.
        """

    def holders(self, lists: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """For each such term, how many of the passages here use it."""

    def have(self, lists: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each such term and each of `rows`, whether that is in any of the term's lists."""

def whole_products(codes: np.ndarray, query: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Each wanted int8 row's dot product with an int16 query. It must fit in 32 bits."""

def row_products(codes: np.ndarray, query: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The query's dot product with each of these int32 rows of the int8 codes."""

def best_places(scores: np.ndarray, count: int) -> np.ndarray:
    """Of the highest above minus infinity, best first. The earlier wins a tie."""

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
