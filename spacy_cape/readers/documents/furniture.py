"""Which parts of a web page a reader does not see, or does not come for."""

import re
from typing import Any

_UNSEEN = {"script", "style", "template", "noscript", "svg", "select", "title", "annotation"}
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_ROLES = {"navigation", "dialog", "alertdialog", "banner", "contentinfo", "search", "menu"}
_CONTENT = {"main", "article", "section", "aside", "blockquote", "figure", "td"}
_LINKS = re.compile(
    r"nav(?:bar|box|igation)?\b|menu\b|dropdown|breadcrumb|sidebar|portlet|catlinks|\btoc\b"
    r"|headerlink|editsection|(?:jump|skip)-link|footer\b|noprint"
)
_NOTICE = re.compile(r"cookie[-_ ]?(?:bar|banner|notice|consent|law|popup|policy)|consent|gdpr")
_LONGEST_NOTICE = 1500


def main_part(page: Any) -> Any:
    marked = [node for node in page.css("main, [role=main]") if not is_hidden(node)]
    return max(marked, key=lambda node: len(node.text()), default=page.body or page.root)


def is_hidden(node: Any) -> bool:
    if node.tag in _UNSEEN:
        return True
    marks = node.attributes
    hidden = marks.get("hidden", "until-found") != "until-found" or _HIDING.search(
        marks.get("style") or ""
    )
    # An equation is often hidden behind a picture of itself.
    return bool(hidden) and not (node.css_first("math") and node.tag == "span")


def is_furniture(node: Any) -> bool:
    """A class's name is only a hint, so what it holds must agree."""
    marks = node.attributes
    if node.tag in ("nav", "dialog") or marks.get("role") in _ROLES:
        return True
    if node.tag in ("header", "footer") and not _is_within_content(node):
        return not node.css_first("h1") or _is_mostly_links(node)
    names = f"{marks.get('class') or ''} {marks.get('id') or ''}".lower()
    if _NOTICE.search(names):
        return bool(node.css_first("button, a, input")) and len(node.text()) < _LONGEST_NOTICE
    return bool(_LINKS.search(names)) and _is_mostly_links(node) and not _is_a_heading(node)


def _is_a_heading(node: Any) -> bool:
    """A heading may be one link, back to the table of contents."""
    parent = node.parent
    return bool(re.fullmatch(r"h\d", parent.tag)) and parent.text().strip().startswith(node.text())


def _is_within_content(node: Any) -> bool:
    while (node := node.parent) is not None and node.tag not in _CONTENT:
        pass
    return node is not None


def _is_mostly_links(node: Any) -> bool:
    linked = sum(len(link.text(strip=True)) for link in node.css("a, label, button"))
    return 2 * linked >= len(node.text(strip=True))
