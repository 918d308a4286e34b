"""From the lines on a PDF's pages to its paragraphs and headings."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

from ..records import MarkedText, Marks
from .pages import LARGER, Line, footnotes, without_margins

_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]]*$")
_ITEM = re.compile(r"[•◦▪‣●\uf0b7\x7f*–-] |\d{1,2}[.)] ")
_WIDER_GAP = 1.25
_LONGEST_HEADING = 150


def laid_out(pages: Sequence[Sequence[Line]]) -> MarkedText:
    """A footnote follows the paragraph that it interrupts. What stands aside comes last, once."""
    aside = dict.fromkeys(line.text for line in chain(*pages) if line.aside)
    # On a page that has nothing else, a stamp seems to stand upright.
    pages = [page if any(line.text not in aside for line in page) else [] for page in pages]
    pages = [
        [line._replace(page=n) for line in page if not line.aside] for n, page in enumerate(pages)
    ]
    pages = body if any(body := list(without_margins(pages))) else pages
    weights: Counter[tuple[float, bool]] = Counter()
    for line in chain(*pages):
        weights[line.size, line.bold] += len(line.text)
    if not weights:
        return MarkedText("\n\n".join(aside))
    size, bold = weights.most_common(1)[0][0]
    notes = [footnotes(page, size) for page in pages]
    lines = [
        line for page, own in zip(pages, notes, strict=True) for line in page if line not in own
    ]
    paragraphs, done = list[list[Line]](), 0
    for paragraph, following in pairwise(
        [*_paragraphs(lines, size), [lines[-1]._replace(page=len(pages))]]
    ):
        paragraphs += [paragraph, *filter(None, notes[done : following[0].page])]
        done = following[0].page
    words = Counter(re.findall(r"\w+(?:-\w+)*", " ".join(line.text for line in lines).lower()))
    texts = [_joined(paragraph, words) for paragraph in paragraphs]
    stand_out = [
        (first.size >= LARGER * size or (first.bold > bold and first.size >= size))
        and len(text) <= _LONGEST_HEADING
        and not text.endswith((".", ","))
        for (first, *_), text in zip(paragraphs, texts, strict=True)
    ]
    sizes = [paragraph[0].size for paragraph in paragraphs]
    levels = sorted(
        {s for s, heading in zip(sizes, stand_out, strict=True) if heading}, reverse=True
    )
    marked = (
        f"{'#' * min(levels.index(s) + 1, 6)} {text}" if heading else text
        for text, s, heading in zip(texts, sizes, stand_out, strict=True)
    )
    whole = MarkedText("\n\n".join([*marked, *aside]))
    starts, end = [0], 0
    for line in lines:
        start = whole.find(line.text, end)
        # A heading's marks belong to its page.
        starts += [end + 2 if "#" in whole[end:start] else start] * (line.page + 1 - len(starts))
        end = start + len(line.text)
    whole.marks = Marks(pages=starts)
    return whole


def _paragraphs(lines: list[Line], size: float) -> list[list[Line]]:
    steps = [a.bottom - b.bottom for a, b in pairwise(lines) if a.size == b.size == size]
    within = sorted(step / size for step in steps if step > size / 2)
    leading = within[len(within) // 4] if within else 1.2
    widths = sorted(line.right - line.left for line in lines if line.size == size)
    paragraphs = [[lines[0]]]
    for above, line in pairwise(lines):
        if _starts_paragraph(above, line, leading, widths[len(widths) * 4 // 5] if widths else 0):
            paragraphs.append([])
        paragraphs[-1].append(line)
    return paragraphs


def _starts_paragraph(above: Line, line: Line, leading: float, width: float) -> bool:
    """`leading` is the usual step between lines over their size, and `width` a full line's."""
    step, ended = (above.bottom - line.bottom) / line.size, _SENTENCE_END.search(above.text)
    if above.broken or abs(step) < 0.5:
        return False
    resized = max(line.size, above.size) >= LARGER * min(line.size, above.size)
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


def _joined(lines: list[Line], words: Counter[str]) -> str:
    """A broken word keeps its hyphen if the document has it so elsewhere, or only in parts."""
    parts = [lines[0].text]
    for above, line in pairwise(lines):
        if above.broken:
            head = above.text.rpartition(" ")[2].lower().lstrip("(")
            tail = line.text.partition(" ")[0].lower().rstrip(".,;:)")
            apart = head + tail not in words and min(words[head], words[tail]) > 1
            parts.append("-" * (f"{head}-{tail}" in words or apart or not line.text[0].islower()))
        elif not (
            above.text[-1] >= "\u2e80" and line.text[0] >= "\u2e80"
        ):  # Chinese has no spaces.
            parts.append(" ")
        parts.append(line.text)
    return "".join(parts)
