"""AG News with random words put into the test texts."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..._util.vectors import unit_rows
from ...text.vocabulary import count_words
from ..classifiers import best_cost, fit_svm
from ..context import Context
from ..data.labelled import labelled
from ..paper_models import paper_models
from ..results import Plot, Sheet, lines_plot

DRAWN = ("uniform", "by frequency")
_AMOUNTS = (0, 20, 50, 100)


def noise(context: Context) -> Iterator[Sheet | Plot]:
    data = labelled("agnews")
    tests = {kind: [noisy(data.test, data.train, n, kind) for n in _AMOUNTS[1:]] for kind in DRAWN}
    rows = context.encoders(transformers=False)
    for dim, table in (context.attempt("paper's objective", paper_models) or {}).items():
        rows[f"paper's objective, d = {dim}"] = table.encode
    curves: dict[str, dict[str, list[float]]] = {kind: {} for kind in DRAWN}
    for row, encode in rows.items():
        train = unit_rows(encode(data.train))
        svm = fit_svm(train, data.train_labels, best_cost(train, data.train_labels))
        clean, *rest = (
            100 * svm.score(unit_rows(encode(texts)), data.test_labels)
            for texts in [data.test, *tests[DRAWN[0]], *tests[DRAWN[1]]]
        )
        for kind, scores in zip(DRAWN, np.split(np.array(rest), 2), strict=True):
            curves[kind][row] = [clean, *scores]
    uniform, weighted = curves.values()
    yield Sheet(
        "AG News under noise",
        "Accuracy of a linear SVM trained on 10,000 clean texts. Noise words come from those "
        "texts' vocabulary.",
        ["clean", *(f"+100 {kind}" for kind in DRAWN)],
        {row: [uniform[row][0], uniform[row][-1], weighted[row][-1]] for row in rows},
    )
    yield lines_plot("Accuracy against noise", curves, _AMOUNTS, "noise words", "accuracy")


def noisy(texts: Sequence[str], source: Sequence[str], amount: int, kind: str) -> list[str]:
    """The texts with `amount` words of the source's vocabulary put in at random places."""
    vocabulary, random = count_words(source)[0], np.random.default_rng(0)
    chances = None if kind == "uniform" else vocabulary.counts / vocabulary.counts.sum()
    drawn = random.choice(np.array(vocabulary.words, object), (len(texts), amount), p=chances)
    mixed = []
    for text, extra in zip(texts, drawn, strict=True):
        words = np.array(text.split(), dtype=object)
        mixed.append(
            " ".join(np.insert(words, random.integers(len(words) + 1, size=amount), extra))
        )
    return mixed
