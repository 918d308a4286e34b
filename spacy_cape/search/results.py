"""What an index gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Id = str | int
Span = tuple[int, int]
_SNIPPET_CHARS, _LEAD_CHARS = 200, 40


class _OnDemand:
    """A field that may be given as a function, which is called when the field is first read."""

    def __init__(self, default: Any) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, hit: object, value: Any) -> None:
        vars(hit)[self._name] = value

    def __get__(self, hit: object, owner: type) -> Any:
        value = self._default if hit is None else vars(hit)[self._name]
        if callable(value):
            value = vars(hit)[self._name] = value()
        return value


@dataclass(frozen=True)
class Hit:
    """A passage that answers a query.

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
        seconds: In a transcript, when it starts. Otherwise None.
        respelt: The word of the corpus that each misspelt word of the query was read as.
        highlights: The start and end in `text` of each word that the query asked for.
        page: In a PDF, counted from 1. Of several pages, it is that of the `snippet`.

    Example:
        >>> Index.build(["Bake the bread.", "Jupiter has moons."]).search("a planet")[0].text
        'Jupiter has moons.'
    """

    record: int
    id: Id | None
    score: float
    start: int
    end: int
    text: str
    match: float = 0.0
    metadata: Mapping[str, Any] = field(default_factory=dict)
    headings: tuple[str, ...] = ()
    seconds: float | None = None
    respelt: Mapping[str, str] = field(default_factory=dict)
    # Finding these takes longer than the search does.
    highlights: _OnDemand = _OnDemand(())
    page: _OnDemand = _OnDemand(None)

    def __hash__(self) -> int:
        return hash((self.record, self.start, self.score))

    @property
    def snippet(self) -> str:
        """A line of the passage as plain text, where most highlights are, with `**` around each."""
        from ..text.markdown import mark_spans

        start, end = _snippet_span(self.text, snippet_focus(self.highlights, self.text))
        letters = list(self.text)
        for first, last in mark_spans(self.text):
            letters[first:last] = [""] * (last - first)
        for first, last in self.highlights:
            if start <= first and last <= end and (word := "".join(letters[first:last])):
                letters[first:last] = [f"**{word}**", *[""] * (last - first - 1)]
        line = " ".join("".join(letters[start:end]).split())
        return "… " * (start > 0) + line + " …" * bool(self.text[end:].strip())


def snippet_focus(highlights: list[Span], text: str) -> int:
    from .highlights import densest

    return densest(highlights, text, _SNIPPET_CHARS - _LEAD_CHARS)


def _snippet_span(text: str, focus: int) -> Span:
    """From a little before the focus, with each end moved to a space if one is near."""
    start = max(min(focus - _LEAD_CHARS, len(text) - _SNIPPET_CHARS), 0)
    end = start + _SNIPPET_CHARS
    if start > 0 and (space := text.find(" ", start, focus)) >= 0:
        start = space + 1
    if end < len(text):
        end = max(text.rfind(" ", focus, end), end - 30)
    return start, end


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
