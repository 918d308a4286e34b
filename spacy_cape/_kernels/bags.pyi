"""Passes over texts as int32 ids below `size`. Bag b is `ids[offsets[b] : offsets[b + 1]]`."""

from collections.abc import Iterable

import numpy as np

def distinct(
    ids: np.ndarray, offsets: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The bags with each id's first use alone, and how many uses that stands for."""

def transposed(ids: np.ndarray, offsets: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """A bag for each id, with the number of the bag of each of its uses, in order."""

def texts_using(blocks: Iterable[tuple[np.ndarray, np.ndarray]], size: int) -> np.ndarray:
    """How many bags of these blocks have each id. Bags with the same ids count once."""

def add_rows(
    codes: np.ndarray, scales: np.ndarray, ids: np.ndarray, offsets: np.ndarray, out: np.ndarray
) -> None:
    """Add each bag's int8 rows, times their scales, to its row of `out`."""

def cut(values: np.ndarray, starts: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Runs of numbers from these starts, end to end at these offsets."""

def places_among(keys: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Each id's place among the keys, or -1."""

def number_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of uint64 keys: their numbers by first use, and the place of each first use."""

def number_spelled(spelling: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of words that each end in a newline: their numbers by first use, and each of them once."""
