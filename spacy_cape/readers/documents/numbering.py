"""The numbers that Word shows before paragraphs and headings, which no text in the file holds."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_ROMAN = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def value(element: Element | None, path: str, default: str = "") -> str:
    found = None if element is None else element.find(path, {"": W[1:-1]})
    return default if found is None else found.get(f"{W}val", "on")


class Numbering:
    """It counts, so it must be asked about a document's paragraphs in their order."""

    def __init__(self, numbering: Element, styles: Element) -> None:
        self._styles = {style.get(f"{W}styleId"): style for style in styles}
        self._lists = {num.get(f"{W}numId"): num for num in numbering.iter(f"{W}num")}
        self._kinds = {k.get(f"{W}abstractNumId"): k for k in numbering.iter(f"{W}abstractNum")}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)  # of each kind, by level
        self._begun: set[tuple[str, int]] = set()

    def label(self, paragraph: Element) -> str | None:
        """None for a bullet, or no list."""
        own = self._lists.get(name := self._inherited(paragraph, "numId"))
        kind, depth = value(own, "abstractNumId"), int(self._inherited(paragraph, "ilvl") or 0)
        if own is None or kind not in self._kinds:
            return None
        at = [f"[@{W}ilvl='{n}']" for n in range(min(depth, 8) + 1)]
        levels = [
            [*own.findall(f"*/{W}lvl{n}"), self._kinds[kind].find(f"{W}lvl{n}")][0] for n in at
        ]
        counts = self._counts[kind] = {n: c for n, c in self._counts[kind].items() if n <= depth}
        starts = [int(value(level, "start", "1")) for level in levels]
        restart = (name, depth) not in self._begun and value(
            own, f"lvlOverride{at[-1]}/startOverride"
        )
        self._begun.add((name, depth))
        counts[depth] = int(restart or counts.get(depth, starts[-1] - 1) + 1)
        if value(levels[-1], "numFmt", "bullet") == "bullet":
            return None
        spelt = {
            f"%{n + 1}": _spelt(counts.setdefault(n, start), value(level, "numFmt"))
            for n, (level, start) in enumerate(zip(levels, starts, strict=True))
        }
        return re.sub(r"%\d", lambda mark: spelt.get(mark[0], ""), value(levels[-1], "lvlText"))

    def _inherited(self, paragraph: Element, name: str) -> str:
        found, style = value(paragraph, f"pPr/numPr/{name}"), value(paragraph, "pPr/pStyle")
        for _ in range(20 if style else 0):  # Styles may be based on each other in a circle.
            found = found or value(self._styles.get(style), f"pPr/numPr/{name}")
            style = value(self._styles.get(style), "basedOn")
        return found


def _spelt(number: int, form: str) -> str:
    text = f"{number:02}" if form == "decimalZero" else str(number)
    if form.endswith("Letter") and 0 < number < 1000:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif form.endswith("Roman") and number < 100:
        text = _ROMAN[number // 10].translate(str.maketrans("ivx", "xlc")) + _ROMAN[number % 10]
    return text.upper() if form.startswith("upper") else text
