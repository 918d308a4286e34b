"""What a caller is told about a trend."""

import datetime
from dataclasses import dataclass
from typing import NamedTuple


class Step(NamedTuple):
    """One change of a subject's share, rating or tone."""

    date: datetime.date
    before: float
    after: float


@dataclass(frozen=True)
class Trend:
    """A subject whose share of the texts changed, or whose mean rating or tone did.

    Attributes:
        name: Its first keywords, or `all texts`. No other trend has the same name.
        keywords: The words and phrases that set it apart, the most telling first.
        date: The first day of the new level.
        before: Its share of all texts until then, or its mean.
        after: The same from then on, until it changes again.
        probability: That it did change.
        records: The places of its texts in the input.
        kind: appears, rises, falls or spikes.
        changes: Every change, each with a `date`, `before` and `after`.
        examples: Its most typical texts. `all texts` has none.
        measure: What changed: share, rating or tone.

    Example:
        >>> (trend,) = find_trends(Path("assets/sample/inbox.csv"), "date")
        >>> trend.kind, trend.before < trend.after
        ('appears', True)
    """

    name: str
    keywords: tuple[str, ...]
    date: datetime.date
    before: float
    after: float
    probability: float
    records: tuple[int, ...]
    kind: str
    changes: tuple[Step, ...]
    examples: tuple[str, ...]
    measure: str = "share"

    @property
    def story(self) -> str:
        """The change in a line."""
        sure = "over 0.99" if self.probability > 0.99 else f"{self.probability:.2f}"
        if self.measure == "share":
            what, levels = "", f"from {self.before:.1%} to {self.after:.1%} of texts"
        else:
            what, levels = f"{self.measure} ", f"from {self.before:.2f} to {self.after:.2f}"
        return f"{what}{self.kind} on {self.date}, {levels}; probability {sure}"
