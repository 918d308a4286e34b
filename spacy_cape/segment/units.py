"""The places where a segment may start, and what the page's layout says about each."""

import re
from collections.abc import Iterable
from numbers import Integral

import numpy as np

from ..errors import CapeError
from ..text.sentences import cut_at, paragraph_starts, sentence_starts

_HEADING_OR_CODE = re.compile(
    r"^(?:(?P<fence>```|~~~)(?s:.*?)(?:^(?P=fence)|\Z)|(?P<heading>#{1,6}[ \t]+\S.*\n*))", re.M
)
_AT_HEADING, _UNDER_HEADING = 6.0, -12.0  # log odds
_AT_PARAGRAPHS = 0.97  # The share of topics that start with a paragraph, where there are enough.


def sentence_units(text: str) -> np.ndarray:
    blocks = sorted({*paragraph_starts(text), *_headings(text).ravel().tolist()} - {len(text)})
    parts = zip(blocks, cut_at(text, blocks), strict=True)
    return np.array([at + start for at, block in parts for start in sentence_starts(block)])


def given_units(text: str, units: Iterable[str | int]) -> np.ndarray:
    """From the caller's units: their offsets, or their texts in the order they come."""
    if isinstance(units, str):
        raise CapeError("units is one str. Give a list of the units' texts, or of their offsets.")
    starts, at = [0], 0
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


def layout_odds(text: str, starts: np.ndarray, hazard: float) -> np.ndarray:
    """For each unit, how far paragraphs and headings shift the log odds that it opens a topic."""
    odds = np.zeros(len(starts))
    opens = np.zeros(len(starts), dtype=bool)
    opens[_units_at(text, starts, paragraph_starts(text))] = True
    share = opens[1:].mean() if len(starts) > 1 else 0
    if 0 < share < _AT_PARAGRAPHS:
        # A few breaks in a long text cannot account for all its topics.
        caught = max(min(_AT_PARAGRAPHS, share / hazard), share)
        odds += np.where(opens, np.log(caught / share), np.log((1 - caught) / (1 - share)))
    headings = _headings(text)
    odds[_units_at(text, starts, headings[:, 0])] += _AT_HEADING
    odds[_units_at(text, starts, headings[:, 1])] = _UNDER_HEADING
    return odds


def _headings(text: str) -> np.ndarray:
    """The span of each Markdown heading, with the line breaks after it."""
    matches = _HEADING_OR_CODE.finditer(text) if "#" in text else ()
    return np.array([m.span() for m in matches if m["heading"]], dtype=np.int64).reshape(-1, 2)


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
