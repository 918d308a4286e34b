"""What `themes` writes for each row."""

from array import array
from typing import NamedTuple

from ..api.themes import Themes, fit_of, placed
from ..readers.records import Record
from ..themes.model import NO_THEME, STRAY, leaves_of

ADDED = ("theme", "confidence", "subtheme", "tone")


class Placement(NamedTuple):
    leaf: int
    confidence: float
    tone: float


def placements(themes: Themes, apart: bool, texts: list[str]) -> list[Placement]:
    return list(map(Placement, *(column.tolist() for column in placed(themes, texts, apart)[1:])))


class ThemeCells:
    """Gives each row's added cells, and keeps its leaf and its tone for the summary."""

    def __init__(self, themes: Themes, other: str | None) -> None:
        self.themes, self.other, self.has_tone = themes, other, fit_of(themes).has_tone
        self.leaves, self.tones = array("i"), array("f")
        self.first_blank: str | None = None
        self.clearest: dict[int, tuple[float, str]] = {}  # of each leaf, for want of examples
        self._names = [
            (theme.name, leaf.name if theme.subthemes else None)
            for theme in themes
            for leaf in leaves_of(theme)
        ]
        # If `other` is a theme's name, strays count towards that.
        self._stray = next((n for n, own in enumerate(self._names) if own[0] == other), STRAY)

    def of(self, record: Record, own: Placement) -> tuple[str | float | None, ...]:
        self.leaves.append(self._stray if own.leaf == STRAY else own.leaf)
        self.tones.append(own.tone)
        if own.leaf == NO_THEME:
            self.first_blank = self.first_blank or record.place
            return (None,) * len(ADDED)
        if own.confidence > self.clearest.get(own.leaf, (0,))[0]:
            self.clearest[own.leaf] = own.confidence, record.text
        tone = round(own.tone, 2) + 0 if self.has_tone else None  # Adding 0 unsigns a zero.
        if own.leaf == STRAY:
            return self.other, None, None, tone
        theme, subtheme = self._names[own.leaf]
        return theme, round(own.confidence, 3), subtheme, tone
