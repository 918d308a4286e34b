"""What the retrievers say about a hit."""

from typing import Any

from ..search.results import Hit


def hit_metadata(hit: Hit) -> dict[str, Any]:
    """Where it lies and how well it fits, and then the record's own, which has the last word."""
    names = ("id", "record", "start", "end", "score", "match", "page", "headings", "highlights")
    values = {name: getattr(hit, name) for name in names} | {"headings": list(hit.headings)}
    return {name: value for name, value in values.items() if value not in (None, [])} | {
        **hit.metadata
    }
