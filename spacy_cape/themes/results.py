"""What a caller is told about a theme."""

from typing import NamedTuple


class Theme(NamedTuple):
    """One theme of a corpus.

    Args:
        name: Its first keywords. No other theme has the same name.
        keywords: The words and phrases that set it apart, the most telling first.
        size: How many of the fitted texts have it.
        examples: Its most typical texts, the most typical first.

    Example:
        >>> Themes.fit(["Knead the dough.", "Let the dough rise."], n_themes=1)[0].keywords[0]
        'dough'
    """

    name: str
    keywords: tuple[str, ...]
    size: int
    examples: tuple[str, ...]
