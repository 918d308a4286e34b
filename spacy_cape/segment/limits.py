"""The caller's limits on the size and number of segments, and the cuts that they force."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from .._util.settings import settled
from ..errors import CapeError, warn_ignored
from ..text.folding import mark_pattern
from ..text.sentence_ends import ends_in_a_stop
from .settings import SegmentSettings

_WHOLE = r"(?<![-\xad])(?<![-\xad]\r)"  # not after half a word
_LINE = rf"{_WHOLE}\n(?![\r\n])"
_SENTENCE = r"[.!?]\s++(?=[^\sa-z])|[。！？]"
_CLAUSE = r"[,;:!?)—|]\s++(?=\S)|[，、；：。]"
_WORD = rf"{_WHOLE}\s(?=\S)"
_PART = r"[-/_,;\s]"


@dataclass(frozen=True)
class Limits:
    least: int | None = None
    most: int | None = None
    length: Callable[[str], float] = len
    count: int | None = None
    granularity: float = 1.0
    overlap: int = 0

    @classmethod
    def of(cls, given: SegmentSettings) -> "Limits":
        settings = settled(SegmentSettings, given)
        in_chars = settings["min_chars"], settings["max_chars"]
        by_length, length = (settings["min_length"], settings["max_length"]), settings["length"]
        if any(in_chars) and (length or any(by_length)):
            raise CapeError(
                "min_chars and max_chars count characters. With a length function, give "
                "min_length and max_length instead."
            )
        if any(by_length) and not callable(length):
            raise CapeError("min_length and max_length need length, a function of a text.")
        if length and not any(by_length) and not settings["overlap"]:
            warn_ignored(["length"], "there is no min_length or max_length to measure against")
        if settings["n_segments"] and settings["granularity"] != 1:
            warn_ignored(["granularity"], "n_segments sets the count")
        least, most = by_length if length else in_chars
        count, overlap = settings["n_segments"], settings["overlap"]
        if most and overlap >= most:
            raise CapeError(
                f"overlap is {overlap}, which leaves no room in the maximum of {most}. Lower it."
            )
        return cls(least, most, length or len, count, settings["granularity"], overlap)


@dataclass(frozen=True)
class Ruler:
    """Measures and cuts one text. `breaks` are the offsets where it may be cut, with both ends."""

    text: str
    limits: Limits
    breaks: Sequence[int]
    divisible: bool  # whether a piece between two breaks that is too large is an error

    def size(self, start: int, end: int) -> float:
        length = self.limits.length
        return end - start if length is len else length(self.text[start:end])

    def fits(self, start: int, end: int) -> bool:
        return self.limits.most is None or self.size(start, end) <= self.limits.most

    def holds(self, start: int, end: int) -> bool:
        """Whether the piece fits without the white space at its end."""
        return self.fits(start, end) or self.fits(start, self._inked(start, end))

    def snapped(self, offsets: np.ndarray) -> np.ndarray:
        """The offsets moved on to breaks."""
        if self.divisible:
            return offsets
        breaks = np.asarray(self.breaks)
        return breaks[breaks.searchsorted(offsets)]

    def oversize(self, bounds: np.ndarray) -> np.ndarray:
        """The numbers of the pieces that do not fit."""
        if self.limits.most is None or self.limits.length is len:
            return np.flatnonzero(np.diff(bounds) > (self.limits.most or np.inf))
        return np.flatnonzero([not self.fits(*span) for span in pairwise(bounds)])

    def cuts(self, start: int, end: int) -> Iterator[int]:
        """Where to cut a piece so that its parts fit."""
        inked = self._inked(start, end)
        # The lines of a sentence are only wrapped, so its clauses matter more.
        is_sentence = ends_in_a_stop(self.text[start:inked])
        patterns = (_CLAUSE, _LINE) if is_sentence else (_LINE, _CLAUSE)
        while (farthest := self._farthest(start, end, self.breaks)) < end:
            if farthest < inked:
                start = self._best_break(start, farthest, patterns)
            else:  # Only white space is left over. A CRLF stays in one piece.
                parts_crlf = self.divisible and self.text.startswith("\r\n", farthest - 1)
                start = farthest - (parts_crlf and farthest - 1 > start)
            yield start

    def fewest(self, starts: np.ndarray, count: int) -> list[int]:
        """At most `count` segments that fit, cut at the coarsest kind of break that allows it."""
        for breaks in self._ever_finer(starts):
            cuts = [0]
            while (cut := self._farthest(cuts[-1], len(self.text), breaks)) < len(self.text):
                cuts.append(cut)
            if len(cuts) <= count:
                return cuts
        raise CapeError(
            f"n_segments is {count}, but the text needs {len(cuts)} segments to keep within the "
            f"maximum of {self.limits.most}. Raise one of the two."
        )

    def at_least(self, starts: np.ndarray, count: int) -> Sequence[int]:
        """At least `count` places to start, by the coarsest kind of break that gives them."""
        for breaks in self._ever_finer(starts):
            if len(breaks) > count:
                step = max(len(breaks) // (4 * count), 1)
                return breaks[:-1:step]
        raise CapeError(
            f"n_segments is {count}, but the text can be cut into {len(breaks) - 1} pieces at "
            "most. Ask for fewer."
        )

    def _inked(self, start: int, end: int) -> int:
        return start + len(self.text[start:end].rstrip())

    def _ever_finer(self, starts: np.ndarray) -> Iterator[Sequence[int]]:
        bounds = np.append(starts, len(self.text))
        yield array("q", bounds)
        for pattern in (_LINE, _SENTENCE, _WORD):
            found = np.fromiter((m.end() for m in re.finditer(pattern, self.text)), np.int64)
            bounds = np.union1d(bounds, self.snapped(found))
            yield array("q", bounds)
        yield self.breaks

    def _farthest(self, start: int, end: int, breaks: Sequence[int]) -> int:
        """The last break that a piece from `start` can reach. The work follows the piece's size."""
        low, last, stride = bisect_right(breaks, start), bisect_left(breaks, end), 1
        if self.divisible and breaks[low] == start + 1 and not self.fits(start, start + 1):
            raise CapeError(
                f"The character {self.text[start]!r} at offset {start} is over the maximum of "
                f"{self.limits.most} by itself. Raise the maximum."
            )
        while stride and low < last:
            if self.fits(start, breaks[min(low + stride, last)]):
                low, stride = min(low + stride, last), 2 * stride
            else:
                last, stride = min(low + stride, last) - 1, stride // 2
        return breaks[low]

    def _best_break(self, start: int, farthest: int, patterns: tuple[str, ...]) -> int:
        earliest = start + (farthest - start) // 3
        for pattern in (*patterns, _WORD, _PART, _whole_character()):
            matches = re.compile(pattern).finditer(self.text, earliest, farthest + 1)
            for cut in reversed([match.end() for match in matches if match.end() <= farthest]):
                allowed = self.breaks[bisect_left(self.breaks, cut)] == cut
                if allowed and self.fits(start, cut):
                    return cut
        return farthest


@cache
def _whole_character() -> str:
    """A character that the next one is not joined to."""
    return f"[^\u200d](?!{mark_pattern()}|[\U0001f3fb-\U0001f3ff])"
