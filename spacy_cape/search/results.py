"""What an index gives back."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

Id = str | int
_SNIPPET_CHARS = 200


class _Hit(NamedTuple):
    record: int
    id: Id | None
    score: float
    start: int
    end: int
    text: str


class Hit(_Hit):
    """A passage that answers a query. It is a tuple of its first six attributes.

    Attributes:
        record: The record's place among the indexed texts, counted from 0.
        id: Its id, or None if the index has none.
        score: For ordering one query's hits.
        start: The offset of the passage's first character in the record.
        end: The offset after its last.
        text: The record's [start:end].
        match: From 0 to 1, whether it is any good. It can be compared between queries.
        metadata: The record's.
        headings: The titles of the headings that it is under, the outermost first.
        respelt: The word of the corpus that each misspelt word of the query was read as.

    Example:
        >>> Index.build(["Bake the bread.", "Jupiter has moons."]).search("a planet", n=1)
        [Hit(record=1, id=None, score=..., start=0, end=18, text='Jupiter has moons.')]
    """

    match: float = 0.0
    metadata: Mapping[str, Any] = {}
    headings: tuple[str, ...] = ()
    respelt: Mapping[str, str] = {}
    _pages: Sequence[int] = ()  # the first one's number, and the offsets in `text` of any others
    _find: Callable[[str], list[tuple[int, int]]] | None = None

    @cached_property
    def highlights(self) -> list[tuple[int, int]]:
        """The start and end in `text` of each word that the query asked for."""
        return self._find(self.text) if self._find else []

    @property
    def page(self) -> int | None:
        """In a PDF, counted from 1. Of several pages, it is that of the `snippet`."""
        if len(self._pages) < 2:
            return self._pages[0] if self._pages else None
        return self._pages[0] + bisect_right(self._pages[1:], self._best_place)

    @property
    def snippet(self) -> str:
        """A line of the passage, where most of the highlights are, with `**` around each."""
        text, start = self.text, max(min(self._best_place - 40, len(self.text) - _SNIPPET_CHARS), 0)
        end, parts = start + _SNIPPET_CHARS, []
        at = start = text.find(" ", start, self._best_place) + 1 or start if start else 0
        end = max(text.rfind(" ", self._best_place, end), end - 30) if end < len(text) else end
        for first, last in self.highlights:
            if start <= first and last <= end:
                parts += [text[at:first], f"**{text[first:last]}**"]
                at = last
        line = " ".join("".join([*parts, text[at:end]]).split())
        return "… " * (start > 0) + line + " …" * bool(text[end:].strip())

    @cached_property
    def _best_place(self) -> int:
        from .highlights import densest

        return densest(self.highlights, self.text, _SNIPPET_CHARS - 40)

    def _replace(self, **values: Any) -> Self:
        changed = super()._replace(**values)
        vars(changed).update({} if "text" in values else vars(self))
        return changed


class Passage(NamedTuple):
    """A record, or a part of a long one, that has a vector of its own.

    Attributes:
        record: The record's place among the indexed texts, counted from 0.
        id: Its id, or None if the index has none.
        start: The offset of the passage's first character in the record.
        end: The offset after its last.
        text: The record's [start:end].

    Example:
        >>> next(Index.build(["Bake the bread."], ids=["loaf"]).passages())
        Passage(record=0, id='loaf', start=0, end=15, text='Bake the bread.')
    """

    record: int
    id: Id | None
    start: int
    end: int
    text: str
