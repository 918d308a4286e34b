"""Pairs of neighbouring words in one sentence, such as "top up", as rows under the words'."""

from collections.abc import Iterable

import numpy as np

from .._kernels.reading import PairIndex
from .._kernels.sampling import gather
from ..text.vocabulary import Bags

NO_WORDS = np.zeros((0, 2), np.int32)
NO_PAIRS = PairIndex(NO_WORDS, 0)
_COUNTED = 4_000_000  # Past so many pairs the rarer half is forgotten, which bounds memory.


def with_pairs(
    sentences: Bags, rows: np.ndarray, pairs: PairIndex, chosen: np.ndarray | slice = slice(None)
) -> Bags:
    """Each chosen sentence as its words' `rows`, less those that get -1, and its pairs' rows."""
    spans = np.column_stack([sentences.offsets[:-1], sentences.offsets[1:]])[chosen]
    return Bags(*gather(sentences.ids, spans, rows, pairs))


def common_pairs(blocks: Iterable[Bags], most: int, fewest_uses: int) -> np.ndarray:
    """The two ids of each, commonest first. The blocks are sentences, with -1 for no word."""
    keys, counts = np.zeros((2, 0), np.int64)
    for sentences in blocks:
        ids, owners = sentences.ids.astype(np.int64), sentences.owners
        inside = (owners[:-1] == owners[1:]) & (ids[:-1] >= 0) & (ids[1:] >= 0)
        new, uses = np.unique((ids[:-1] << 32 | ids[1:])[inside], return_counts=True)
        keys, numbers = np.unique(np.append(keys, new), return_inverse=True)
        counts = np.bincount(numbers, np.append(counts, uses))
        if len(keys) > _COUNTED:
            kept = np.argsort(-counts, kind="stable")[: _COUNTED // 2]
            keys, counts = keys[kept], counts[kept]
    commonest = np.argsort(-counts, kind="stable")[: min(most, (counts >= fewest_uses).sum())]
    return np.column_stack(np.divmod(keys[commonest], 1 << 32)).astype(np.int32)
