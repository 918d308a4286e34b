"""Fitting the experts, and weighing them by how they do on labels that they did not see."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._util.vectors import unit_rows
from ..text.vectors import TextVectors
from .experts import Ridge, Svm, taught_students
from .folds import held_out_folds, in_turns
from .graph import neighbour_graph
from .kernel import Landmarks, directions
from .mixing import mix
from .model import Fit
from .ngrams import KINDS, fit_ngrams

_FEWEST_UNLABELLED, _MOST_UNLABELLED = 50, 12_000  # The graph takes time in the square of these.
_MOST_LABELS_TO_SPREAD = 3000
_LANDMARKS = 2500
_FEWEST_FOR_ACCURACY = 10
_SHORT_TEXT_CHARS = 400  # Longer texts have words enough, and too many runs of characters.
_MOST_NGRAMS, _MOST_WEIGHTS = 200_000, 8_000_000  # of each kind
# Of the SVM, the ridge regression and any student, before a held-out label has a say.
_USUAL_WEIGHTS = {
    ("labels", "alone"): (1.5, 6.0),
    ("labels", "with a student"): (1.0, 2.0, 4.3),
    ("names", "alone"): (2.8, 28.0),
    ("names", "with a student"): (1.25, 5.0, 6.25),
}


def fit_classifier(
    vectors: TextVectors,
    texts: Sequence[str],
    targets: np.ndarray,
    labels: Sequence[Any],
    unlabelled: Sequence[str],
    seed: int,
    from_names: bool = False,
) -> Fit:
    """`targets` number the `labels`. With `from_names`, each text is a class's name."""
    random = np.random.default_rng(seed)
    others = [unlabelled[row] for row in random.permutation(len(unlabelled))[:_MOST_UNLABELLED]]
    own, pool = unit_rows(vectors.encode(texts)), unit_rows(vectors.encode(others))
    worded = np.flatnonzero(pool.any(axis=1))
    others, points = [others[row] for row in worded], np.vstack([own, pool[worded]])
    # Centring takes most from the largest class, and names give no means to win that back.
    centre = points.mean(axis=0) * (0.5 if from_names else 1)
    points = directions(points, centre)
    short = sum(map(len, texts)) <= _SHORT_TEXT_CHARS * len(texts)
    most = min(_MOST_NGRAMS, _MOST_WEIGHTS // len(labels))
    ngrams, sparse = fit_ngrams(texts, KINDS if short else KINDS[:2], most)

    # Each expert is fitted without each fold, and last on everything.
    folds, every = held_out_folds(targets, random), np.arange(len(texts))
    seen = [*(np.delete(every, fold) for fold in folds), every]
    known = np.eye(len(labels), dtype=np.float32)[targets]
    landmarks = Landmarks(points[in_turns(targets, random)[:_LANDMARKS]])
    svms = [Svm.fit(sparse[rows], targets[rows]) for rows in seen]
    dense = [[Ridge.fit(landmarks, points[rows], known[rows]) for rows in seen]]
    if taught := len(others) >= _FEWEST_UNLABELLED and len(texts) <= _MOST_LABELS_TO_SPREAD:
        _, words = fit_ngrams([*texts, *others], ["words"], _MOST_NGRAMS)
        dense.append(taught_students(dense[0], seen, known, points, neighbour_graph(points, words)))

    regime = "names" if from_names else "labels", "with a student" if taught else "alone"
    weights, accuracy = np.array(_USUAL_WEIGHTS[regime]), None
    if folds:
        held_out = [
            [svms[n].scores(sparse[fold]), *(fits[n].scores(points[fold]) for fits in dense)]
            for n, fold in enumerate(folds)
        ]
        scores, truth = np.concatenate(held_out, axis=1), targets[np.hstack(folds)]
        weights = mix(scores, truth, weights)
        if len(truth) >= _FEWEST_FOR_ACCURACY:
            accuracy = float((np.tensordot(weights, scores, 1).argmax(axis=1) == truth).mean())
    of_svm, *of_dense = weights.tolist()
    return Fit(
        vectors,
        tuple(labels),
        centre,
        Landmarks(np.vstack([fits[-1].landmarks.points for fits in dense])),
        ngrams,
        np.vstack([w * fits[-1].weights for w, fits in zip(of_dense, dense, strict=True)]),
        of_svm * svms[-1].weights,
        of_svm * svms[-1].bias,
        np.bincount(targets) / len(targets),
        accuracy,
    )
