"""What the adapters share: vectors that any store can take, and what is said about a hit."""

from typing import Any

from ..api.cape import Cape
from ..search.results import Hit


def embedded(cape: Cape, texts: list[str]) -> list[list[float]]:
    """At unit length. A text with no words gets all but zeros, since stores divide by lengths."""
    vectors = cape.encode(texts, normalize=True)
    vectors[~vectors.any(axis=1), -1] = 1e-9
    return vectors.tolist()


def hit_metadata(hit: Hit) -> dict[str, Any]:
    """Where it lies and how well it fits, and then the record's own, which has the last word."""
    names = ("id", "record", "start", "end", "score", "match", "page", "headings", "highlights")
    values = {name: getattr(hit, name) for name in names} | {"headings": list(hit.headings)}
    return {name: value for name, value in values.items() if value not in (None, [])} | {
        **hit.metadata
    }
