"""Which parts of a web page a reader sees, or can open."""

import re
from typing import Any

# A reading above a character, `rt`, would break its word up.
_UNSEEN = {
    "script",
    "style",
    "template",
    "noscript",
    "svg",
    "select",
    "title",
    "annotation",
    "rt",
    "rp",
}
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_NOT_FOR_SCREENS = re.compile(r"(?s)/\*.*?\*/|@media print\s*\{(?:[^{}]*\{[^{}]*\})*")
_SELECTOR = re.compile(r"(?>(?:[ >]*(?:[.#]?[A-Za-z_][\w-]*+|\[[a-z-]+\]))+)")
_FOLDED = re.compile(r"accordion|collaps|answer|faq|tabpanel|tab-?pane|until-found", re.IGNORECASE)


def is_hidden(node: Any) -> bool:
    marks = node.attributes
    hidden = "hidden" in marks or _HIDING.search(marks.get("style") or "")
    return node.tag in _UNSEEN or (bool(hidden) and not _can_be_opened(node))


def settle_visibility(page: Any) -> None:
    """Mark what the page's own style sheets hide on every screen, and what its buttons open."""
    sheets = (n.text() for n in page.css("style:not(noscript *, [media=print])"))
    hidden, depth = dict[int, Any](), 0
    for block in _NOT_FOR_SCREENS.sub("", "".join(sheets)).split("}"):
        *outer, body = block.split("{")
        depth = max(depth + len(outer), 1)  # It is over 1 inside @media.
        hides = _HIDING.search(body)
        if outer and (depth == 1 if hides else hidden and "display" in body):
            selectors = map(str.strip, outer[-1].rpartition(";")[2].split(","))
            for node in (
                n
                for own in filter(_SELECTOR.fullmatch, selectors)
                for n in page.css(own.lstrip(">"))
            ):
                hidden[node.mem_id] = node if hides else None
        depth -= 1
    for node in filter(None, hidden.values()):
        if "display" not in (node.attributes.get("style") or "") and not node.css_first("h1, main"):
            node.attrs["hidden"] = ""
    opened = " ".join(n.attributes["aria-controls"] or "" for n in page.css("[aria-controls]"))
    for node in (n for names in [set(opened.split())] for n in page.css("[id]") if n.id in names):
        node.attrs["hidden"] = "until-found"


def _can_be_opened(node: Any) -> bool:
    """As the answer under a question can. An equation is often hidden behind its picture."""
    names = " ".join(node.attributes.get(name) or "" for name in ("class", "id", "role", "hidden"))
    before = node.prev
    while before is not None and (before.tag or "-").startswith(("-", "_")):
        before = before.prev
    asks = before is not None and (
        before.text().strip().endswith(("?", "？")) or before.css_first("[aria-expanded]")
    )
    return bool(asks or _FOLDED.search(names) or (node.tag == "span" and node.css_first("math")))
