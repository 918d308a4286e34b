"""Which parts of a web page a reader does not come for."""

import re
from typing import Any

from .visibility import is_hidden

_ROLES = {"navigation", "dialog", "alertdialog", "banner", "contentinfo", "search", "menu"}
_CONTENT = {"main", "article", "section", "aside", "blockquote", "figure", "td"}
_LINKS = re.compile(
    r"nav(?:bar|box|igation)?\b|menu\b|dropdown|breadcrumb|sidebar|portlet|catlinks|\btoc\b"
    r"|headerlink|editsection|(?:jump|skip)-link|footer\b|noprint|share|sharing|social"
)
_NOTICE = re.compile(r"cookie[-_ ]?(?:bar|banner|notice|consent|law|popup|policy)|consent|gdpr")
_OTHER_STORIES = re.compile(
    r"related|recommend|promo|popular|trending|more-(?:from|on|like|stories)|outbrain|taboola|advert"
)
_LONGEST_NOTICE, _LONGEST_TEASER = 1500, 500


def main_parts(page: Any) -> list[Any]:
    """The main element, after the headline and its summary if those stand before it."""
    marked = [node for node in page.css("main, [role=main]") if not is_hidden(node)]
    main = max(marked, key=lambda node: len(node.text()), default=page.body or page.root)
    headlines = [] if main.css_first("h1") else page.css("h1:not(nav *, aside *, footer *)")
    for headline in headlines:
        if not (is_hidden(headline) or _is_mostly_links(headline)):
            around = headline.parent
            return [headline if around.css_first("main, [role=main]") else around, main]
    return [main]


def is_furniture(node: Any) -> bool:
    """A class's name is only a hint, so what it holds must agree."""
    marks = node.attributes
    if node.tag in ("nav", "dialog") or marks.get("role") in _ROLES:
        return True
    if node.tag in ("header", "footer") and not _is_within_content(node):
        return not node.css_first("h1") or _is_mostly_links(node)
    names = f"{marks.get('class') or ''} {marks.get('id') or ''}".lower()
    if _NOTICE.search(names):
        asks = "button, a, input" if "cookie" in names + node.text().lower() else "button"
        return bool(node.css_first(asks)) and len(node.text()) < _LONGEST_NOTICE
    if _OTHER_STORIES.search(names) or node.tag == "aside" or marks.get("role") == "complementary":
        lengths = [len(link.text(strip=True)) for link in node.css("a")]
        titles = sum(length > 15 for length in lengths)
        teases = (
            "related" in names
            and len(node.text(strip=True)) < _LONGEST_TEASER * titles > _LONGEST_TEASER
        )
        if lengths and not node.css_first("h1") and (teases or _is_mostly_links(node)):
            return True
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
    unread = sum(len(own.text(strip=True)) for own in node.css("script, style"))
    return 2 * linked >= len(node.text(strip=True)) - unread
