"""Which units open a topic."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .evidence import TUNING, Evidence, SentenceVectors, Tuning, gather_evidence
from .search import UNDERSIZED, Lattice, best_path, boundary_probabilities, build_lattice

_HAZARD_ROUNDS = 2
_SHIFT_BY_WEIGHT = 0.12
_BISECTIONS = 24


class Analysis(NamedTuple):
    evidence: Evidence
    lattice: Lattice
    odds: np.ndarray
    probabilities: np.ndarray


def analyse(
    model: SentenceVectors,
    units: Sequence[str],
    layout: np.ndarray | float = 0,
    tuning: Tuning = TUNING,
) -> Analysis:
    """Infer how long this document's topics last, and the probability of each boundary."""
    evidence = gather_evidence(model, units, tuning)
    cues = evidence.cues + tuning.temperature * layout
    odds = cues - np.log(tuning.run_length - 1)
    lattice = build_lattice(evidence, odds, np.zeros(len(units) + 1), 0.0, np.inf)
    for _ in range(_HAZARD_ROUNDS):
        boundaries = boundary_probabilities(lattice, odds, tuning.temperature)[1:].sum()
        strength = tuning.run_length_strength
        hazard = (boundaries + strength / tuning.run_length) / (len(units) - 1 + strength)
        odds = cues + np.log(hazard / (1 - hazard))
    probabilities = boundary_probabilities(lattice, odds, tuning.temperature).clip(0, 1)
    probabilities[0] = 1
    return Analysis(evidence, lattice, odds, probabilities)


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
    """The first unit of each segment, and each unit's probability of opening a topic."""
    analysis = analyse(model, list(units), layout)
    sums = np.zeros(len(units) + 1) if sizes is None else np.asarray(sizes, dtype=float)

    def path_at(shift: float) -> list[int]:
        odds, lattice = analysis.odds + shift, analysis.lattice
        if shift or sizes is not None:
            lattice = build_lattice(analysis.evidence, odds, sums, float(least), float(most))
        return best_path(lattice, odds)

    if count is None:
        return path_at(_shift(granularity, analysis.evidence.weight)), analysis.probabilities
    return _with_count(path_at, count, fallback or [0], len(units)), analysis.probabilities


def _shift(granularity: float, weight: float) -> float:
    """The change in every boundary's log odds, in proportion to the prior and the evidence."""
    price = np.log(TUNING.run_length - 1)
    return float(price * (1 - 1 / granularity) + _SHIFT_BY_WEIGHT * weight * np.log(granularity))


def _with_count(
    choose: Callable[[float], list[int]], count: int, coarse: list[int], units: int
) -> list[int]:
    """Bisect on the price of a boundary. If no price gives the count, splice the two nearest."""
    if count == 1:
        return coarse
    fine = list(range(units))
    low, high = -np.arcsinh(10 * UNDERSIZED), np.arcsinh(10 * UNDERSIZED)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        path = choose(np.sinh(middle))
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
    return fine[: joint + 1] + coarse[len(coarse) - later[joint] :]
