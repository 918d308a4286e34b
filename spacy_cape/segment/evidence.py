"""What a document's units say about its topics, reduced to sums that score any run."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import scipy.linalg

from .._kernels.segmenting import accumulate
from ..cape.model.likelihood import pull_of
from ..text.vectors import TextVectors

_BLOCK = 256  # rows, which fit in the cache
_NEAR = 3  # units
_STEPS = 128  # The most pairs of neighbours that noise within a topic is measured on.


class SentenceVectors(TextVectors, Protocol):
    def cues(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each text's number of words, its variance, and the log odds that it opens a paragraph."""


class UnitVectors(NamedTuple):
    """What the model makes of each of some texts."""

    directions: np.ndarray
    words: np.ndarray  # at least one
    precisions: np.ndarray  # 1 / S, and zero for a text with no vector
    openers: np.ndarray


class Evidence(NamedTuple):
    """In the terms of `cape.likelihood`."""

    pulls: np.ndarray  # row t sums those up to and including unit t
    precisions: np.ndarray  # prefix sums, from zero
    words: np.ndarray  # prefix sums, from zero
    openers: np.ndarray
    separation: float


def read(model: SentenceVectors, texts: Sequence[str]) -> UnitVectors:
    directions = model.encode(texts)
    _normalise(directions)
    words, variances, openers = model.cues(texts)
    heard = directions.any(axis=1) & (variances > 0)
    precisions = np.divide(1, variances, out=np.zeros(len(texts)), where=heard)
    return UnitVectors(directions, np.maximum(words, 1.0), precisions, openers)


def gather_evidence(reading: UnitVectors, noise: float, centring: float, ridge: float) -> Evidence:
    """The reading's directions are overwritten, since they are most of the memory in use."""
    x, words, precisions, openers = reading
    # The model's variances share out the document's words, so their own scale does not matter.
    precisions = precisions * (words.sum() / noise / max(precisions.sum(), 1e-9))
    pulls = np.zeros(len(x), dtype=np.float32)
    pulls[precisions > 0] = pull_of(1 / precisions[precisions > 0])
    apart = _separation(x, np.sqrt(precisions).astype(np.float32))
    x -= centring * (pulls @ x) / max(pulls.sum(), 1e-9)
    _damp_noise(x, pulls, ridge)
    _normalise(x)
    accumulate(x, pulls)
    sums = np.append(0, precisions.cumsum()), np.append(0, words.cumsum())
    return Evidence(x, *sums, openers, apart)


def _separation(x: np.ndarray, weights: np.ndarray) -> float:
    """How far apart topics lie: the share of what neighbours have in common that others lack."""
    near = near_pairs = 0.0
    for lag in range(1, min(max(len(x) // 6, 1), _NEAR) + 1):
        pairs = weights[lag:] * weights[:-lag]
        near += float(pairs @ np.einsum("nd,nd->n", x[lag:], x[:-lag]))
        near_pairs += float(pairs.sum())
    total, own = weights @ x, float(weights @ weights)
    far = (float(total @ total) - own) / 2 - near
    far_pairs = (float(weights.sum()) ** 2 - own) / 2 - near_pairs
    if near <= 0 or far_pairs < near_pairs / 100:
        return 0.0
    return min(max(1 - (far / far_pairs) / (near / near_pairs), 0.0), 1.0)


def _damp_noise(x: np.ndarray, pulls: np.ndarray, ridge: float) -> None:
    """Keep what a ridge regression on the steps between neighbours leaves unexplained."""
    if len(x) < 2 or not pulls.any():
        return
    at = np.linspace(0, len(x) - 2, min(len(x) - 1, _STEPS)).round().astype(int)
    steps = x[at + 1]
    steps -= x[at]
    steps *= np.sqrt(np.minimum(pulls[at], pulls[at + 1]) / pulls.mean())[:, None]
    gram = steps @ steps.T + ridge * np.eye(len(at), dtype=np.float32)
    factor = scipy.linalg.cholesky(gram, lower=True, check_finite=False)
    unmix = scipy.linalg.lapack.strtri(factor, lower=True)[0]
    steps = unmix @ steps
    for first in range(0, len(x), _BLOCK):
        block = x[first : first + _BLOCK]
        block -= block @ steps.T @ steps


def _normalise(x: np.ndarray) -> None:
    squares = np.einsum("nd,nd->n", x, x)
    x *= np.where(squares > 1e-12, squares, 1)[:, None] ** -0.5
