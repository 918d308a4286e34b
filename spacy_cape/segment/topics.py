"""Which units open a topic."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .._kernels.segmenting import UNDERSIZED, best_path, boundary_probabilities, gathered
from .atoms import atoms_of
from .evidence import Evidence, SentenceVectors, gather_evidence, read
from .tuning import FINEST, TUNING, SegmenterTuning

_ROUNDS, _SETTLED = 4, 0.1  # A smaller change in a log length or count ends the rounds.
_REACH = 1 / 8  # Boundaries within this share of a topic's length are taken for the same one.
_NEVER = 1e-6  # A probability below this is rounding and pruning, and no longer evidence.
_RULED_OUT = -6.0  # Layout below these log odds is cut only to meet a limit or a count.
_DECLARED = 4.0  # Layout above these, such as a heading, says that there are several topics.
_CUT = 2.0  # In log odds, what a limit's cut costs and what a topic's earns.
_DRIFTING = 0.05, 0.5  # the separation: above one unchanging subject, and below distinct ones
_BISECTIONS = 32


class Belief(NamedTuple):
    length: float  # of a topic, in words
    probabilities: np.ndarray  # that each atom opens a topic


class Topics(NamedTuple):
    """A document's atoms, at any scale."""

    evidence: Evidence
    layout: np.ndarray
    tuning: SegmenterTuning

    @property
    def words(self) -> float:
        return float(self.evidence.words[-1])

    def at(self, length: float, shift: float = 0.0, divided: bool = True) -> Belief:
        """Where topics start, if they last about so many words. `divided` expects several."""
        evidence, tuning = self.evidence, self.tuning
        hazard = self.words / len(self.layout) / length
        odds = self.layout + tuning.opener * evidence.openers + (np.log(hazard) + shift)
        # A long topic drifts, so it is no better witnessed than a short one.
        sharpness = tuning.sharpness * FINEST / length
        sharpness *= np.exp(tuning.contrast * evidence.separation)
        unity = 0.0 if divided else tuning.unity / self.words
        found = boundary_probabilities(evidence, odds, sharpness, tuning.shortness * length, unity)
        return Belief(length, found)

    def inferred(self) -> Belief:
        """Let topics grow from short, between the length just found and the prior's."""
        prior, trust = (self.tuning.usual * self.words) ** 0.5, self.tuning.trust
        divided = self.layout[1:].max(initial=0) > _DECLARED
        belief = self.at(min(FINEST, prior), divided=divided)
        for _ in range(_ROUNDS - 1):
            found = self.words / belief.probabilities.sum()
            length = prior**trust * found ** (1 - trust)
            if abs(np.log(length / belief.length)) < _SETTLED:
                break
            belief = self.at(length, divided=divided)
        return belief

    def numbering(self, count: float) -> Belief:
        """With the price of a boundary moved until about so many topics are expected."""
        count, shift = min(count, len(self.layout)), 0.0
        for round_ in range(_ROUNDS):
            belief = self.at(self.words / count, shift)
            # The first atom always opens a topic, so nearly all of that one is left out.
            excess = np.log((belief.probabilities.sum() - 0.9) / (count - 0.9))
            if abs(excess) < _SETTLED:
                break
            shift -= 2 * (round_ + 1) * np.clip(excess, -2, 2)
        return belief

    def peaks(self, belief: Belief) -> np.ndarray:
        """The probability that a topic starts at or near each atom, given to the likeliest."""
        length, probabilities = belief
        order = np.argsort(-probabilities[1:], kind="stable") + 1
        return gathered(probabilities, order, self.evidence.words, _REACH * length)

    def cuts(self, belief: Belief, granularity: float = 1.0) -> np.ndarray:
        """The atoms that open a topic, but for the first."""
        strengths = self.peaks(belief) + self.tuning.exactness * belief.probabilities
        strengths[0] = 0
        cuts = np.flatnonzero(strengths > self.tuning.sure)
        # Where a subject drifts, no one place is sure, though the end is far from the start.
        fewest = round(self.words / self.tuning.longest) - 1
        if len(cuts) < fewest and _DRIFTING[0] < self.evidence.separation < _DRIFTING[1]:
            cuts = _highest(strengths, fewest)
        count = max(round((len(cuts) + 1) * granularity), 1)
        if count != len(cuts) + 1:
            cuts = _highest(self.gains(count), count - 1)
        return cuts[self.layout[cuts] > _RULED_OUT]

    def gains(self, count: int) -> np.ndarray:
        """How good a cut each atom is, for so many segments."""
        belief = self.numbering(count)
        # Among sure boundaries, and among hopeless ones, the exact place decides.
        return np.log(self.peaks(belief) + belief.probabilities / 10 + _NEVER)


def choose(
    model: SentenceVectors,
    units: Sequence[str],
    layout: np.ndarray,
    *,
    granularity: float = 1.0,
    count: int | None = None,
    sizes: np.ndarray | None = None,
    least: float = 0.0,
    most: float = np.inf,
    fallback: list[int] | None = None,
) -> tuple[list[int], np.ndarray]:
    """The first unit of each segment, and each unit's probability of opening a topic.

    `layout` adds to each boundary's log odds. `sizes` are prefix sums of the units' lengths, which
    `least` and `most` limit. `fallback` is a path within them, of at most `count` segments.
    """
    firsts, topics = _topics_of(model, units, layout)
    belief = topics.inferred()
    sums = np.zeros(len(units) + 1) if sizes is None else np.asarray(sizes, dtype=float)

    def search(gains: np.ndarray, shift: float = 0.0) -> np.ndarray:
        return best_path(gains, shift, sums, float(least), float(most))

    if count is None:
        cuts = topics.cuts(belief, granularity)
        path = np.append(0, firsts[cuts])
        spans = np.diff(sums[path], append=sums[-1])
        if sizes is not None and not least <= spans.min() <= spans.max() <= most:
            finer = topics.at(topics.words * most / sums[-1]) if spans.max() > most else belief
            gains = _of_units(np.log(finer.probabilities + _NEVER) - _CUT, firsts, layout)
            gains[firsts[cuts]] = _CUT + belief.probabilities[cuts]
            path = search(gains)
    elif count == 1:
        path = np.zeros(1, dtype=int)
    else:
        gains = _of_units(topics.gains(count), firsts, layout)
        if sizes is None:
            path = np.append(0, _highest(gains, count - 1))
        else:
            path = _with_count(lambda shift: search(gains, shift), count, fallback or [0])
    probabilities = np.zeros(len(units))
    probabilities[firsts] = belief.probabilities
    return path.tolist(), probabilities


def _topics_of(
    model: SentenceVectors, units: Sequence[str], layout: np.ndarray
) -> tuple[np.ndarray, Topics]:
    firsts, texts = atoms_of(units, layout)
    evidence = gather_evidence(read(model, texts), TUNING.noise, TUNING.centring, TUNING.ridge)
    return firsts, Topics(evidence, layout[firsts].astype(float), TUNING)


def _of_units(gains: np.ndarray, firsts: np.ndarray, layout: np.ndarray) -> np.ndarray:
    """From atoms to units. Inside an atom only the layout speaks, and it always has a veto."""
    spread = np.minimum(layout, 0.0, dtype=float)
    spread += np.log(_NEVER) - _CUT
    spread[firsts] += gains - (np.log(_NEVER) - _CUT)
    return spread


def _highest(gains: np.ndarray, count: int) -> np.ndarray:
    return np.sort(np.argsort(-gains[1:], kind="stable")[:count]) + 1


def _with_count(
    search: Callable[[float], np.ndarray], count: int, fallback: list[int]
) -> np.ndarray:
    """Bisect on the price of a boundary. If no price gives the count, splice the two nearest."""
    low, high = -np.arcsinh(10 * UNDERSIZED), np.arcsinh(10 * UNDERSIZED)
    coarse, fine = np.array(fallback), search(np.sinh(high))
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        path = search(np.sinh(middle))
        if len(path) == count:
            return path
        if len(path) < count:
            coarse, low = path, middle
        else:
            fine, high = path, middle
    if count in (len(coarse), len(fine)):
        return coarse if count == len(coarse) else fine
    # Each splice follows the fine path and then the coarse one. The segment at the joint lies
    # inside a coarse one, so it fits; and one more fine cut adds at most one segment.
    later = len(coarse) - np.searchsorted(coarse, fine, side="right")
    joint = int(np.flatnonzero(np.arange(1, len(fine) + 1) + later == count)[0])
    return np.append(fine[: joint + 1], coarse[len(coarse) - later[joint] :])
