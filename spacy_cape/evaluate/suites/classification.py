"""Classification of the six sets, with all the labels, a share of them, and a few."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.metrics import precision_recall_fscore_support
from sklearn.utils.parallel import Parallel, delayed

from ..._util.workers import usable_cores
from ..classifiers import DRAWS, accuracy, best_cost, draw_shots, fit_svm, some_test_rows
from ..context import Context
from ..data.labelled import SIX_SETS, TOPICAL_SETS, Labelled, labelled
from ..features import SCDV, SENSES, TF_IDF, feature_rows
from ..intervals import gains
from ..results import Plot, Sheet, lines_plot, with_mean

_SHARES, _SHARE_DRAWS, _SHOTS = (10, 30, 50), 3, (5, 10, 15, 20)
QUOTED = {
    "quoted: mean of BERT": (91.04, 99.12, 66.63, 95.63, 68.44, 64.81),
    "quoted: SCDV + word2vec": (93.9, 98.81, 74.2, 96.9, 78.5, 84.9),
    "quoted: SCDV + BERT, one sense": (94.62, 97.29, 72.98, 96.54, 78.13, 84.9),
    "quoted: senses + anisotropy": (95.88, 99.60, 77.03, 99.01, 80.74, 86.94),
    "quoted: fine-tuned BERT": (94.6, 99.67, 73.13, 98.67, 81.13, 86.91),
}


class Scores(NamedTuple):
    """One row's figures on one set. The arrays have a row an amount, and a column a draw."""

    whole: list[float]  # accuracy, precision, recall, F1
    right: np.ndarray  # for each test text
    shares: np.ndarray | None = None
    shots: np.ndarray | None = None


def classification(context: Context) -> Iterator[Sheet | Plot]:
    sets = context.each(SIX_SETS, labelled)
    largest_first = sorted(sets.values(), key=lambda data: -sum(map(len, data.train)))
    jobs = (delayed(_score_set)(replace(context, skipped={}), data) for data in largest_first)
    scores: dict[str, dict[str, Scores]] = {name: {} for name in sets}
    for name, found, skipped in Parallel(min(usable_cores(), 3))(jobs):
        scores[name] = found
        context.skipped.update(skipped)
    if not scores:
        return
    names = list(next(iter(scores.values())))
    rows = {
        row: with_mean([scores[s][row].whole[0] if s in scores else None for s in SIX_SETS])
        for row in names
    }
    yield Sheet(
        "Classification: accuracy",
        "A linear SVM, with C chosen inside the training texts. Quoted rows are the slides' own, "
        "whose splits differ and whose fits saw the test texts.",
        [*SIX_SETS, "mean"],
        {**rows, **{name: with_mean(values) for name, values in QUOTED.items()}},
    )
    right = {name: {row: s.right for row, s in found.items()} for name, found in scores.items()}
    yield Sheet(
        "Classification: gains",
        "Points of accuracy with 95% intervals, paired by text.",
        [*SIX_SETS, "mean"],
        {
            f"{row}, against {base}": gains(right, SIX_SETS, row, base)
            for row, base in ((SCDV, TF_IDF), (SENSES, SCDV))
            if row in names
        },
    )
    yield Sheet(
        "Classification: precision, recall and F1",
        f"Averaged over classes, and then over {len(scores)} sets.",
        ["precision", "recall", "F1"],
        {row: np.mean([s[row].whole[1:] for s in scores.values()], 0).tolist() for row in names},
    )
    yield from _curves(scores, "shares", _SHARES, "% of the labels")
    topical = {name: found for name, found in scores.items() if name in TOPICAL_SETS}
    yield from _curves(topical, "shots", _SHOTS, "labels a class")


def _curves(
    scores: dict[str, dict[str, Scores]], kind: str, amounts: tuple[int, ...], unit: str
) -> Iterator[Sheet | Plot]:
    panels = {
        name: {row: draws for row, s in found.items() if (draws := getattr(s, kind)) is not None}
        for name, found in scores.items()
    }
    if not panels:
        return
    means = {
        row: np.mean([p[row] for p in panels.values()], 0) for row in next(iter(panels.values()))
    }
    yield Sheet(
        f"Classification with few labels: {unit}",
        f"Mean accuracy over {', '.join(panels)}, ± its standard deviation over draws. Vectors are "
        "fitted on all the training texts, without labels.",
        list(map(str, amounts)),
        {row: [f"{d.mean():.1f} ± {d.std():.1f}" for d in draws] for row, draws in means.items()},
    )
    lines = {name: {row: d.mean(axis=1) for row, d in p.items()} for name, p in panels.items()}
    yield lines_plot(f"Accuracy by {unit}", lines, amounts, unit, "accuracy")


def _score_set(context: Context, data: Labelled) -> tuple[str, dict[str, Scores], dict]:
    labels, truth = data.train_labels, data.test_labels
    classes, counts = np.unique(labels, return_counts=True)
    commonest = np.full(len(truth), classes[counts.argmax()])
    scores = {"majority class": Scores(_measures(truth, commonest), commonest == truth)}
    some = some_test_rows(truth)
    for row, train, test in feature_rows(context, data):
        cost = best_cost(train, labels)
        guesses = fit_svm(train, labels, cost).predict(test)
        check = test[some], truth[some]
        shares = shots = None
        # SCDV's long vectors make many large fits slow.
        if (
            row == TF_IDF
            or row.startswith("mean of CAPE")
            or (row in (SCDV, SENSES) and context.full)
        ):
            drawn = [[_draw_share(labels, s, d) for d in range(_SHARE_DRAWS)] for s in _SHARES]
            shares = np.array(
                [[accuracy(train[r], labels[r], *check, cost) for r in d] for d in drawn]
            )
        if data.name in TOPICAL_SETS:
            drawn = [[draw_shots(labels, s, d) for d in range(DRAWS)] for s in _SHOTS]
            shots = np.array([[accuracy(train[r], labels[r], *check) for r in d] for d in drawn])
        scores[row] = Scores(_measures(truth, guesses), guesses == truth, shares, shots)
    return data.name, scores, context.skipped


def _draw_share(labels: np.ndarray, percent: int, draw: int) -> np.ndarray:
    return np.random.default_rng(draw).permutation(len(labels))[: len(labels) * percent // 100]


def _measures(truth: np.ndarray, guesses: np.ndarray) -> list[float]:
    macro = precision_recall_fscore_support(truth, guesses, average="macro", zero_division=0)[:3]
    return [100 * float(value) for value in ((truth == guesses).mean(), *macro)]
