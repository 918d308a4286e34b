"""From a text and the caller's limits to its segments."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from ..errors import CapeError
from ..text.blocks import Block
from ..text.headings import heading_paths
from ..text.sentence_ends import SentenceRules
from .evidence import SentenceVectors
from .limits import Limits, Ruler
from .places import Place, Places
from .results import Segment
from .topics import choose
from .units import Units, fitted, found_units, given_units

_ANY_LANGUAGE = SentenceRules()


def segment(
    model: SentenceVectors,
    text: str,
    limits: Limits,
    units: Iterable[str | int] | None = None,
    *,
    language: SentenceRules = _ANY_LANGUAGE,
    sentences: Sequence[int] | None = None,
    breaks: Sequence[int] | None = None,
) -> list[Segment]:
    """A Doc gives its `sentences`, and as `breaks` its tokens' offsets and the end of the text."""
    if not isinstance(text, str):
        raise CapeError(
            f"The text is a {type(text).__name__}, not a str. To segment your own sentences or "
            'turns, pass "\\n".join(units) with units=units.'
        )
    if not text and limits.count is None:
        return []
    allowed = range(len(text) + 1) if breaks is None else array("q", breaks)
    ruler = Ruler(text, limits, allowed, divisible=breaks is None)
    pieces, titles = _read(ruler, Places(ruler, language, sentences), units)
    starts, cuts, probabilities = _spans(model, pieces, ruler)
    segments, end = [], 0
    for number, headings in enumerate(heading_paths(text, titles, pairwise(cuts))):
        # Tiny segments are mostly overhead, so they share their offsets and zeros.
        start, end = int(starts[number]) if limits.overlap else end, int(cuts[number + 1])
        probability = float(probabilities[number]) or 0.0
        segments.append(Segment(start, end, text[start:end], probability, headings))
    return segments


def segment_each(
    model: SentenceVectors, limits: Limits, language: SentenceRules, texts: list[str]
) -> list[list[Segment] | CapeError]:
    """A job for a worker. It hands errors back, for the caller to name their records."""
    results: list[list[Segment] | CapeError] = []
    for text in texts:
        try:
            results.append(segment(model, text, limits, language=language) if text else [])
        except CapeError as error:
            results.append(error)
    return results


def _read(
    ruler: Ruler, places: Places, given: Iterable[str | int] | None
) -> tuple[Units, list[Block]]:
    """Units that each fit the maximum, and the headings."""
    units = found_units(ruler, places) if given is None else given_units(ruler, places, given)
    return fitted(ruler, units), places.headings


def _spans(
    model: SentenceVectors, pieces: Units, ruler: Ruler
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each segment's start with its overlap; the cuts, with both ends; and their probabilities."""
    text, limits, coarse = ruler.text, ruler.limits, None
    if limits.count is not None:
        _check_minimum(text, limits)
        pieces = pieces.cut(ruler, ruler.at_least(pieces.starts, limits.count))
        fewest = ruler.fewest(pieces.starts, limits.count)
        pieces = pieces.cut(ruler, fewest)
        coarse = pieces.starts.searchsorted(fewest).tolist()
    sizes, least, most = _sizes(pieces, limits)
    path, probabilities = choose(
        model,
        pieces,
        pieces.layout(),
        granularity=limits.granularity,
        count=limits.count,
        sizes=sizes,
        least=least,
        most=most,
        fallback=coarse,
    )
    if coarse is None:
        path = _recut(path, probabilities, pieces.bounds, ruler)
    elif ruler.divisible and len(ruler.oversize(pieces.bounds[[*path, -1]])):
        raise CapeError(
            f"No {limits.count} segments were found that keep within the maximum of "
            f"{limits.most}, as this length function counts. Raise one of the two."
        )
    cuts = pieces.bounds[[*path, -1]]
    starts = np.array(_overlapping(path, pieces, ruler)) if limits.overlap else cuts
    return starts, cuts, probabilities[path]


def _check_minimum(text: str, limits: Limits) -> None:
    if limits.least and limits.count and limits.count > 1:
        least = min(limits.least, limits.most or limits.least)
        if limits.count * least > (size := limits.length(text)):
            raise CapeError(
                f"n_segments is {limits.count}, but a text of size {size} has no room for so many "
                f"segments of at least {least}. Lower one of the two."
            )


def _sizes(pieces: Units, limits: Limits) -> tuple[np.ndarray | None, float, float]:
    """Prefix sums of the pieces' lengths, and the least and most that a segment may hold."""
    if not (limits.least or limits.most):
        return None, 0.0, np.inf
    least, most = limits.least or 0, limits.most or np.inf
    if limits.count is None:
        most = max(most - limits.overlap, min(least, most))
    if limits.length is len:
        return pieces.bounds.astype(float), least, most
    # The search takes lengths to add up, apart from a constant such as special tokens.
    overhead = limits.length("")
    lengths = np.fromiter(map(limits.length, pieces), float, len(pieces))
    sizes = np.append(0, np.maximum(lengths - overhead, 0).cumsum())
    return sizes, least - overhead, most - overhead


def _overlapping(path: list[int], units: Units, ruler: Ruler) -> list[int]:
    """Each segment's start, moved back over the whole sentences that there is room for."""
    bounds, starts, overlap = units.bounds, [0], ruler.limits.overlap
    for previous, first, last in zip(path, path[1:], [*path[2:], len(units)], strict=False):
        start = cut = bounds[first]
        earlier = range(first - 1, previous, -1) if units.kinds[first] != Place.FORCED else ()
        for unit in earlier:
            if ruler.size(bounds[unit], cut) > overlap or not ruler.fits(*bounds[[unit, last]]):
                break
            if units.kinds[unit] <= Place.ROW:
                start = bounds[unit]
        starts.append(int(start))
    return starts


def _recut(path: list[int], probabilities: np.ndarray, ends: np.ndarray, ruler: Ruler) -> list[int]:
    """Where lengths did not add up, a segment is cut again."""
    if not len(ruler.oversize(ends[[*path, -1]])):
        return path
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
