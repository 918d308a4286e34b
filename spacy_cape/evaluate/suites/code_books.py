"""What a code book adds to labels, with several labels a text."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.preprocessing import MultiLabelBinarizer

from ...api.cape import Cape
from ...api.classifier import Classifier
from ...text.languages import stop_words
from ..classifiers import TEST_TEXTS
from ..context import Context
from ..data.coded import CODED_SETS, CodedRows, coded, phone_codes, phones
from ..results import Sheet, by_set
from .labelling import micro_f1

_TEXTS, _PHONE_LABELS, _LABELS = 1500, (50, 150, 350), 100
_DRAWS, _QUICK_DRAWS = 5, 1
_ROWS = ("labels alone", "labels and the code book")


def code_books(context: Context) -> Iterator[Sheet]:
    draws = range(_DRAWS if context.full else _QUICK_DRAWS)
    if every := context.attempt("phones", phones):
        rows, book = _drawn(every, len(every)), phone_codes()["descriptions"]
        tested = min(TEST_TEXTS, len(rows) // 3)
        train, test = rows[tested:][:_TEXTS], rows[:tested]
        found = _scores(context, train, test, book, _PHONE_LABELS, draws)
        alone = Classifier.from_names(book, [text for text, _ in train], multi_label=True)
        fixed = {
            "any word of a description": _f1(_matched(book, [text for text, _ in test]), test),
            "the code book alone": _f1(alone.predict([text for text, _ in test]), test),
        }
        scores = {row: [score] * len(_PHONE_LABELS) for row, score in fixed.items()} | found
        note = f"Micro-F1 on {tested:,} reviews of phones, over {len(draws)} draws."
        yield Sheet(
            "A code book beside labels", note, [f"{n} labels" for n in _PHONE_LABELS], {**scores}
        )
    named = {}
    for name, (train, test) in context.each(CODED_SETS, coded).items():
        train, test = _drawn(train, _TEXTS), _drawn(test, TEST_TEXTS)
        names = sorted({label for _, labels in train for label in labels})
        found = _scores(context, train, test, names, (_LABELS,), draws)
        named[name] = {row: score for row, (score,) in found.items()}
    if named:
        note = f"Micro-F1 from {_LABELS} random rows. The code book has only the labels' names."
        yield by_set("Names beside labels", note, CODED_SETS, named)


def _drawn(rows: CodedRows, count: int) -> CodedRows:
    return [rows[row] for row in np.random.default_rng(0).permutation(len(rows))[:count]]


def _f1(said: list[list[str]], test: CodedRows) -> float:
    truth = [labels for _, labels in test]
    marks = MultiLabelBinarizer().fit(said + truth).transform
    return micro_f1(marks(said), marks(truth))


def _matched(book: dict[str, str], texts: list[str]) -> list[list[str]]:
    words = {code: set(re.findall(r"\w+", text)) - stop_words("en") for code, text in book.items()}
    patterns = {code: re.compile(rf"\b(?:{'|'.join(own)})", re.I) for code, own in words.items()}
    return [[code for code, own in patterns.items() if own.search(text)] for text in texts]


def _scores(
    context: Context,
    train: CodedRows,
    test: CodedRows,
    book: Any,
    counts: tuple[int, ...],
    draws: range,
) -> dict[str, list[float]]:
    texts, asked = ([text for text, _ in rows] for rows in (train, test))
    model = Cape(context.adapted_to(texts))

    def score(descriptions: Any, count: int, draw: int) -> float:
        drawn = set(np.random.default_rng(draw).permutation(len(texts))[:count].tolist())
        labels = [own if row in drawn else None for row, (_, own) in enumerate(train)]
        classifier = Classifier.fit(
            texts, labels, model=model, descriptions=descriptions, adapt=False, multi_label=True
        )
        return _f1(classifier.predict(asked), test)

    return {
        row: [float(np.mean([score(own, count, draw) for draw in draws])) for count in counts]
        for row, own in zip(_ROWS, (None, book), strict=True)
    }
