"""Tone with no labels, and classifying by tone from a few labels or from names."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from sklearn.metrics import balanced_accuracy_score

from ...api.cape import Cape
from ...api.classifier import Classifier
from .. import peers
from ..classifiers import TEST_TEXTS, some_test_rows
from ..context import CAPE, Context
from ..cores import seconds_alone
from ..data.labelled import labelled
from ..data.opinions import TONE_SETS, polarities
from ..results import Sheet, by_set
from .encoders import classified

_LABELLED_SETS = ("cr", "airline-sentiment")
_TEXTS, _LABELS, _DRAWS = 2000, 100, 5
_TIMED_TEXTS = 100  # of each set
_NAMES = ["complaint", "praise"]


def tone(context: Context) -> Iterator[Sheet]:
    getters: dict[str, Callable[[], peers.Encode]] = {"VADER": peers.vader}
    if context.full:
        getters["DistilBERT"] = peers.sentiment_model
    methods = context.available(getters) | {CAPE: context.table.tones}
    scores, timed = {}, []
    for name, (every, praises) in context.each(TONE_SETS, polarities).items():
        rows = some_test_rows(praises, _TEXTS)
        texts, right = [every[n] for n in rows], partial(balanced_accuracy_score, praises[rows])
        said = {"always praise": np.ones(len(rows), bool)}
        said |= {row: method(texts) > 0 for row, method in methods.items()}
        classifier = Classifier.from_names(_NAMES, texts, Cape(context.table))
        said["Classifier, from two names"] = classifier.predict_proba(texts).argmax(axis=1) > 0
        scores[name] = {row: 100 * right(own) for row, own in said.items()}
        timed += texts[:_TIMED_TEXTS]
    if scores:
        note = f"Balanced accuracy on up to {_TEXTS:,} positive and negative texts, with no labels."
        yield by_set("Tone", note, TONE_SETS, scores)
        words = sum(len(text.split()) for text in timed)
        speeds = {row: [words / seconds_alone(method, timed)] for row, method in methods.items()}
        yield Sheet("Tone: speed", "On one core.", ["words a second"], speeds, 0)
    minilm = partial(peers.cached_encoder, peers.MINILM)
    found = context.available({"MiniLM": minilm} if context.full else {})
    sets = context.each(_LABELLED_SETS, labelled)
    if scores := {n: classified(context, d, found, _LABELS, _DRAWS) for n, d in sets.items()}:
        note = (
            f"Accuracy from {_LABELS} random labels, over {_DRAWS} draws and up to {TEST_TEXTS:,} "
            "test texts. Each logistic head has its best cost, chosen on the test texts."
        )
        yield by_set("Classifying by tone", note, _LABELLED_SETS, scores)
