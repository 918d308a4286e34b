"""Topic changes in sentences as they come, in bounded memory."""

from collections.abc import Iterable, Iterator

import numpy as np

from .._util.kernels import kernel
from .evidence import Reading, SentenceVectors, read
from .results import Change
from .search import BEAM, log_evidence
from .tuning import FINEST, TUNING, Tuning

_MEMORY, _PRIOR_SENTENCES = 100, 10  # of the running means
_WAIT = 3  # sentences of a new topic, before it is reported
_SURE = 0.7
_LEARNING = 1 / 3  # the weight of the last topic's length


def changes(model: SentenceVectors, sentences: Iterable[str]) -> Iterator[Change]:
    return changes_in((read(model, [sentence]) for sentence in sentences), model.dim, TUNING)


def changes_in(readings: Iterable[Reading], dim: int, tuning: Tuning) -> Iterator[Change]:
    """Bayesian online change-point detection, over the likeliest starts of the current run."""
    runs = np.zeros(BEAM, dtype=np.int64), np.zeros((BEAM, dim), np.float32), np.zeros((3, BEAM))
    constants = tuning.noise, tuning.opener, tuning.stream_sharpness, tuning.stream_price
    means = np.zeros(dim, dtype=np.float32), np.zeros(2)
    seen, reported, length, since = 0, 0, FINEST, 0.0
    for reading in readings:
        for row, words in enumerate(reading.words.tolist()):
            start, probability = _observe(reading, row, seen, runs, means, length, *constants)
            seen, since = seen + 1, since + words
            if start >= reported + _WAIT and seen - start >= _WAIT and probability >= _SURE:
                # Topics are expected to last about as long as the last few did.
                reported, length, since = start, length * (since / length) ** _LEARNING, 0.0
                yield Change(start, min(probability, 1.0))


@kernel
def _observe(
    reading: Reading,
    row: int,
    seen: int,
    runs: tuple,
    means: tuple,
    length: float,
    noise: float,
    opener: float,
    sharpness: float,
    price: float,
) -> tuple[int, float]:
    """Take a sentence. Give the likeliest start, and its probability give or take a sentence."""
    (starts, pulls, numbers), (centre, usual) = runs, means
    precisions, evidences, log_q = numbers[0], numbers[1], numbers[2]
    usual[0] += (reading.words[row] - usual[0]) / min(seen + 1, _MEMORY)
    usual[1] += (reading.precisions[row] - usual[1]) / min(seen + 1, _MEMORY)
    precision = reading.precisions[row] * usual[0] / (noise * usual[1] + 1e-9)
    x = reading.directions[row] - centre
    if precision > 0:
        centre += x / np.float32(min(seen + 1 + _PRIOR_SENTENCES, _MEMORY))
    x *= np.float32(np.sqrt(precision * (1 + precision) / ((x * x).sum() + 1e-12)))
    held, free = min(seen + 1, BEAM), seen if seen < BEAM else log_q.argmin()
    starts[free], pulls[free], precisions[free], evidences[free] = seen, 0, 0, 0
    log_q[free] = np.log(usual[0] / (price * length)) + opener * reading.openers[row]
    for slot in range(held):
        squares = np.float32(0)
        for i in range(len(x)):
            pulls[slot, i] += x[i]
            squares += pulls[slot, i] * pulls[slot, i]
        precisions[slot] += precision
        evidence = log_evidence(squares, precisions[slot])
        log_q[slot] += sharpness * FINEST / length * (evidence - evidences[slot])
        evidences[slot] = evidence
    top = log_q[:held].argmax()
    log_q[:held] -= log_q[top] + np.log(np.exp(log_q[:held] - log_q[top]).sum())
    near = np.abs(starts[:held] - starts[top]) <= 1
    return starts[top], np.exp(log_q[:held][near]).sum()
