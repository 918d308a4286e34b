"""What a document's sentences say about its topics, reduced to sums that score any run."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import scipy.linalg

from .._util.kernels import kernel
from ..text.vectors import TextVectors


class SentenceVectors(TextVectors, Protocol):
    def cues(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The share of each text that is topic, and the log odds that it opens a paragraph."""


class Tuning(NamedTuple):
    """Chosen on development text. docs/methods.md explains each."""

    weight: float = 2.5
    weight_by_separation: float = 3.6
    weight_by_length: float = -1.25
    spread: float = 0.62
    spread_by_separation: float = -0.56
    run_length: float = 10.0
    run_length_strength: float = 130.0
    opener: float = 0.35
    shortness: float = 1.5
    brevity: float = 0.6
    breadth: float = 0.7
    shrinkage: float = 0.08
    temperature: float = 0.9


TUNING = Tuning()
_BLOCK = 2048  # sentences, which fit in the cache
_NEAR = 3  # sentences
_USUAL_LENGTH, _TUNED_LENGTHS = 50, (30, 300)  # sentences


class Evidence(NamedTuple):
    sums: np.ndarray  # prefix sums of x / S
    precisions: np.ndarray  # prefix sums of 1 / S
    spread: float  # the variance of this document's topics
    weight: float  # how many independent dimensions a sentence counts as
    shortness: float  # a run of n sentences costs this over n
    cues: np.ndarray  # log odds that each sentence opens a topic, by its first word


def read_sentences(model: SentenceVectors, sentences: Sequence[str]) -> tuple[np.ndarray, ...]:
    """Each sentence's direction, the share of it that is topic, and its first word's cue."""
    directions = model.encode(sentences)
    _normalise(directions)
    reliability, cues = model.cues(sentences)
    reliability[~directions.any(axis=1)] = 0
    return directions, reliability, cues


def gather_evidence(
    model: SentenceVectors, sentences: Sequence[str], tuning: Tuning = TUNING
) -> Evidence:
    x, reliability, cues = read_sentences(model, sentences)
    # A direction holds √reliability of its topic. Precisions are scaled to a mean of one.
    root = np.sqrt(reliability / max(reliability.mean(), 1e-9)).astype(np.float32)
    apart = separation(x, root)
    # The first axes are the broadest. They tell sections apart; the rest tell subjects apart.
    x *= (np.arange(x.shape[1], dtype=np.float32) + 10) ** (-tuning.breadth * (1 - apart))
    _normalise(x)
    np.subtract(x, root @ x / max(root.sum(), 1e-9), out=x, where=root[:, None] > 0)
    _damp_chatter(x, tuning.shrinkage)
    _normalise(x)
    sums = _prefix_sums(x, root)
    length = np.clip(len(x), *_TUNED_LENGTHS) / _USUAL_LENGTH
    weight = tuning.weight * np.exp(tuning.weight_by_separation * apart)
    # A few sentences are a poor sample of their topics, and chance groups them more readily.
    weight *= min(len(x) / _TUNED_LENGTHS[0], 1) ** tuning.brevity
    return Evidence(
        sums,
        np.append(0, np.cumsum(root.astype(np.float64) ** 2)),
        float(tuning.spread * np.exp(tuning.spread_by_separation * apart)),
        float(weight * length ** (tuning.weight_by_length * (1 - apart))),
        tuning.shortness,
        tuning.opener * cues,
    )


def separation(x: np.ndarray, weights: np.ndarray) -> float:
    """How far apart topics lie: the share of what neighbours have in common that others lack."""
    weighted, lags = x * weights[:, None], range(1, np.clip(len(x) // 6, 1, _NEAR) + 1)
    near = sum(float(np.einsum("nd,nd->", weighted[k:], weighted[:-k])) for k in lags)
    near_pairs = sum(float(weights[k:] @ weights[:-k]) for k in lags)
    total = weighted.sum(axis=0, dtype=np.float64)
    far = (total @ total - weights @ weights) / 2 - near
    far_pairs = (weights.sum(dtype=np.float64) ** 2 - weights @ weights) / 2 - near_pairs
    if near <= 0 or far_pairs < 0.5:
        return 0.0
    return float(np.clip(1 - (far / far_pairs) / (near / near_pairs), 0, 1))


def _damp_chatter(x: np.ndarray, shrinkage: float) -> None:
    """Shrink the directions in which this document varies from one sentence to the next."""
    noise = np.eye(x.shape[1], dtype=np.float32) * np.float32(shrinkage)
    for at in range(0, len(x), _BLOCK):
        steps = np.diff(x[at : at + _BLOCK + 1], axis=0)
        noise += steps.T @ steps / (2 * len(x))
    factor = scipy.linalg.cholesky(noise.T, lower=True, overwrite_a=True, check_finite=False)
    for block in np.split(x, range(_BLOCK, len(x), _BLOCK)):
        block[:] = scipy.linalg.solve_triangular(factor, block.T, lower=True, check_finite=False).T


@kernel
def _normalise(x: np.ndarray) -> None:
    for row in x:
        squares = np.float32(0)
        for i in range(len(row)):
            squares += row[i] * row[i]
        if squares > 0:
            row /= np.sqrt(squares)


@kernel
def _prefix_sums(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(x) + 1, x.shape[1]), dtype=np.float32)
    for row in range(len(x)):
        for i in range(x.shape[1]):
            sums[row + 1, i] = sums[row, i] + weights[row] * x[row, i]
    return sums
