"""What a caller is told about a trend."""

import datetime
from dataclasses import dataclass
from typing import NamedTuple


class Step(NamedTuple):
    """One change of a subject's share."""

    date: datetime.date
    before: float
    after: float


@dataclass(frozen=True)
class Trend:
    """A subject whose share of the texts changed.

    Attributes:
        name: Its first keywords. No other trend has the same name.
        keywords: The words and phrases that set it apart, the most telling first.
        date: The first day of the new level.
        before: Its share of all texts until then.
        after: Its share from then on, until it changes again.
        probability: That its share did change.
        records: The places of its texts in the input.
        kind: appears, rises, falls or spikes.
        changes: Every change of its share, each with a `date`, `before` and `after`.
        examples: Its most typical texts.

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

    @property
    def story(self) -> str:
        """The change in a line."""
        sure = "over 0.99" if self.probability > 0.99 else f"{self.probability:.2f}"
        return (
            f"{self.kind} on {self.date}, from {self.before:.1%} to {self.after:.1%} of texts; "
            f"probability {sure}"
        )
