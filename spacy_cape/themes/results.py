"""What a caller is told about a theme."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Theme:
    """One theme of a corpus.

    Attributes:
        name: Its first keywords that are not private, or `mixed`, or what you called it. No two
            themes share one.
        keywords: The words and phrases that set it apart, the most telling first.
        size: How many of the fitted texts have it.
        examples: Its most typical texts, the most typical first.
        mixed: Its texts have little in common.

    Example:
        >>> Themes.fit(["Knead the dough.", "Let the dough rise."], n_themes=1)[0].keywords[0]
        'dough'
    """

    name: str
    keywords: tuple[str, ...] = ()
    size: int = 0
    examples: tuple[str, ...] = ()
    mixed: bool = False
