"""What a classifier says besides its labels."""

from typing import Any, NamedTuple


class Share(NamedTuple):
    """A class's share of some texts, from 0 to 1.

    Args:
        estimate: The likeliest share.
        low: The lower end of a 90% interval.
        high: Its upper end.

    Example:
        >>> shares = Classifier.from_names(["sport", "cooking"]).shares(["Bake the bread."])
        >>> shares["cooking"].low < shares["cooking"].estimate <= shares["cooking"].high
        True
    """

    estimate: float
    low: float
    high: float


class LabelledText(NamedTuple):
    record: int  # its place among the texts that were given to `fit`, or -1 for a description
    text: str | None  # None once it was saved without `keep_texts`
    label: Any  # a list, if a text may have several


class Explanation(NamedTuple):
    label: Any
    probability: float
    words_for: list[tuple[str, float]]  # each with what the label's log odds lose without it
    words_against: list[tuple[str, float]]
    nearest: list[LabelledText]


class ClassScores(NamedTuple):
    labelled: int
    precision: float | None  # None where no held-out text can say
    recall: float | None


class Suspect(NamedTuple):
    """A label that a fit which did not see it disagrees with."""

    record: int
    text: str | None
    label: Any
    predicted: Any
    probability: float  # that the given label is right


class Report(NamedTuple):
    classes: dict[Any, ClassScores]
    suspects: list[Suspect]  # the most doubtful first
    checked: int  # labelled texts that were held out
    unlabelled_accuracy: float | None  # what the confidences lead one to expect
    accuracy_interval: tuple[float, float] | None = None  # of that, which holds 90% of the time
