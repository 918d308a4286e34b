"""Whether `Classifier`'s intervals hold while the most doubtful rows are labelled in rounds."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...api.cape import Cape
from ...api.classifier import Classifier, decisions
from ...errors import CapeWarning
from ..context import Context
from ..data.coded import phones
from ..data.labelled import labelled
from ..results import Sheet

_TEXTS, _ROUNDS, _DRAWS, _QUICK_DRAWS = 2000, 3, 10, 2
_ROWS_A_ROUND = {"airline-complaints": 50, "phones": 100}
_COLUMNS = (
    "shares: % that hold",
    "error",
    "width",
    "accuracy: % that hold",
    "from",
    "to",
    "true",
)


def rounds(context: Context) -> Iterator[Sheet]:
    draws, rows = range(_DRAWS if context.full else _QUICK_DRAWS), {}
    for name, (texts, labels) in context.each(_ROWS_A_ROUND, _rows).items():
        model, step = Cape(context.adapted_to(texts)), min(_ROWS_A_ROUND[name], len(texts) // 6)
        with warnings.catch_warnings(action="ignore", category=CapeWarning):  # of rare classes
            found = [list(_labelling(texts, labels, model, step, draw)) for draw in draws]
        for number, means in enumerate(100 * np.mean(found, axis=0)):
            rows[f"{name}: {step * (number + 1)} labels"] = means.tolist()
    note = f"The first labels are random, and the later ones doubtful. Over {len(draws)} draws."
    if rows:
        yield Sheet("Rounds of labelling", note, _COLUMNS, rows)


def _rows(name: str) -> tuple[list[str], list[Any]]:
    if name == "phones":
        rows: list[Any] = phones()
    else:
        rows = list(zip((data := labelled(name)).train, data.train_labels.tolist(), strict=True))
    drawn = [rows[n] for n in np.random.default_rng(0).permutation(len(rows))[:_TEXTS]]
    return [text for text, _ in drawn], [label for _, label in drawn]


def _labelling(
    texts: list[str], labels: list[Any], model: Cape, step: int, draw: int
) -> Iterator[list[float]]:
    """A value for each of the columns, after each round."""
    several = isinstance(labels[0], list)
    sets = [set(label) if several else {label} for label in labels]
    rest = np.random.default_rng(draw).permutation(len(texts))[step:]
    for _ in range(_ROUNDS + 1):
        given, asked = np.array(labels + [None], object)[:-1], [texts[row] for row in rest]
        given[rest] = None
        fitted = Classifier.fit(texts, given, model=model, adapt=False, multi_label=several)
        shares = fitted.shares(asked)
        estimate, low, high = np.array(list(shares.values())).T
        true = np.mean([[label in sets[row] for label in shares] for row in rest], axis=0)
        found = decisions(fitted, asked)
        said = (set(own.label) if several else {own.label} for own in found)
        right = np.mean([own == sets[row] for own, row in zip(said, rest, strict=True)]).item()
        least, most = fitted.report.accuracy_interval or (0, 1)
        of_shares = (low <= true) & (true <= high), np.abs(estimate - true), high - low
        yield [*np.mean(of_shares, axis=1), least <= right <= most, least, most, right]
        rest = rest[np.argsort([own.confidence for own in found], kind="stable")[step:]]
