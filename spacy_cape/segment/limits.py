"""The caller's limits on the size and number of segments, and the cuts that they force."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from .._util.settings import settled
from ..errors import CapeError, warn_ignored
from ..text.folding import mark_pattern
from .settings import SegmentSettings

# Where to cut inside a sentence, best first: lines, clauses, words, then whole characters.
_BREAKS = (
    r"\n(?!\s)",
    r"[,;:.!?)—]\s+(?=\S)|[，、；：。]",
    r"\s(?=\S)",
    r"[-/_,;\s]",
)


@dataclass(frozen=True)
class Limits:
    least: int | None = None
    most: int | None = None
    length: Callable[[str], float] = len
    count: int | None = None
    granularity: float = 1.0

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
        if length and not any(by_length):
            warn_ignored(["length"], "there is no min_length or max_length to measure against")
        if settings["n_segments"] and settings["granularity"] != 1:
            warn_ignored(["granularity"], "n_segments sets the count")
        least, most = by_length if length else in_chars
        return cls(least, most, length or len, settings["n_segments"], settings["granularity"])


@dataclass(frozen=True)
class Ruler:
    """Measures and cuts one text. `breaks` are the offsets where it may be cut, with both ends."""

    text: str
    limits: Limits
    breaks: Sequence[int]
    divisible: bool  # whether a piece between two breaks that is too large is an error

    def fits(self, start: int, end: int) -> bool:
        most, length = self.limits.most, self.limits.length
        return (
            most is None or (end - start if length is len else length(self.text[start:end])) <= most
        )

    def snapped(self, offsets: Sequence[int]) -> list[int]:
        """The offsets moved on to breaks, without the end of the text."""
        if not self.divisible:
            offsets = [self.breaks[bisect_left(self.breaks, offset)] for offset in offsets]
        return sorted(set(offsets) - {len(self.text)})

    def fitted(self, starts: Sequence[int]) -> list[int]:
        """The starts, and more inside each unit that is too large."""
        cuts = []
        for start, end in pairwise([*starts, len(self.text)]):
            cuts.append(start)
            if not self.fits(start, end):
                while (farthest := self._farthest(cuts[-1], end, self.breaks)) < end:
                    cuts.append(self._best_break(cuts[-1], farthest))
        return cuts

    def fewest(self, starts: Sequence[int], count: int) -> list[int]:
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

    def at_least(self, starts: Sequence[int], count: int) -> list[int]:
        """At least `count` places to start, by the coarsest kind of break that gives them."""
        for breaks in self._ever_finer(starts):
            if len(breaks) > count:
                step = max(len(breaks) // (4 * count), 1)
                return sorted({*starts, *breaks[:-1:step]})
        raise CapeError(
            f"n_segments is {count}, but the text can be cut into {len(breaks) - 1} pieces at "
            "most. Ask for fewer."
        )

    def _ever_finer(self, starts: Sequence[int]) -> Iterator[Sequence[int]]:
        yield [*starts, len(self.text)]
        words = [match.end() for match in re.finditer(_BREAKS[2], self.text)]
        yield [*self.snapped([*starts, *words]), len(self.text)]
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

    def _best_break(self, start: int, farthest: int) -> int:
        earliest = start + (farthest - start) // 3
        for pattern in (*_BREAKS, _whole_character()):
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
