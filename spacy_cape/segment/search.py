"""The most probable segmentation and each boundary's probability, over a pruned lattice of runs."""

from typing import NamedTuple

import numpy as np

from .._util.kernels import kernel
from .evidence import Evidence

BEAM = 64  # The most starts that stay open at once, which keeps time and memory linear.
UNDERSIZED = 1e4  # The cost of a run under the minimum, so that only the maximum can force one.
_PROTECTED = 8  # The newest starts have had no time to prove themselves.
_WAITING = 8  # Of the starts too near to make a run of the minimum size, this many are tried.


class Lattice(NamedTuple):
    """Row t lists runs that end with unit t: their starts, padded with -1, and their scores."""

    starts: np.ndarray
    scores: np.ndarray


@kernel
def run_score(evidence: Evidence, start: int, end: int) -> float:
    """The log likelihood that units start:end gain by sharing a topic."""
    squares = np.float32(0)
    for i in range(evidence.sums.shape[1]):
        total = evidence.sums[end, i] - evidence.sums[start, i]
        squares += total * total
    growth = 1 + evidence.spread * (evidence.precisions[end] - evidence.precisions[start])
    gain = 0.5 * (evidence.spread * squares / growth - np.log(growth))
    return evidence.weight * gain - evidence.shortness / (end - start)


@kernel
def build_lattice(
    evidence: Evidence, odds: np.ndarray, sizes: np.ndarray, least: float, most: float
) -> Lattice:
    """`odds` are the prior log odds of each boundary, and `sizes` are prefix sums."""
    count = len(odds)
    starts = np.full((count, BEAM + _WAITING + 1), -1, dtype=np.int32)
    scores = np.zeros(starts.shape, dtype=np.float32)
    best = np.zeros(count + 1)
    beam, standing = np.empty(BEAM, dtype=np.int64), np.empty(BEAM)
    held = admitted = 0
    for end in range(1, count + 1):
        while admitted < end and sizes[end] - sizes[admitted] >= least:
            if held == BEAM:
                held = _drop(beam, standing, held, int(standing[: BEAM - _PROTECTED].argmin()))
            beam[held], standing[held] = admitted, np.inf
            held, admitted = held + 1, admitted + 1
        while held and beam[0] < end - 1 and sizes[end] - sizes[beam[0]] > most:
            held = _drop(beam, standing, held, 0)
        row, used = starts[end - 1], held
        for slot in range(held):
            row[slot] = beam[slot]
        for back in range(min(end - admitted, _WAITING + 1)):
            start = admitted if back == _WAITING else end - 1 - back
            if back == 0 or sizes[end] - sizes[start] <= most:
                row[used] = start
                used += 1
        best[end] = -np.inf
        for slot in range(used):
            start = row[slot]
            score = run_score(evidence, start, end) - (UNDERSIZED if slot >= held else 0.0)
            scores[end - 1, slot] = score
            best[end] = max(best[end], best[start] + odds[start] + score)
            if slot < held:
                standing[slot] = best[start] + odds[start] + score
    return Lattice(starts, scores)


@kernel
def _drop(beam: np.ndarray, standing: np.ndarray, held: int, slot: int) -> int:
    for at in range(slot, held - 1):
        beam[at], standing[at] = beam[at + 1], standing[at + 1]
    return held - 1


@kernel
def best_path(lattice: Lattice, odds: np.ndarray) -> list[int]:
    """The first unit of each segment."""
    best = np.full(len(odds) + 1, -np.inf)
    best[0] = 0
    back = np.zeros(len(odds) + 1, dtype=np.int64)
    for end in range(1, len(odds) + 1):
        for slot, start in enumerate(lattice.starts[end - 1]):
            if start >= 0 and best[start] + odds[start] + lattice.scores[end - 1, slot] > best[end]:
                best[end] = best[start] + odds[start] + lattice.scores[end - 1, slot]
                back[end] = start
    path = [back[-1]]
    while path[-1] > 0:
        path.append(back[path[-1]])
    return path[::-1]


@kernel
def boundary_probabilities(lattice: Lattice, odds: np.ndarray, temperature: float) -> np.ndarray:
    """Forward-backward: the probability that a segment starts at each unit."""
    count, width = lattice.starts.shape
    forward = np.zeros(count + 1)
    # shares[t, slot]: given a segment that ends with unit t, the probability of this start.
    shares = np.zeros((count, width), dtype=np.float32)
    terms = np.empty(width)
    for end in range(1, count + 1):
        used, largest, total = 0, -np.inf, 0.0
        while used < width and lattice.starts[end - 1, used] >= 0:
            start = lattice.starts[end - 1, used]
            terms[used] = (
                forward[start] + (odds[start] + lattice.scores[end - 1, used]) / temperature
            )
            largest = max(largest, terms[used])
            used += 1
        for slot in range(used):
            terms[slot] = np.exp(terms[slot] - largest)
            total += terms[slot]
        for slot in range(used):
            shares[end - 1, slot] = terms[slot] / total
        forward[end] = largest + np.log(total)
    probabilities = np.zeros(count + 1)
    probabilities[count] = 1
    for end in range(count, 0, -1):
        for slot, start in enumerate(lattice.starts[end - 1]):
            if start >= 0:
                probabilities[start] += probabilities[end] * shares[end - 1, slot]
    return probabilities[:count]
