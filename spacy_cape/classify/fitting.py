"""Fitting the experts, and weighing them by how they do on labels that they did not see."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._util.vectors import unit_rows
from ..encoders.remembered import Remembered
from ..text.vectors import TextVectors
from ..text.words import has_words
from .experts import Ridge, Svm, taught_students
from .folds import held_out_folds, in_turns
from .graph import neighbour_graph
from .kernel import Landmarks, directions
from .mixing import mix
from .model import ClassifierFit, View
from .ngrams import Hashing, fit_ngrams
from .tuning import TUNING, ClassifierTuning

_FEWEST_UNLABELLED, _MOST_UNLABELLED = 50, 12_000  # The graph takes time in the square of these.
_MOST_LABELS_TO_SPREAD = 3000
_LANDMARKS = 2500
_FEWEST_FOR_ACCURACY = 10
_SHORT_TEXT_CHARS = 400  # Longer texts have words enough, and too many runs of characters.
_MOST_NGRAMS, _MOST_WEIGHTS = 200_000, 8_000_000  # of each kind


def fit_classifier(
    encoders: Sequence[TextVectors],
    texts: Sequence[str],
    targets: np.ndarray,
    labels: Sequence[Any],
    unlabelled: Sequence[str],
    seed: int,
    from_names: bool = False,
    tuning: ClassifierTuning = TUNING,
) -> ClassifierFit:
    """`targets` number the `labels`. With `from_names`, each text is a class's name."""
    random = np.random.default_rng(seed)
    others = [unlabelled[row] for row in random.permutation(len(unlabelled))[:_MOST_UNLABELLED]]
    others = list(filter(has_words, others))
    # The unlabelled texts are usually the next to be asked about, and a second encoder is slow.
    encoders = [encoders[0], *(Remembered(slow, [*texts, *others]) for slow in encoders[1:])]
    units = [unit_rows(encoder.encode([*texts, *others])) for encoder in encoders]
    centres = [rows.mean(axis=0) * (tuning.names_centring if from_names else 1) for rows in units]
    views = list(map(directions, units, centres))
    del units
    kinds = {"words": tuning.words, "pairs": tuning.pairs}
    if sum(map(len, texts)) <= _SHORT_TEXT_CHARS * len(texts):
        kinds["characters"] = tuning.characters
    ngrams, sparse = fit_ngrams(texts, kinds, min(_MOST_NGRAMS, _MOST_WEIGHTS // len(labels)))

    # Each expert is fitted without each fold, and last on everything.
    folds, every = held_out_folds(targets, random), np.arange(len(texts))
    seen = [*(np.delete(every, fold) for fold in folds), every]
    known = np.eye(len(labels), dtype=np.float32)[targets]
    chosen = in_turns(targets, random)[:_LANDMARKS]
    svms = [Svm.fit(sparse[rows], targets[rows], tuning.cost) for rows in seen]
    taught = len(others) >= _FEWEST_UNLABELLED and len(texts) <= _MOST_LABELS_TO_SPREAD
    words = fit_ngrams([*texts, *others], {"words": 1}, _MOST_NGRAMS)[1] if taught else None
    dense = []  # for each view, for each expert, for each of `seen`
    for points in views:
        landmarks = Landmarks(points[chosen], tuning.sharpness)
        ridges = [Ridge.fit(landmarks, points[rows], known[rows], tuning.penalty) for rows in seen]
        dense.append([ridges])
        if words is not None:
            graph = neighbour_graph(points, words, tuning)
            dense[-1].append(taught_students(ridges, seen, known, points, graph, tuning))

    weights, accuracy = _usual_weights(tuning, from_names, taught, len(views)), None
    if folds:
        held_out = [
            [svms[n].scores(sparse[fold])]
            + [fits[n].scores(p[fold]) for p, own in zip(views, dense, strict=True) for fits in own]
            for n, fold in enumerate(folds)
        ]
        scores, truth = np.concatenate(held_out, axis=1), targets[np.hstack(folds)]
        weights = mix(scores, truth, weights, tuning)
        if len(truth) >= _FEWEST_FOR_ACCURACY:
            accuracy = float((np.tensordot(weights, scores, 1).argmax(axis=1) == truth).mean())
    of_svm, of_views = float(weights[0]), weights[1:].reshape(len(views), -1).tolist()
    return ClassifierFit(
        tuple(labels),
        tuple(map(_view, encoders, centres, dense, of_views)),
        Hashing(),
        ngrams,
        of_svm * svms[-1].weights,
        of_svm * svms[-1].bias,
        tuning.evening_out,
        np.bincount(targets) / len(targets),
        accuracy,
    )


def _usual_weights(tuning: ClassifierTuning, names: bool, taught: bool, views: int) -> np.ndarray:
    choices = (tuning.names_alone, tuning.names_taught) if names else (tuning.alone, tuning.taught)
    of_svm, *of_dense = choices[taught]
    shares = [1 - tuning.encoder_share, tuning.encoder_share] if views > 1 else [1.0]
    return np.append(of_svm, np.outer(shares, of_dense))


def _view(
    encoder: TextVectors, centre: np.ndarray, experts: list[list[Ridge]], weights: list[float]
) -> View:
    """The experts' last fits, as one regression."""
    last = [fits[-1] for fits in experts]
    points = np.vstack([ridge.landmarks.points for ridge in last])
    stacked = np.vstack([w * ridge.weights for w, ridge in zip(weights, last, strict=True)])
    return View(encoder, centre, Landmarks(points, last[0].landmarks.sharpness), stacked)
