"""The constants of finding themes."""

from typing import NamedTuple


class ThemeTuning(NamedTuple):
    """docs/methods.md explains them. `scripts/tune.py themes` searches on from them."""

    neighbours: int = 15
    steps: int = 4  # of smoothing over the neighbours
    axes: int = 64  # that are smoothed and clustered
    own_share: float = 0.05  # of a smoothed point, so that those with the same neighbours differ
    nearly: float = 0.015  # Modularity has a broad top, and fewer themes are easier to read.
    shrinkage: float = 1.0  # added to the variance within themes, in units of a dimension's mean
    doubt: float = 0.01  # spread over all themes, so that no confidence is certainty
    own_theme: float = 0.05  # the share of all texts at which copies of one may have their own
    named_share: float = 0.15  # A theme is mixed if fewer of its texts have a word of its name,
    loose: float = 0.5  # or fewer than twice that and its cohesion is this part of the usual.
    unlike: float = 0.65  # A stray's likeness to the corpus is below this part of the usual.
    least_praise: float = 0.1  # the tone above which a text praises
    neighbours_tone: float = 1.0  # the weight of their mean, beside a text's own
    tone_slope: float = 0.3  # what a theme's score gains from a tone that is wholly on its side
    bare_text: float = 0.2  # A text is a bare verdict if no more of it is anything else,
    bare_theme: float = 0.4  # and a cluster is if fewer of its texts have its main words.
    encoder_share: float = 0.64  # of the texts' variance, for a second encoder


TUNING = ThemeTuning()
