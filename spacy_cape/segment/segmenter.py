"""From a text and the caller's limits to its segments."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from ..errors import CapeError
from ..text.sentences import cut_at
from .evidence import TUNING, SentenceVectors
from .limits import Limits, Ruler
from .results import Segment
from .topics import choose
from .units import given_units, layout_odds, sentence_units

_INSIDE_A_UNIT = -10.0  # log odds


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
    sizes, least, most = _sizes(pieces, limits)
    coarse = None if limits.count is None else np.searchsorted(starts, fewest).tolist()
    path, probabilities = choose(
        model,
        pieces,
        layout,
        granularity=limits.granularity,
        count=limits.count,
        sizes=sizes,
        least=least,
        most=most,
        fallback=coarse,
    )
    ends = [*starts, len(text)]
    recut = _recut(path, probabilities, ends, ruler)
    path = recut if coarse is None else path
    segments = [
        Segment(ends[a], ends[b], text[ends[a] : ends[b]], float(probabilities[a]))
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


def _check_minimum(text: str, limits: Limits) -> None:
    if limits.least and limits.count and limits.count > 1:
        least = min(limits.least, limits.most or limits.least)
        if limits.count * least > (size := limits.length(text)):
            raise CapeError(
                f"n_segments is {limits.count}, but a text of size {size} has no room for so many "
                f"segments of at least {least}. Lower one of the two."
            )


def _sizes(pieces: list[str], limits: Limits) -> tuple[np.ndarray | None, float, float]:
    """Prefix sums of the pieces' lengths, and the least and most that a segment may hold."""
    if not (limits.least or limits.most):
        return None, 0.0, np.inf
    # The search takes lengths to add up, apart from a constant such as special tokens.
    overhead = limits.length("")
    sizes = np.cumsum([0.0, *(max(limits.length(piece) - overhead, 0) for piece in pieces)])
    return sizes, (limits.least or 0) - overhead, (limits.most or np.inf) - overhead


def _recut(path: list[int], probabilities: np.ndarray, ends: list[int], ruler: Ruler) -> list[int]:
    """Where lengths did not add up, a segment is cut again."""
    pending, path = list(pairwise([*path, len(ends) - 1]))[::-1], []
    while pending:
        first, last = pending.pop()
        if last - first == 1 or ruler.fits(ends[first], ends[last]):
            path.append(first)
        else:
            low, high = first + max((last - first) // 4, 1), last - (last - first) // 4
            cut = low + int(probabilities[low:high].argmax())
            pending += [(cut, last), (first, cut)]
    return path
