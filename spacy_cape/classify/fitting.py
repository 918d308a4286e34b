"""Fitting three experts, and weighing them by how they do on labels that they did not see.

Ridge regression reads the vectors, and an SVM reads the n-grams. The student is a second ridge
regression, which learns from unlabelled texts what the first two and the graph make of them.
"""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from .._util.vectors import unit_rows
from ..text.vectors import TextVectors
from .graph import neighbour_graph, spread
from .kernel import Landmarks, directions
from .mixing import mix
from .model import Fit
from .ngrams import KINDS, Ngrams, Sparse, find_ngrams, side_by_side

MOST_UNLABELLED = 12_000  # The graph takes time in the square of this.
_FEWEST_UNLABELLED, _MOST_LABELS_TO_SPREAD = 50, 3000
_LANDMARKS, _STUDENTS_LANDMARKS = 2500, 1200
_FOLDS, _ENOUGH_HELD_OUT, _FEWEST_FOR_ACCURACY = 5, 1500, 10
_SHORT_TEXT_CHARS = 400  # Longer texts have words enough, and too many runs of characters.
_MOST_NGRAMS, _MOST_WEIGHTS = 200_000, 8_000_000  # of each kind
_PENALTY, _STUDENTS_PENALTY = 0.3, 0.3
_BELIEF, _LABELS_VOICE = 8.0, 5.0
# Of the ridge regression, the SVM and the student, before any held-out label has a say.
_USUAL_WEIGHTS = {
    "labels": (6.0, 1.5),
    "labels and student": (2.0, 1.0, 5.0),
    "names": (20.0, 2.0),
    "names and student": (4.0, 1.0, 5.0),
}


class _Experts(NamedTuple):
    """The two that learn from labels alone."""

    dense: np.ndarray
    sparse: np.ndarray
    bias: np.ndarray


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
    random, classes = np.random.default_rng(seed), len(labels)
    others = [unlabelled[row] for row in random.permutation(len(unlabelled))[:MOST_UNLABELLED]]
    every = unit_rows(vectors.encode([*texts, *others]))
    # Centring takes most from the largest class, and names give no means to win that back.
    centre = every.mean(axis=0) * (0.5 if from_names else 1)
    points, pool = np.split(directions(every, centre), [len(texts)])
    others, pool = [t for t, p in zip(others, pool, strict=True) if p.any()], pool[pool.any(axis=1)]
    ngrams, sparse = _fit_ngrams(texts, classes)
    landmarks = Landmarks(points[_evenly(targets, random)[:_LANDMARKS]])

    def fitted(rows: np.ndarray) -> _Experts:
        wanted = np.eye(classes, dtype=np.float32)[targets[rows]] - 1 / classes
        dense = landmarks.ridge(points[rows], wanted, _PENALTY)
        return _Experts(dense, *_svm(sparse[rows], targets[rows]))

    def scores(experts: _Experts, points: np.ndarray, sparse: Sparse) -> list[np.ndarray]:
        return [landmarks.scores(points, experts.dense), sparse @ experts.sparse + experts.bias]

    folds = _folds(targets, random)
    seen = [np.delete(np.arange(len(texts)), fold) for fold in folds] + [np.arange(len(texts))]
    experts = [fitted(rows) for rows in seen]
    held_out = [scores(e, points[f], sparse[f]) for e, f in zip(experts, folds, strict=False)]
    regime, (dense, sparse_weights, bias) = "names" if from_names else "labels", experts[-1]
    parts = [(landmarks, dense)]
    if len(others) >= _FEWEST_UNLABELLED and len(texts) <= _MOST_LABELS_TO_SPREAD:
        everywhere = np.vstack([points, pool])
        graph = neighbour_graph(everywhere, _words([*texts, *others]))
        lessons = []
        for rows, expert in zip(seen, experts, strict=True):
            beliefs = _beliefs(landmarks.scores(everywhere, expert.dense))
            beliefs[rows] = _LABELS_VOICE * np.eye(classes)[targets[rows]]
            lessons.append(spread(graph, beliefs)[len(texts) :] - 1 / classes)
        own = Landmarks(pool[:_STUDENTS_LANDMARKS])
        *students, student = np.hsplit(
            own.ridge(pool, np.hstack(lessons), _STUDENTS_PENALTY), len(seen)
        )
        for found, fold, weights in zip(held_out, folds, students, strict=True):
            found.append(own.scores(points[fold], weights))
        regime += " and student"
        parts.append((own, student))
    weights, accuracy = np.array(_USUAL_WEIGHTS[regime]), None
    if folds:
        found, truth = np.concatenate(held_out, axis=1), targets[np.hstack(folds)]
        weights = mix(found, truth, weights)
        if len(truth) >= _FEWEST_FOR_ACCURACY:
            accuracy = float((np.tensordot(weights, found, 1).argmax(axis=1) == truth).mean())
    weights = weights.astype(np.float32)
    return Fit(
        vectors,
        tuple(labels),
        centre,
        Landmarks(np.vstack([own.points for own, _ in parts])),
        ngrams,
        np.vstack([w * dense for w, (_, dense) in zip(weights[::2], parts, strict=True)]),
        weights[1] * sparse_weights,
        weights[1] * bias,
        np.bincount(targets) / len(targets),
        accuracy,
    )


def _fit_ngrams(texts: Sequence[str], classes: int) -> tuple[tuple[Ngrams, ...], Sparse]:
    short = sum(map(len, texts)) <= _SHORT_TEXT_CHARS * len(texts)
    found = find_ngrams(texts, KINDS if short else KINDS[:2])
    most = min(_MOST_NGRAMS, _MOST_WEIGHTS // classes)
    kept = tuple(Ngrams.fit(k, bags, 1 if k == "words" else 2, most) for k, bags in found.items())
    return kept, side_by_side(kept, found)


def _words(texts: Sequence[str]) -> Sparse:
    (found,) = find_ngrams(texts, ["words"]).values()
    return Ngrams.fit("words", found, 1, _MOST_NGRAMS).weigh(found)


def _svm(features: Sparse, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "The number of unique classes")
        svm = LinearSVC(dual=True, tol=0.3, random_state=0).fit(features, targets)
    weights, bias = np.ascontiguousarray(svm.coef_.T, "f4"), svm.intercept_.astype("f4")
    if len(bias) == 1:  # Two classes share one plane.
        return np.hstack([-weights, weights]), np.hstack([-bias, bias])
    return weights, bias


def _beliefs(scores: np.ndarray) -> np.ndarray:
    """Rough probabilities, whatever the scores' scale."""
    lead = (scores.max(axis=1) - scores.mean(axis=1)).mean()
    return softmax(scores * (_BELIEF / max(lead, 1e-6)), axis=1)


def _evenly(targets: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The rows in an order that takes from each class in turn."""
    order = _by_class(targets, random)
    ranks = np.arange(len(order)) - np.searchsorted(targets[order], targets[order])
    return order[np.argsort(ranks, kind="stable")]


def _folds(targets: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """Stratified, and only as many as it takes. A class's only example is never held out."""
    order = _by_class(targets, random)
    order = order[np.bincount(targets)[targets[order]] > 1]
    folds = [order[first::_FOLDS] for first in range(min(_FOLDS, len(order)))]
    return folds and folds[: -(-_ENOUGH_HELD_OUT // len(folds[0]))]


def _by_class(targets: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return np.lexsort((random.random(len(targets)), targets))
