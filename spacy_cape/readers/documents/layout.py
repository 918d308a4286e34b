"""From the lines on a PDF's pages to its paragraphs and headings."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from statistics import median
from typing import NamedTuple

from ..records import PagedText

_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]]*$")
_ITEM = re.compile(r"[•◦▪‣●\uf0b7\x7f*–-] |\d{1,2}[.)] ")
_PAGE_NUMBER = re.compile(r"(page )?[-– ]*(#|[ivx]{1,5})[-– ]*((of|/) ?#)?")
_LARGER, _WIDER_GAP = 1.12, 1.25
_LONGEST_HEADING = 150


class Line(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float  # from the foot of the page
    size: float
    bold: bool
    broken: bool  # It ends within a word.
    page: int = 0


def laid_out(pages: Sequence[Sequence[Line]]) -> PagedText:
    pages = [[line._replace(page=n) for line in page] for n, page in enumerate(pages)]
    lines = list(_without_margins(pages)) or list(chain(*pages))
    weights: Counter[tuple[float, bool]] = Counter()
    for line in lines:
        weights[line.size, line.bold] += len(line.text)
    size, bold = weights.most_common(1)[0][0]
    paragraphs = _paragraphs(lines, size)
    words = set(re.findall(r"\w+(?:-\w+)*", " ".join(line.text for line in lines).lower()))
    texts = [_joined(paragraph, words) for paragraph in paragraphs]
    stand_out = [
        (first.size >= _LARGER * size or (first.bold > bold and first.size >= size))
        and len(text) <= _LONGEST_HEADING
        and not text.endswith((".", ","))
        for (first, *_), text in zip(paragraphs, texts, strict=True)
    ]
    sizes = [paragraph[0].size for paragraph in paragraphs]
    levels = sorted(
        {s for s, heading in zip(sizes, stand_out, strict=True) if heading}, reverse=True
    )
    whole = PagedText(
        "\n\n".join(
            f"{'#' * min(levels.index(s) + 1, 6)} {text}" if heading else text
            for text, s, heading in zip(texts, sizes, stand_out, strict=True)
        )
    )
    starts, end = [0], 0
    for line in lines:
        start = whole.find(line.text, end)
        # A heading's marks belong to its page.
        starts += [end + 2 if "#" in whole[end:start] else start] * (line.page + 1 - len(starts))
        end = start + len(line.text)
    whole.pages = tuple(starts)
    return whole


def _without_margins(pages: Sequence[Sequence[Line]]) -> Iterator[Line]:
    """Page numbers go, and so do lines that head or foot many pages alike."""

    def form(line: Line) -> tuple[str, int]:
        return re.sub(r"\d+", "#", line.text.lower()), round(line.bottom / 10)

    by_height = (sorted(page, key=lambda line: line.bottom) for page in pages)
    margins = [{*page[:1], *page[-1:]} for page in by_height]
    repeats = Counter(form(line) for margin in margins for line in margin)
    usual = median(line.size for line in chain(*pages))
    for page, margin in zip(pages, margins, strict=True):
        for line in page:
            running = repeats[form(line)] >= max(2, min(len(pages) / 2, 5)) and len(page) > 2
            running = running and line.size < _LARGER * usual
            if line not in margin or not (running or _PAGE_NUMBER.fullmatch(form(line)[0])):
                yield line


def _paragraphs(lines: list[Line], size: float) -> list[list[Line]]:
    steps = [a.bottom - b.bottom for a, b in pairwise(lines) if a.size == b.size == size]
    within = sorted(step / size for step in steps if step > size / 2)
    leading = within[len(within) // 4] if within else 1.2
    widths = sorted(line.right - line.left for line in lines if line.size == size)
    paragraphs = [[lines[0]]]
    for above, line in pairwise(lines):
        if _starts_paragraph(above, line, leading, widths[len(widths) * 4 // 5]):
            paragraphs.append([])
        paragraphs[-1].append(line)
    return paragraphs


def _starts_paragraph(above: Line, line: Line, leading: float, width: float) -> bool:
    """`leading` is the usual step between lines over their size, and `width` a full line's."""
    step, ended = (above.bottom - line.bottom) / line.size, _SENTENCE_END.search(above.text)
    if above.broken or abs(step) < 0.5:
        return False
    resized = max(line.size, above.size) >= _LARGER * min(line.size, above.size)
    if resized or _ITEM.match(line.text):
        return True
    # The next word would have fitted on the line above.
    room = width - (above.right - above.left)
    short = room > 0.6 * line.size * (len(line.text.partition(" ")[0]) + 3)
    if line.bold != above.bold and (short or ended):
        return True
    if step < 0:  # at the top of a new column or page
        return bool(ended)
    indented = line.left > above.left + line.size / 2
    spaced = step > _WIDER_GAP * leading or (leading > 1.6 and short)
    return bool(spaced or (ended and (short or indented)))


def _joined(lines: list[Line], words: set[str]) -> str:
    """A word that was broken keeps its hyphen if the document has it so elsewhere."""
    parts = [lines[0].text]
    for above, line in pairwise(lines):
        if above.broken:
            whole = f"{above.text.rpartition(' ')[2]}-{line.text.partition(' ')[0]}"
            parts.append(
                "-" * (whole.lower().strip(".,;:()") in words or not line.text[0].islower())
            )
        elif not (
            above.text[-1] >= "\u2e80" and line.text[0] >= "\u2e80"
        ):  # Chinese has no spaces.
            parts.append(" ")
        parts.append(line.text)
    return "".join(parts)
