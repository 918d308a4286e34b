"""Starting from another encoder's vectors, and not from random ones."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .._util.vectors import principal_axes, rarity
from ..errors import CapeError
from ..text.vocabulary import Vocabulary

_WHITENING = 0.4  # 0.5 would make the teacher's axes all alike in size.


class Teacher(NamedTuple):
    """A sentence encoder whose vectors of single words are where training starts."""

    name: str
    encode: Callable[[Sequence[str]], np.ndarray]


def taught_means(teacher: Teacher, vocabulary: Vocabulary, dim: int) -> np.ndarray:
    """The teacher's vectors: centred, partly whitened, and shrunk for common words."""
    vectors, weights = teacher.encode(vocabulary.words), rarity(vocabulary.counts)
    if dim > vectors.shape[1]:
        raise CapeError(f"dim is {dim}, and the teacher has only {vectors.shape[1]}. Lower --dim.")
    use = (vocabulary.counts * weights / (vocabulary.counts @ weights)).astype(np.float32)
    vectors = vectors - use @ vectors
    sizes, axes = principal_axes(vectors * np.sqrt(use)[:, None])
    # Layer normalisation leaves an axis with no variance, which must not be blown up.
    floor = max(sizes[len(sizes) * 4 // 5], 1e-4 * sizes[0])
    vectors = vectors @ (axes[:, :dim] * sizes[:dim].clip(floor) ** -_WHITENING)
    return vectors * (weights / np.sqrt(np.square(vectors).mean()))[:, None]
