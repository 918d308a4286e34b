"""Five labels a class, beside the peers, before and after adapting."""

from collections.abc import Iterator

import numpy as np

from ..._util.vectors import unit_rows
from ..classifiers import DRAWS, accuracy, draw_shots, some_test_rows
from ..context import CAPE, Context
from ..data.labelled import INTENT_SETS, SIB_SETS, TOPICAL_SETS, Labelled, labelled
from ..peers import Encode
from ..results import Sheet, by_set

FIVE_SETS = ("agnews", *TOPICAL_SETS)
_TABLES = {
    "topics": FIVE_SETS,
    "intents": INTENT_SETS,
    "short and loose texts": ("twitter", "agnews-titles", "recipe"),
    "other languages": (*SIB_SETS, "10kgnad"),
}


def five_shots(context: Context) -> Iterator[Sheet]:
    note = (
        f"Accuracy of a linear SVM, over {DRAWS} draws and up to 1,000 test texts. Adapting sees "
        "the training texts, without labels."
    )
    for title, names in _TABLES.items():
        scores = {}
        for name, data in context.each(names, labelled).items():
            rows = {**context.encoders(), f"{CAPE}, adapted": context.adapted(name).encode}
            scores[name] = {row: five_shot_accuracy(encode, data) for row, encode in rows.items()}
        if scores:
            yield by_set(f"Five labels a class: {title}", note, names, scores)


def five_shot_accuracy(encode: Encode, data: Labelled, draws: int = DRAWS) -> float:
    some = some_test_rows(data.test_labels)
    check = unit_rows(encode([data.test[row] for row in some])), data.test_labels[some]
    scores = []
    for draw in range(draws):
        rows = draw_shots(data.train_labels, 5, draw)
        train = unit_rows(encode([data.train[row] for row in rows]))
        scores.append(accuracy(train, data.train_labels[rows], *check))
    return float(np.mean(scores))
