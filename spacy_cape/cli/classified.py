"""What `classify` writes for each row, and what it says about them all."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._util.progress import counted, log
from ..api.classifier import (
    Classifier,
    Decision,
    decisions,
    has_intervals,
    shares_of,
    warn_of_blanks,
)
from ..classify.labels import label_key
from ..classify.results import Explanation, LabelledText
from ..classify.shares import Tally
from ..errors import warn
from ..readers.records import Record
from ..writers import write_dicts
from .labels import Form
from .output import show

_QUOTED_CHARS = 200
Result = tuple[Decision, Explanation | None]


@dataclass(frozen=True)
class Job:
    """The work on a shard of texts, which may be sent to a cluster."""

    classifier: Classifier
    other: str | None
    explain: bool

    def __call__(self, texts: list[str]) -> list[Result]:
        found = zip(texts, decisions(self.classifier, texts, self.other), strict=True)
        return [(d, self.classifier.explain(text) if self.explain else None) for text, d in found]


@dataclass
class Columns:
    """Gives each row's added cells, and keeps count for the summary."""

    job: Job
    form: Form
    probabilities: bool
    tally: Tally = Tally()
    strays: int = 0
    labelled: int = 0  # rows
    given_labels: Counter = field(default_factory=Counter)
    blanks: list[str] = field(default_factory=list)  # places
    edited: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        labels, other = self.job.classifier.labels, self.job.other
        self._spelt = {label_key(label): label for label in labels}
        self._labels = labels + [other] * (
            other is not None and label_key(other) not in self._spelt
        )

    @property
    def names(self) -> list[str]:
        names = [*self.form.columns(self._labels), "confidence"]
        if self.probabilities:
            names += [f"probability_{label}" for label in self.job.classifier.labels]
        return names + ["words_for", "words_against", "nearest"] * self.job.explain

    def predicted(self, record: Record, result: Result) -> list[Any]:
        decision, why = result
        if decision.blank:
            self.blanks.append(record.place)
            return [None] * len(self.names)
        if decision.stray:
            self.strays += 1
        else:
            self.tally = self.tally.plus(decision.probabilities)
        cells = [*self.form.cells(decision.label, self._labels), round(decision.confidence, 4)]
        self._notice_edit(record, cells)
        if self.probabilities:
            cells += decision.probabilities.round(4).tolist()
        if why:
            cells += [
                ", ".join(w for w, _ in words) for words in (why.words_for, why.words_against)
            ]
            cells += [_quoted(why.nearest[0]) if why.nearest else None]
        return cells

    def given(self, label: Any) -> list[Any]:
        """A row that has a label keeps it, in the classifier's spelling and beyond doubt."""
        several = isinstance(label, list)
        own = [self._spelt.get(label_key(one)) for one in (label if several else [label])]
        own = list(dict.fromkeys(one for one in own if one is not None))
        self.labelled += 1
        self.given_labels.update(own)
        cells = [*self.form.cells(own if several else own[0], self._labels), 1.0]
        if self.probabilities:
            cells += [float(label in own) for label in self.job.classifier.labels]
        return cells + [None] * 3 * self.job.explain

    def _notice_edit(self, record: Record, cells: list[Any]) -> None:
        """The same confidence as before means the same prediction, unless someone changed that."""
        before = record.fields or {}
        if (was := before.get("predicted")) not in (None, "") and self.form.kind == "one":
            key, same = (
                label_key(was),
                str(before.get("confidence")) == str(cells[1]),
            )
            if key != label_key(cells[0]) and (same or key not in map(label_key, self._labels)):
                self.edited.append(record.place)

    def summarise(self) -> None:
        classifier, count = self.job.classifier, self.tally.texts
        warn_of_blanks(len(self.blanks), "".join(self.blanks[:1]))
        if self.edited:
            warn(
                f"The column 'predicted' seems to have been edited in "
                f"{counted(len(self.edited), 'rows')}, first at {self.edited[0]}. It is not learnt "
                "from, so put corrections in the label column."
            )
        if self.strays:
            log.info("%s fit no class, and got %r.", counted(self.strays, "rows"), self.job.other)
        if count or self.labelled:
            checked, every = bool(count) and has_intervals(classifier), count + self.labelled
            how = ", with 90% intervals" if checked else ", which only labelled rows could check"
            rows = counted(every, "rows") + " that fit a class" * bool(self.strays)
            log.info("Shares of the %s%s:", rows, how * bool(count))
            none = dict.fromkeys(classifier.labels, (0, 0, 0))
            shares = {
                label: [(count * end + self.given_labels[label]) / every for end in share]
                for label, share in (shares_of(classifier, self.tally) if count else none).items()
            }
            for label, (estimate, low, high) in sorted(shares.items(), key=lambda s: -s[1][0]):
                interval = f"  ({low:5.1%} to {high:6.1%})" * checked
                show(f"{estimate:6.1%}{interval}  {label}")


def _quoted(example: LabelledText) -> str:
    if example.text is None:
        return f"row {example.record + 1}" if example.record >= 0 else "its description"
    return " ".join(example.text[:_QUOTED_CHARS].split())


def say_accuracy(classifier: Classifier) -> None:
    report, whole = classifier.report, " in all its labels" * classifier.multi_label
    if classifier.accuracy is None:
        log.info("There are too few labels to cross-validate. Label ten rows or more for that.")
        return
    if report.accuracy_interval is None:
        log.info(
            "Cross-validated accuracy on the labelled rows: %.1f%%.", 100 * classifier.accuracy
        )
    else:
        log.info(
            "An unlabelled row is right%s %.0f%% to %.0f%% of the time, as a 90%% interval. "
            "Cross-validated accuracy on the labelled rows, which may be harder or easier: %.1f%%.",
            *(whole, *(100 * end for end in report.accuracy_interval), 100 * classifier.accuracy),
        )


def write_report(path: Path, classifier: Classifier, places: Sequence[str]) -> None:
    """One table: a row for each class, and then one for each label that looks wrong."""

    def rounded(value: float | None) -> float | None:
        return None if value is None else round(value, 3)

    def spelt(label: Any) -> str:
        return "; ".join(map(str, label)) if isinstance(label, list) else str(label)

    report = classifier.report
    rows: list[dict[str, Any]] = [
        {"kind": "class", "label": spelt(label), "labelled": count}
        | {"precision": rounded(precision), "recall": rounded(recall)}
        for label, (count, precision, recall) in report.classes.items()
    ]
    rows += [
        {
            "kind": "looks wrong",
            "label": spelt(suspect.label),
            "suggested": spelt(suspect.predicted),
        }
        | {"probability": rounded(suspect.probability), "text": suspect.text}
        | {"place": places[suspect.record] if places else f"text {suspect.record}"}
        for suspect in report.suspects
    ]
    write_dicts(path, rows)
    log.info("Wrote %s, with %s that may be wrong.", path, counted(len(report.suspects), "labels"))
