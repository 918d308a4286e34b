"""What a caller is told about a theme."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Theme:
    """One theme of a corpus.

    Attributes:
        name: A phrase that its texts use, or `mixed`, or what you called it. No two themes share
            one.
        keywords: The words and phrases that set it apart, the most telling first.
        size: How many of the fitted texts have it.
        examples: Its most typical texts, the most typical first.
        mixed: Its texts have little in common.
        general: Its texts praise or complain, and have no subject.
        new: `extend` found it. Its figures are those of the texts that it was found in.
        tone: Its texts' mean tone, from -1 to 1. None if the model has no tone.
        rating: Its texts' mean rating. None if they have none.
        rated: How many of its texts have a rating.
        impact: How far the mean of all ratings would rise without it. None without ratings.
        subthemes: Its parts, largest first, which are themes too. A small theme has none.

    Example:
        >>> Themes.fit(["Knead the dough.", "Let the dough rise."], n_themes=1)[0].keywords[0]
        'dough'
    """

    name: str
    keywords: tuple[str, ...] = ()
    size: int = 0
    examples: tuple[str, ...] = ()
    mixed: bool = False
    general: bool = False
    new: bool = False
    tone: float | None = None
    rating: float | None = None
    rated: int = 0
    impact: float | None = None
    subthemes: tuple["Theme", ...] = ()


@dataclass(frozen=True)
class ThemeChange:
    """How a theme differs from a baseline, such as last month.

    Attributes:
        name: The theme's.
        share_before: Its share of the baseline's texts.
        share: Its share now.
        share_probability: That its share did change, allowing for the number of themes.
        rating_before: Its mean rating in the baseline, or None.
        rating: Its mean rating now, or None.
        rating_probability: That its rating did change.
        subthemes: The same for each of its sub-themes.

    Example:
        >>> texts = ["Bake the bread.", "Jupiter has moons."]
        >>> themes = Themes.fit(texts, n_themes=2)
        >>> change = themes.compare(texts[:1] * 50, texts * 25)[themes.assignments[0]]
        >>> change.share_before, change.share, change.probability > 0.99
        (0.5, 1.0, True)
    """

    name: str
    share_before: float
    share: float
    share_probability: float
    rating_before: float | None
    rating: float | None
    rating_probability: float
    subthemes: tuple["ThemeChange", ...] = ()

    @property
    def probability(self) -> float:
        """That its share or its rating changed. Above 0.5, the change is reported."""
        return 1 - (1 - self.share_probability) * (1 - self.rating_probability)

    @property
    def story(self) -> str:
        """The change in a line."""
        parts = []
        if self.share_probability > 0.5 or self.rating_probability <= 0.5:
            parts.append(f"from {self.share_before:.1%} to {self.share:.1%} of texts")
        if self.rating_probability > 0.5:
            parts.append(f"rating from {self.rating_before:.2f} to {self.rating:.2f}")
        sure = "over 0.99" if self.probability > 0.99 else f"{self.probability:.2f}"
        return f"{', and '.join(parts)}; probability {sure}"
