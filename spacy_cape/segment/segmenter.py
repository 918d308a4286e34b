"""From a text and the caller's limits to its segments."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..errors import CapeError
from ..text.sentences import cut_at
from .evidence import TUNING, Evidence, SentenceVectors, Tuning, gather_evidence
from .limits import Limits, Ruler
from .results import Segment
from .search import UNDERSIZED, Lattice, best_path, boundary_probabilities, build_lattice
from .units import given_units, layout_odds, sentence_units

_HAZARD_ROUNDS = 2
_INSIDE_A_UNIT = -10.0  # log odds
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


def segment(
    model: SentenceVectors,
    text: str,
    limits: Limits,
    units: Iterable[str | int] | None = None,
    breaks: Sequence[int] | None = None,
) -> list[Segment]:
    """`breaks`, if given, are the only offsets where a cut may fall, with both ends of the text."""
    if not isinstance(text, str):
        raise CapeError(
            f"The text is a {type(text).__name__}, not a str. To segment your own sentences or "
            'turns, pass "\\n".join(units) with units=units.'
        )
    if not text and limits.count is None:
        return []
    ruler = Ruler(text, limits, breaks or range(len(text) + 1), divisible=breaks is None)
    found = sentence_units(text) if units is None else given_units(text, units)
    natural = ruler.snapped(found.tolist())
    starts = ruler.fitted(natural)
    if limits.count is not None:
        _check_minimum(text, limits)
        starts = ruler.at_least(starts, limits.count)
        fewest = ruler.fewest(starts, limits.count)
        starts = ruler.fitted(sorted({*starts, *fewest}))
    pieces = cut_at(text, starts)
    layout = layout_odds(text, np.array(starts), 1 / TUNING.run_length)
    layout[~np.isin(starts, natural)] = _INSIDE_A_UNIT
    analysis = analyse(model, pieces, layout)
    choose = _chooser(analysis, pieces, starts, ruler)
    if limits.count is None:
        path = choose(_shift(limits.granularity, analysis.evidence.weight))
    else:
        coarse = np.searchsorted(starts, fewest).tolist()
        path = _with_count(choose, limits.count, coarse, len(starts))
    ends = [*starts, len(text)]
    segments = [
        Segment(ends[a], ends[b], text[ends[a] : ends[b]], float(analysis.probabilities[a]))
        for a, b in pairwise([*path, len(starts)])
    ]
    if limits.count and ruler.divisible and not all(ruler.fits(*s[:2]) for s in segments):
        raise CapeError(
            f"No {limits.count} segments were found that keep within the maximum of "
            f"{limits.most}, as this length function counts. Raise one of the two."
        )
    return segments


def segment_each(
    model: SentenceVectors, limits: Limits, texts: list[str]
) -> list[list[Segment] | CapeError]:
    """A job for a worker. It hands errors back, for the caller to name their records."""
    results: list[list[Segment] | CapeError] = []
    for text in texts:
        try:
            results.append(segment(model, text, limits) if text else [])
        except CapeError as error:
            results.append(error)
    return results


def _shift(granularity: float, weight: float) -> float:
    """The change in every boundary's log odds, in proportion to the prior and the evidence."""
    price = np.log(TUNING.run_length - 1)
    return float(price * (1 - 1 / granularity) + _SHIFT_BY_WEIGHT * weight * np.log(granularity))


def _check_minimum(text: str, limits: Limits) -> None:
    if limits.least and limits.count and limits.count > 1:
        least = min(limits.least, limits.most or limits.least)
        if limits.count * least > (size := limits.length(text)):
            raise CapeError(
                f"n_segments is {limits.count}, but a text of size {size} has no room for so many "
                f"segments of at least {least}. Lower one of the two."
            )


def _chooser(
    analysis: Analysis, pieces: list[str], starts: list[int], ruler: Ruler
) -> Callable[[float], list[int]]:
    """A function from a shift in every boundary's log odds to the best path within the limits."""
    limits, ends = ruler.limits, [*starts, len(ruler.text)]
    sizes, overhead = np.zeros(len(ends)), 0.0
    if limits.least or limits.most:
        # The search takes lengths to add up, apart from a constant such as special tokens.
        overhead = limits.length("")
        sizes[1:] = np.cumsum([max(limits.length(piece) - overhead, 0) for piece in pieces])
    least, most = float((limits.least or 0) - overhead), float((limits.most or np.inf) - overhead)

    def choose(shift: float) -> list[int]:
        odds, lattice = analysis.odds + shift, analysis.lattice
        if shift or limits.least or limits.most:
            lattice = build_lattice(analysis.evidence, odds, sizes, least, most)
        path = []
        pending = list(pairwise([*best_path(lattice, odds), len(starts)]))[::-1]
        while pending:  # Where lengths did not add up, a segment is cut again.
            first, last = pending.pop()
            if last - first == 1 or ruler.fits(ends[first], ends[last]):
                path.append(first)
            else:
                low, high = first + max((last - first) // 4, 1), last - (last - first) // 4
                cut = low + int(analysis.probabilities[low:high].argmax())
                pending += [(cut, last), (first, cut)]
        return path

    return choose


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
