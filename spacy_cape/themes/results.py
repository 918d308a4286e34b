"""What a caller is told about a theme."""

from collections.abc import Iterable
from typing import NamedTuple


class _Theme(NamedTuple):
    name: str
    keywords: tuple[str, ...]
    size: int
    examples: tuple[str, ...]


class Theme(_Theme):
    """One theme of a corpus. Its attribute `mixed` says that its texts have little in common.

    Args:
        name: Its first keywords, or `mixed`, or what you called it. No two themes share one.
        keywords: The words and phrases that set it apart, the most telling first.
        size: How many of the fitted texts have it.
        examples: Its most typical texts, the most typical first.

    Example:
        >>> Themes.fit(["Knead the dough.", "Let the dough rise."], n_themes=1)[0].keywords[0]
        'dough'
    """

    mixed = False  # No field, since a theme unpacks to four values.


def theme(
    name: str, keywords: Iterable[str], size: int, examples: Iterable[str], mixed: bool = False
) -> Theme:
    made = Theme(name, tuple(keywords), int(size), tuple(examples))
    made.mixed = mixed
    return made
