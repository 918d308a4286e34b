"""Fitting the experts, and weighing them by how they do on labels that they did not see."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from .._util.progress import progress
from ..corpus.analysed import Analysed
from ..text.vectors import TextVectors
from .code_book import DescribedCodes
from .cross_validation import HeldOut, checked
from .experts import Ridge, Svm, TrainingSplit, drawn_means, taught_students
from .features import MOST_NGRAMS, Features
from .folds import held_out_folds, in_turns
from .graph import neighbour_graph
from .kernel import Landmarks
from .mixing import log_probabilities, mix, offsets_towards
from .model import ClassifierFit, View
from .ngrams import Hashing, fit_ngrams
from .priors import label_mix
from .results import LabelledText
from .tones import ToneLines, named_tones
from .tuning import TUNING, ClassifierTuning

_FEWEST_UNLABELLED = 50
_MOST_LABELS_TO_SPREAD = 3000
_MOST_BELIEFS = 3_000_000  # texts times classes, for a student to be worth its time
_LANDMARKS = 2500
_FEWEST_FOR_ACCURACY, _MOST_MIXED = 10, 2000
_MOST_COMPARED = 3000  # unlabelled texts, whose mean probabilities stand for all


def fit_classifier(
    encoders: Sequence[TextVectors],
    corpus: Analysed,
    targets: np.ndarray,
    labels: Sequence[Any],
    seed: int,
    from_names: bool = False,
    tuning: ClassifierTuning = TUNING,
    records: Sequence[int] | None = None,
    descriptions: Sequence[str] | None = None,
) -> ClassifierFit:
    """`targets` number the `labels` of the first texts, and the rest are unlabelled.

    With `from_names`, each of those is a class's name. `records` are their places in the input.
    The last of the labelled texts may be the classes' `descriptions`, which are never held out.
    """
    random = np.random.default_rng(seed)
    centring = tuning.names_centring if from_names else 1
    features = Features.of(encoders, corpus, len(targets), len(labels), random, tuning, centring)
    texts, copies = features.labelled, features.labelled.copies
    folds, chosen = held_out_folds(targets, copies, random), in_turns(targets, random)[:_LANDMARKS]
    real, book = len(texts) - len(descriptions or ()), None
    if descriptions:
        book = DescribedCodes.of(descriptions, encoders[0], features.both)
        folds = [own for fold in folds if len(own := fold[fold < real])]
    given = label_mix(np.hstack(features.points), targets, random)

    # Each expert is fitted without each fold, and last on everything.
    every = np.arange(len(texts))
    balance = tuning.balance / (1 + (len(texts) / len(labels) / tuning.balanced_examples) ** 2)
    seen = [*(np.delete(every, fold) for fold in folds), every]
    splits = [TrainingSplit(targets, given.bags(rows, targets), balance) for rows in seen]
    svms, dense = _experts(features, splits, chosen, tuning)
    names = texts if from_names else Analysed.of(map(str, labels))
    tones, named = texts.tones(encoders[0]), named_tones(names, encoders[0], tuning)
    lines = [
        ToneLines.from_names(named, tuning) if from_names else ToneLines.fit(tones, split, named)
        for split in splits
    ]
    usual = _usual_weights(tuning, from_names, len(dense[0]), len(dense))
    of_book = tuning.code_book if book else ()
    signs = book.signs(texts, encoders[0]) if book else np.zeros((0, len(texts), len(labels)))
    signs -= signs.mean(axis=2, keepdims=True)
    weights = np.r_[tuning.tone_weight, of_book, usual]
    rows, logs, accuracy = np.hstack([every[:0], *folds]), np.zeros((0, len(labels))), None
    if folds:
        held_out = [
            [lines[n].scores(tones[fold]), *signs[:, fold], svms[n].scores(features.sparse[fold])]
            + [
                fits[n].scores(points[fold])
                for points, experts in zip(features.points, dense, strict=True)
                for fits in experts
            ]
            for n, fold in enumerate(folds)
        ]
        scores, sample_weights = np.concatenate(held_out, axis=1), given.weights(targets)[rows]
        some = slice(None, None, len(rows) // _MOST_MIXED + 1)
        second = np.arange(len(weights)) > 1 + len(signs) + len(dense[0])
        weights = mix(
            scores[:, some], targets[rows][some], sample_weights[some], weights, tuning, second
        )
        logs = log_probabilities(np.tensordot(weights, scores, 1), tuning.evening_out)
        if len(rows) >= _FEWEST_FOR_ACCURACY:
            accuracy = float((logs.argmax(axis=1) == targets[rows]).mean())
    of_tone, *of_signs, of_svm = weights[: 2 + len(signs)].tolist()
    of_views = weights[2 + len(signs) :].reshape(len(dense), -1).tolist()
    fit = ClassifierFit(
        tuple(labels),
        tuple(map(_view, encoders, features.centres, dense, of_views)),
        Hashing(),
        features.ngrams,
        of_svm * svms[-1].weights,
        of_svm * svms[-1].bias + of_tone * lines[-1].biases,
        tuning.evening_out,
        np.bincount(targets[:real], minlength=len(labels)) / real,
        accuracy,
        np.zeros(len(labels)),
        unread_temperature=tuning.unread_temperature,
        tone_slopes=of_tone * lines[-1].slopes,
        code_book=book and book._replace(weights=book.weights + np.array(of_signs, "f4")[:, None]),
    )

    pool = features.others[:_MOST_COMPARED]
    distinct = np.unique([targets, copies], axis=1)[0]
    lone = np.flatnonzero((np.bincount(distinct) == 1) & (fit.shares > 0))
    held = HeldOut(rows, np.exp(logs), np.eye(len(labels))[targets[rows]], given.randomness, lone)
    if len(pool) >= _FEWEST_UNLABELLED and len(rows):
        found = fit.probabilities(pool)[0].clip(1e-12)
        bias = held.estimator(found.mean(axis=0)).bias * (fit.shares > 0)
        wanted = np.maximum(found.mean(axis=0) - bias, found.mean(axis=0) / 10)
        offsets = offsets_towards(np.log(found), wanted / wanted.sum())
        fit = replace(fit, offsets=offsets)
    places = range(len(texts)) if records is None else [*records, *[-1] * (len(texts) - real)]
    labelled = list(map(LabelledText, places, texts, (labels[n] for n in targets.tolist())))
    held = held._replace(probabilities=softmax(logs + fit.offsets, axis=1))
    return checked(fit, labelled, texts, chosen, held, pool, features.is_public, tuning)


def _experts(
    features: Features,
    splits: list[TrainingSplit],
    chosen: np.ndarray,
    tuning: ClassifierTuning,
) -> tuple[list[Svm], list[list[list[Ridge]]]]:
    """An SVM for each split; and for each encoder and each dense expert, a fit for each split."""
    others, classes = features.others, splits[0].targets.max() + 1
    taught = len(others) >= _FEWEST_UNLABELLED and len(features.labelled) <= _MOST_LABELS_TO_SPREAD
    taught &= len(others) * classes <= _MOST_BELIEFS
    words = fit_ngrams(features.both, {"words": 1}, MOST_NGRAMS)[1] if taught else None
    svms: list[Svm] = []
    dense: list[list[list[Ridge]]] = [[[]] for _ in features.points]
    landmarks = [Landmarks(points[chosen], tuning.sharpness) for points in features.points]
    with progress("Fitting", "rounds", len(splits) + taught) as advance:
        for split in splits:
            svms.append(Svm.fit(features.sparse, split, tuning.cost))
            for points, own, (ridges,) in zip(features.points, landmarks, dense, strict=True):
                ridges.append(Ridge.fit(own, points, split, tuning.penalty))
            advance(1)
        if words is not None:
            for points, experts in zip(features.points, dense, strict=True):
                graph = neighbour_graph(points, words, tuning)
                experts.append(taught_students(experts[0], splits, points, graph, tuning))
                if np.ptp(np.bincount(splits[0].targets)):  # Means gain only on uneven labels.
                    experts.append([drawn_means(points, split, tuning) for split in splits])
            advance(1)
    return svms, dense


def _usual_weights(tuning: ClassifierTuning, names: bool, experts: int, views: int) -> np.ndarray:
    choices = (tuning.names_alone, tuning.names_taught) if names else (tuning.alone, tuning.taught)
    of_svm, *of_dense = (*choices[experts > 1], tuning.means_weight)[: experts + 1]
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
