"""Each boundary's probability over all segmentations, and the best cuts within limits."""

import numpy as np

from .._util.kernels import kernel
from .evidence import Evidence

BEAM = 32  # The most starts that stay open at once, which keeps time and memory linear.
UNDERSIZED = 1e4  # The cost of a run under the minimum, so that only the maximum can force one.
_PROTECTED = 8  # The newest starts have had no time to prove themselves.


@kernel
def log_evidence(squared_pull: float | np.float32, precision: float) -> float:
    """`cape.likelihood.log_evidence`, for kernels."""
    return (squared_pull / (1 + precision) - np.log(np.float32(1 + precision))) / 2


@kernel
def boundary_probabilities(
    evidence: Evidence, odds: np.ndarray, sharpness: float, shortness: float, unity: float
) -> np.ndarray:
    """Forward-backward: the probability that a segment starts at each unit.

    `odds` are each boundary's prior log odds, and a run of n words costs `shortness` / n.
    Leaving the text whole earns `unity`.
    """
    pulls, precisions, words = evidence.pulls, evidence.precisions, evidence.words
    count, dim = pulls.shape
    forward = np.zeros(count + 1)
    # Given a segment that ends with unit t, shares[t] are the probabilities of starts[t].
    starts = np.zeros((count, BEAM), dtype=np.int32)
    shares = np.zeros((count, BEAM), dtype=np.float32)
    beam, before = np.zeros(BEAM, dtype=np.int32), np.zeros((BEAM, dim), dtype=np.float32)
    standing, terms = np.empty(BEAM), np.empty(BEAM)
    for unit in range(count):
        held, free = min(unit + 1, BEAM), unit if unit < BEAM else standing.argmin()
        beam[free] = unit
        for i in range(dim if unit else 0):
            before[free, i] = pulls[unit - 1, i]
        largest, total = -np.inf, 0.0
        for slot in range(held):
            start, squares = beam[slot], np.float32(0)
            for i in range(dim):
                pull = pulls[unit, i] - before[slot, i]
                squares += pull * pull
            gain = sharpness * log_evidence(squares, precisions[unit + 1] - precisions[start])
            score = forward[start] + odds[start] + gain
            standing[slot] = score if unit - start >= _PROTECTED else np.inf
            terms[slot] = score - shortness / (words[unit + 1] - words[start])
            terms[slot] += unity * (unit + 1 - start == count)
            largest = max(largest, terms[slot])
        for slot in range(held):
            terms[slot] = np.exp(np.float32(terms[slot] - largest))
            total += terms[slot]
        for slot in range(held):
            starts[unit, slot], shares[unit, slot] = beam[slot], terms[slot] / total
        forward[unit + 1] = largest + np.log(total)
    probabilities = np.zeros(count + 1)
    probabilities[count] = 1
    for unit in range(count - 1, -1, -1):
        for slot in range(BEAM):
            probabilities[starts[unit, slot]] += probabilities[unit + 1] * shares[unit, slot]
    probabilities[0] = 1
    return np.minimum(probabilities[:count], 1.0)


@kernel
def gathered(
    probabilities: np.ndarray, order: np.ndarray, words: np.ndarray, reach: float
) -> np.ndarray:
    """Each unit in turn takes the probability of its neighbours, until it holds a whole boundary.

    So a boundary that is sure to lie near here counts once and in full, though its place is unsure.
    """
    left, held = probabilities.copy(), np.zeros(len(probabilities))
    left[0] = 0
    for unit in order:
        low, high = max(unit - 1, 0), min(unit + 2, len(left))
        while low > 0 and words[unit] - words[low - 1] <= reach:
            low -= 1
        while high < len(left) and words[high] - words[unit] <= reach:
            high += 1
        own, left[unit] = left[unit], 0
        if own > probabilities[unit] / 2:  # Otherwise it is the flank of a higher peak.
            near = left[low:high].sum()
            share = min((1 - own) / (near + 1e-12), 1.0)
            own += share * near
            for other in range(low, high):
                left[other] *= 1 - share
        held[unit] = own
    return held


@kernel
def best_path(
    gains: np.ndarray, shift: float, sizes: np.ndarray, least: float, most: float
) -> np.ndarray:
    """The first unit of each segment, where a cut earns its gain plus `shift`.

    `sizes` are prefix sums. A unit over the maximum stands alone.
    """
    count = len(gains)
    best, back = np.zeros(count + 1), np.zeros(count + 1, dtype=np.int32)
    # Two sliding maxima of `best`: over the starts that fit, and those also far enough back.
    queues = np.empty((2, count), dtype=np.int32)
    heads, tails, admitted = np.zeros(2, np.int64), np.zeros(2, np.int64), np.zeros(2, np.int64)
    for end in range(1, count + 1):
        best[end], back[end] = best[end - 1] - UNDERSIZED, end - 1
        for q in range(2):
            while admitted[q] < end and sizes[end] - sizes[admitted[q]] >= q * least:
                while tails[q] > heads[q] and best[queues[q, tails[q] - 1]] <= best[admitted[q]]:
                    tails[q] -= 1
                queues[q, tails[q]] = admitted[q]
                tails[q] += 1
                admitted[q] += 1
            while tails[q] > heads[q] and sizes[end] - sizes[queues[q, heads[q]]] > most:
                heads[q] += 1
            if tails[q] > heads[q]:
                start = queues[q, heads[q]]
                if best[start] - (1 - q) * UNDERSIZED > best[end]:
                    best[end], back[end] = best[start] - (1 - q) * UNDERSIZED, start
        if end < count:
            best[end] += gains[end] + shift
    path, first, end = queues[0], count, count
    while end > 0:
        first, end = first - 1, back[end]
        path[first] = end
    return path[first:].copy()
