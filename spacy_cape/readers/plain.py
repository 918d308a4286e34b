"""Plain text and Markdown: a record is a file, a paragraph or a line."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from .._util.progress import log
from ..text.sentences import WRAP_WIDTH
from .records import MAX_RECORD_CHARS, Reading, Record, too_long


def read_plain(lines: Iterable[str], name: str, unit: str) -> Iterator[Record]:
    if unit == "line":
        yield from _each_line(lines, name)
        return
    held: list[str] = []
    size, first = 0, 1
    for number, line in enumerate(lines, 1):
        if unit == "paragraph" and line.isspace():
            if held:
                yield _paragraph(held, f"{name}, line {first}")
            held, size, first = [], 0, number + 1
            continue
        held.append(line)
        size += len(line)
        if size > MAX_RECORD_CHARS:
            raise too_long(f"{name}, line {first}")
    if unit == "file":
        yield Record("".join(held), name)
    elif held:
        yield _paragraph(held, f"{name}, line {first}")


def _each_line(lines: Iterable[str], name: str) -> Iterator[Record]:
    """A blank line is a record too, unless only blank lines follow it."""
    last = 0
    for number, line in enumerate(lines, 1):
        if line.strip():
            for blank in range(last + 1, number):
                yield Record("", f"{name}, line {blank}", ending="\n")
            yield Record(line.removesuffix("\n"), f"{name}, line {number}", ending="\n")
            last = number


def _paragraph(lines: list[str], place: str) -> Record:
    return Record("".join(lines).removesuffix("\n"), place, ending="\n\n")


def unit_for(reading: Reading, head: list[str], name: str, whole: bool) -> str:
    if reading["unit"] != "auto":
        return reading["unit"]
    if whole:
        return "file"
    unit = _guess_unit(head)
    log.info("%s: one record a %s. Use --unit to change that.", name, unit)
    return unit


def _guess_unit(head: list[str]) -> str:
    """Paragraphs if the lines are double-spaced or hard-wrapped, and otherwise lines."""
    lines = [line.rstrip() for line in "".join(head).strip().split("\n")]
    breaks = [(line, after) for line, after in pairwise(lines) if line and after]
    if all(lines):
        return "line"
    if len(breaks) <= lines.count("") / 4:
        return "paragraph"
    widths = sorted(len(line) for line, _ in breaks)
    width = widths[len(widths) * 9 // 10]
    wrapped = sum(
        len(line) + len(after.split()[0]) >= 0.8 * width and not line.endswith((".", "!", "?"))
        for line, after in breaks
    )
    return "paragraph" if 20 <= width <= WRAP_WIDTH and wrapped > len(breaks) / 2 else "line"
