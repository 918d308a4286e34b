"""Pieces for a model that was given none, with vectors that add up to its words'."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import LinearOperator, cg

from ...text.vocabulary import Vocabulary
from ..model.pieces import CONTINUES, Pieces

_SAMPLED_WORDS = 30_000  # The rarest, which are most like unknown words.
_WORDS_A_PIECE = 10
_LONGEST_PIECE, _FEWEST_USES = 6, 3
_SHORTEST_STEM = 4
_RIDGE, _STEPS = 3.0, 8


def learn_pieces(vocabulary: Vocabulary, means: np.ndarray) -> tuple[Pieces, np.ndarray]:
    """Every character and the frequent substrings, and the means of those that are not words.

    Longer words are pieces too, so that `guitarish` starts from `guitar`.
    """
    plain = [row for row, word in enumerate(vocabulary.words) if "$" not in word]
    stems = [word for row in plain if len(word := vocabulary.words[row]) >= _SHORTEST_STEM]
    sample = plain[-_SAMPLED_WORDS:]
    words = [vocabulary.words[row] for row in sample]
    characters = sorted({character for row in plain for character in vocabulary.words[row]})
    singles = [prefix + character for character in characters for prefix in ("", CONTINUES)]
    spellings = list(
        dict.fromkeys([*singles, *_substrings(words, len(plain) // _WORDS_A_PIECE), *stems])
    )
    pieces = Pieces.of(spellings, vocabulary)
    # A word is split as if it were unknown, so it may not be its own stem.
    uses = pieces.split(words, whole=False).matrix(len(means) + pieces.own_count)
    unexplained = means[sample] - uses[:, : len(means)] @ means
    return pieces, _ridge(uses[:, len(means) :], unexplained.astype(np.float32))


def _substrings(words: list[str], most: int) -> list[str]:
    uses = Counter(
        (CONTINUES if start else "") + word[start:end]
        for word in words
        for start in range(len(word) - 1)
        for end in range(start + 2, min(start + _LONGEST_PIECE, len(word)) + 1)
    )
    return [piece for piece, count in uses.most_common(most) if count >= _FEWEST_USES]


def _ridge(uses: scipy.sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """Ridge regression by preconditioned conjugate gradients, on all dimensions as one system."""
    gram = uses.T @ uses + scipy.sparse.eye_array(uses.shape[1], dtype=np.float32) * _RIDGE
    shape, diagonal = (uses.shape[1], targets.shape[1]), gram.diagonal()[:, None]

    def operator(apply: Callable[[np.ndarray], np.ndarray]) -> LinearOperator:
        size = shape[0] * shape[1]
        return LinearOperator((size, size), lambda x: apply(x.reshape(shape)).ravel(), dtype="f4")

    right = (uses.T @ targets).ravel()
    solved, _ = cg(operator(gram.dot), right, M=operator(lambda x: x / diagonal), maxiter=_STEPS)
    return solved.reshape(shape).astype(np.float32)
