"""The pieces that segments are made of, and what the page's layout says about each."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import log
from numbers import Integral
from typing import Any

import numpy as np

from ..errors import CapeError
from ..text.sentences import paragraph_starts
from .limits import Ruler
from .places import Place, Places

_LOG_ODDS = {
    Place.HEADING: 6.0,
    Place.LIKELY_SENTENCE: -1.0,
    Place.INTRODUCED: -4.0,
    Place.ROW: -4.0,
    Place.POSSIBLE_SENTENCE: -4.0,
    Place.UNLIKELY_SENTENCE: -7.0,
    Place.FORCED: -10.0,
    Place.ATTACHED: -12.0,
}
_ODDS_BY_KIND = np.array([_LOG_ODDS.get(place, 0.0) for place in Place])
_AT_PARAGRAPHS = 0.97  # The share of topics that start with a paragraph, where there are enough.
_ENOUGH = 0.1  # Paragraphs that open this share of the units can account for all the topics.
_CHUNK = 4096


@dataclass(frozen=True)
class Units(Sequence[str]):
    """Pieces that join to the text, and are sliced from it when they are asked for."""

    text: str
    bounds: np.ndarray  # each one's start, and then the end of the text
    kinds: np.ndarray  # the `Place` of each start

    @classmethod
    def at(cls, ruler: Ruler, offsets: Any, kinds: Any) -> "Units":
        """From places in any order. Of several at one offset, the first is taken."""
        starts, first = np.unique(ruler.snapped(np.asarray(offsets)), return_index=True)
        count = int(starts.searchsorted(len(ruler.text)))
        bounds = np.append(starts[:count], len(ruler.text))
        return cls(ruler.text, bounds, np.asarray(kinds, np.int8)[first[:count]])

    @property
    def starts(self) -> np.ndarray:
        return self.bounds[:-1]

    def __len__(self) -> int:
        return len(self.kinds)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            starts, ends = self.starts[index].tolist(), self.bounds[1:][index].tolist()
            return [self.text[start:end] for start, end in zip(starts, ends, strict=True)]
        return self.text[self.starts[index] : self.bounds[1:][index]]

    def __iter__(self) -> Iterator[str]:
        for first in range(0, len(self), _CHUNK):
            yield from self[first : first + _CHUNK]

    def cut(self, ruler: Ruler, offsets: Any, kinds: Any = Place.FORCED) -> "Units":
        """With more places."""
        if not len(offsets):
            return self
        kinds = np.append(self.kinds, np.full(len(offsets), kinds, dtype=np.int8))
        return self.at(ruler, np.append(self.starts, offsets), kinds)

    def layout(self) -> np.ndarray:
        """For each unit, how far the layout shifts the log odds that it opens a topic."""
        odds = _ODDS_BY_KIND[self.kinds]
        kinds, shifted = self.kinds[1:], odds[1:]
        lines = kinds <= Place.LINE
        shifted += _preference(lines, int((kinds <= Place.LIKELY_SENTENCE).sum()))
        shifted[lines] += _preference(kinds[lines] <= Place.PARAGRAPH, int(lines.sum()))
        return odds


def found_units(ruler: Ruler, places: Places) -> Units:
    """Units at a reader's places. What is attached joins the unit above, if there is room."""
    units = Units.at(ruler, places.offsets, places.kinds)
    keep, bounds, first = np.ones(len(units), dtype=bool), units.bounds, 0
    for unit in (np.flatnonzero(units.kinds[1:] == Place.ATTACHED) + 1).tolist():
        first = unit - 1 if keep[unit - 1] else first
        start, end = bounds[unit : unit + 2]
        # A unit that must be cut anyway may as well start under its heading.
        reach = end if ruler.holds(start, end) else start + 1
        keep[unit] = not ruler.fits(bounds[first], reach)
    return Units(ruler.text, bounds[np.append(keep, True)], units.kinds[keep])


def given_units(ruler: Ruler, places: Places, given: Iterable[str | int]) -> Units:
    """The caller's units. One that is over the maximum is cut at a reader's places."""
    text, starts = ruler.text, _given_starts(ruler.text, given)
    kinds = np.full(len(starts), Place.SENTENCE, dtype=np.int8)
    kinds[_units_at(text, starts, paragraph_starts(text))] = Place.PARAGRAPH
    kinds[_units_at(text, starts, (block.start for block in places.headings))] = Place.HEADING
    kinds[_units_at(text, starts, (block.end for block in places.headings))] = Place.ATTACHED
    units = Units.at(ruler, starts, kinds)
    if not len(oversize := ruler.oversize(units.bounds)):
        return units
    finer = found_units(ruler, places)
    needed = np.isin(units.starts.searchsorted(finer.starts, side="right") - 1, oversize)
    return units.cut(ruler, finer.starts[needed], np.maximum(finer.kinds[needed], Place.ROW))


def fitted(ruler: Ruler, units: Units) -> Units:
    """With cuts inside each unit that is over the maximum."""
    if not len(oversize := ruler.oversize(units.bounds)):
        return units
    cuts, bounds = array("q"), units.bounds.copy()
    for unit in oversize:
        start, end = bounds[unit : unit + 2].tolist()
        cuts.extend(ruler.cuts(start, end))
        # White space that had no room goes with the next unit, and not by itself.
        spills = cuts and start < cuts[-1] and ruler.text[cuts[-1] : end].isspace()
        if spills and unit + 1 < len(units) and ruler.fits(cuts[-1], bounds[unit + 2]):
            bounds[unit + 1] = cuts.pop()
    return Units(units.text, bounds, units.kinds).cut(ruler, cuts)


def _preference(opens: np.ndarray, places: int) -> np.ndarray | float:
    """The log odds for the places that open a line or a paragraph, and against the others."""
    share = int(opens.sum()) / max(places, 1)
    if not 0 < share < _AT_PARAGRAPHS:
        return 0.0
    # A few breaks in a long text cannot account for all its topics.
    caught = max(min(_AT_PARAGRAPHS, share / _ENOUGH), share)
    return np.where(opens, log(caught / share), log((1 - caught) / (1 - share)))


def _given_starts(text: str, units: Iterable[str | int]) -> np.ndarray:
    """From the caller's units: their offsets, or their texts in the order they come."""
    if isinstance(units, str):
        raise CapeError("units is one str. Give a list of the units' texts, or of their offsets.")
    starts, at = array("q", [0]), 0
    for number, unit in enumerate(units):
        if isinstance(unit, str):
            start = text.find(unit, at)
            at = start + len(unit)
        else:
            start = int(unit) if isinstance(unit, Integral) and at <= int(unit) <= len(text) else -1
            at = start
        if start < 0:
            raise CapeError(
                f"Unit {number} is {unit!r:.40}, which does not come next in the text. Give the "
                "units in order, as exact pieces of the text or as offsets into it."
            )
        if number and starts[-1] < start < len(text):
            starts.append(start)
    return np.array(starts)


def _units_at(text: str, starts: np.ndarray, offsets: Iterable[int]) -> list[int]:
    """The units that start at these offsets, give or take white space."""
    wanted = np.fromiter(offsets, np.int64)
    found = []
    for offset, after in zip(wanted.tolist(), starts.searchsorted(wanted).tolist(), strict=True):
        for unit in (after, after - 1):
            if 0 <= unit < len(starts) and abs(starts[unit] - offset) < 100:
                low, high = sorted((starts[unit], offset))
                if not text[low:high].strip():
                    found.append(unit)
                    break
    return found
