"""The path of headings above each segment."""

from collections.abc import Iterable, Iterator

from .blocks import Block
from .markdown import without_marks


def heading_paths(
    text: str, headings: Iterable[Block], spans: Iterable[tuple[int, int]]
) -> Iterator[tuple[str, ...]]:
    """For each span in order, the titles in force once the headings that open it are read."""
    coming = (heading for heading in headings if heading.level)
    heading = next(coming, None)
    levels: list[int] = []
    path: tuple[str, ...] = ()
    for start, end in spans:
        while heading and heading.start < end and not text[start : heading.start].strip():
            levels = [*(level for level in levels if level < heading.level), heading.level]
            path = (*path[: len(levels) - 1], without_marks(heading.title))
            start, heading = max(start, heading.end), next(coming, None)
        yield path
