"""Topic changes in sentences as they come, in bounded memory."""

from collections.abc import Iterable, Iterator

import numpy as np

from .._util.kernels import kernel
from .evidence import Reading, SentenceVectors, read
from .results import Change
from .search import BEAM, log_evidence
from .tuning import TUNING, Tuning

_MEMORY, _PRIOR_SENTENCES = 100, 10  # of the running means
_WAIT = 3  # sentences of a new topic, before it is reported
_SURE = 0.7


def changes(model: SentenceVectors, sentences: Iterable[str]) -> Iterator[Change]:
    return changes_in((read(model, [sentence]) for sentence in sentences), model.dim, TUNING)


def changes_in(readings: Iterable[Reading], dim: int, tuning: Tuning) -> Iterator[Change]:
    """Bayesian online change-point detection, over the likeliest starts of the current run."""
    runs = np.zeros(BEAM, dtype=np.int64), np.zeros((BEAM, dim), np.float32), np.zeros((3, BEAM))
    means = np.zeros(dim, dtype=np.float32), np.zeros(2)
    seen = reported = 0
    for reading in readings:
        starts, probabilities = _observe(reading, seen, runs, means, tuning)
        for start, probability in zip(starts.tolist(), probabilities.tolist(), strict=True):
            seen += 1
            if start >= reported + _WAIT and seen - start >= _WAIT and probability >= _SURE:
                reported = start
                yield Change(start, min(probability, 1.0))


@kernel
def _observe(
    reading: Reading, seen: int, runs: tuple, means: tuple, tuning: Tuning
) -> tuple[np.ndarray, np.ndarray]:
    """After each sentence, the likeliest start, and its probability give or take a sentence."""
    (starts, pulls, numbers), (centre, usual) = runs, means
    precisions, evidences, log_q = numbers[0], numbers[1], numbers[2]
    likeliest, sureness = np.zeros(len(reading.words), np.int64), np.zeros(len(reading.words))
    for row, direction in enumerate(reading.directions):
        now = seen + row
        usual[0] += (reading.words[row] - usual[0]) / min(now + 1, _MEMORY)
        usual[1] += (reading.precisions[row] - usual[1]) / min(now + 1, _MEMORY)
        precision = reading.precisions[row] * usual[0] / (tuning.noise * usual[1] + 1e-9)
        x = direction - centre
        if precision > 0:
            centre += x / np.float32(min(now + 1 + _PRIOR_SENTENCES, _MEMORY))
        x *= np.float32(np.sqrt(precision * (1 + precision) / ((x * x).sum() + 1e-12)))
        held, free = min(now + 1, BEAM), now if now < BEAM else log_q.argmin()
        starts[free], pulls[free], precisions[free], evidences[free] = now, 0, 0, 0
        log_q[free] = np.log(usual[0] / tuning.stream_length) + tuning.opener * reading.openers[row]
        for slot in range(held):
            squares = np.float32(0)
            for i in range(len(x)):
                pulls[slot, i] += x[i]
                squares += pulls[slot, i] * pulls[slot, i]
            precisions[slot] += precision
            evidence = log_evidence(squares, precisions[slot])
            log_q[slot] += tuning.stream_sharpness * (evidence - evidences[slot])
            evidences[slot] = evidence
        top = log_q[:held].argmax()
        log_q[:held] -= log_q[top] + np.log(np.exp(log_q[:held] - log_q[top]).sum())
        likeliest[row] = starts[top]
        for slot in range(held):
            sureness[row] += np.exp(log_q[slot]) * (abs(starts[slot] - starts[top]) <= 1)
    return likeliest, sureness
