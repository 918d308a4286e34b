"""Several labels a text: by kernel ridge from labelled texts, and by cosine from a code book."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from .._util.progress import progress
from .._util.vectors import unit_rows
from ..text.vectors import TextVectors
from ..text.words import has_words
from .checking import HeldOut, checked
from .features import Features
from .kernel import Landmarks
from .model import ClassifierFit, View
from .ngrams import Hashing, fit_ngrams
from .results import LabelledText
from .tuning import TUNING, ClassifierTuning

_PART = 2000  # texts that are solved for at once. The solutions for all parts are averaged.
_DENSE_SHARES, _ENCODER_SHARES, _PENALTIES = (0.25, 0.5, 0.75), (0.25, 0.5, 0.75), (0.1, 0.25, 0.6)
_FEWEST_FOR_ACCURACY, _MOST_COMPARED = 10, 3000
_USUAL_CURVE = np.array([8.0, -3.5])  # the slope and intercept from a score to its log odds
_CONCEPT_SLOPE, _FEWEST_COMPARED = 12.0, 50
_NEARLY_LINEAR = 0.1  # a sharpness at which the kernel is all but the cosine itself


def fit_several(
    encoders: Sequence[TextVectors],
    texts: Sequence[str],
    truth: np.ndarray,
    labels: Sequence[Any],
    unlabelled: Sequence[str],
    seed: int,
    records: Sequence[int],
    tuning: ClassifierTuning = TUNING,
) -> ClassifierFit:
    """`truth` has a row of ones and zeros for each text."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(texts))
    names = {n: str(label).replace("_", " ") for n, label in enumerate(labels)}
    names = {n: name for n, name in names.items() if any(map(str.isalpha, name))}
    every = [*(texts[row] for row in order), *names.values()]
    features = Features.of(encoders, every, unlabelled, len(labels), random, tuning)
    shares = truth.mean(axis=0)
    # A label's name is one more example of it.
    named = np.eye(len(labels))[list(names)] * tuning.name_weight
    wanted = np.vstack([truth[order], named]) - shares
    parts = np.array_split(np.arange(len(texts)), -(-len(texts) // _PART))
    duals, left_out, choice = np.zeros(wanted.shape), [], None
    with progress("Fitting", "texts", len(texts)) as advance:
        for part in parts:
            rows = np.append(part, np.arange(len(texts), len(every)))
            kernels = _kernels(features, rows, tuning.sharpness)
            choice = choice or _best_choice(kernels, wanted[rows], len(part))
            own, scores = _solved(kernels, wanted[rows], *choice)
            duals[rows] += own / len(parts)
            left_out.append(scores[: len(part)] + shares)
            advance(len(part))
    assert choice is not None
    slope, intercept = _curve(np.vstack(left_out), truth[order])
    held_out = expit(slope * np.vstack(left_out) + intercept)
    *of_views, of_ngrams = slope * np.array(choice[0])
    views = (
        View(
            encoder,
            centre,
            Landmarks(points[: len(every)], tuning.sharpness),
            (weight * duals).astype("f4"),
        )
        for encoder, centre, points, weight in zip(
            features.encoders, features.centres, features.points, of_views, strict=True
        )
    )
    fit = ClassifierFit(
        tuple(labels),
        tuple(views),
        Hashing(),
        features.ngrams,
        (of_ngrams * (features.sparse.T @ duals)).astype(np.float32),
        (slope * shares + intercept).astype(np.float32),
        0.0,
        shares,
        None,
        np.zeros(len(labels)),
        threshold=_best_threshold(held_out, truth[order]),
        at_least_one=bool(truth.any(axis=1).all()),
    )
    if len(texts) >= _FEWEST_FOR_ACCURACY:
        right = (fit.decided(held_out) == (truth[order] > 0)).all(axis=1)
        fit = replace(fit, accuracy=float(right.mean()))
    labelled = list(map(LabelledText, records, texts, fit.named(truth > 0)))
    held = HeldOut(order, held_out, truth[order], 1.0, order[:0])
    return checked(fit, labelled, order[:_PART], held, features.others[:_MOST_COMPARED], tuning)


def _kernels(features: Features, rows: np.ndarray, sharpness: float) -> list[np.ndarray]:
    dense = [
        Landmarks(points[rows], sharpness).likeness(points[rows]) for points in features.points
    ]
    return [*dense, (features.sparse[rows] @ features.sparse[rows].T).toarray()]


def _solved(
    kernels: list[np.ndarray], wanted: np.ndarray, shares: tuple[float, ...], penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """The dual weights, and each row's scores had it been left out."""
    inverse = np.linalg.inv(np.tensordot(shares, kernels, 1) + penalty * np.eye(len(wanted)))
    duals = inverse @ wanted
    return duals, wanted - duals / inverse.diagonal()[:, None]


def _best_choice(
    kernels: list[np.ndarray], wanted: np.ndarray, real: int
) -> tuple[tuple[float, ...], float]:
    """The kernels' shares and the penalty that do best on the rows that are real texts."""
    splits = [(1 - s, s) for s in _ENCODER_SHARES] if len(kernels) > 2 else [(1.0,)]
    mixes = [(*(d * s for s in split), 1 - d) for d in _DENSE_SHARES for split in splits]
    rows = np.r_[: min(real, _PART // 3), real : len(wanted)]
    some = [kernel[np.ix_(rows, rows)] for kernel in kernels]

    def error(choice: tuple[tuple[float, ...], float]) -> float:
        misses = _solved(some, wanted[rows], *choice)[1] - wanted[rows]
        return float(np.square(misses[rows < real]).sum())

    return min(product(mixes, _PENALTIES), key=error)


def _curve(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Platt's scaling, with one curve for all labels, since most have few examples."""

    def loss(curve: np.ndarray) -> float:
        odds = curve[0] * scores + curve[1]
        prior = np.square((curve - _USUAL_CURVE) / [3, 1.5]).sum() / 2
        return float(prior + (np.logaddexp(0, odds) - truth * odds).sum())

    return minimize(loss, _USUAL_CURVE, bounds=[(1, 40), (-20, 5)]).x


def _best_threshold(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """For micro-F1. The decisions are blurred, so that no one label picks the threshold."""
    odds, cuts = np.log(probabilities / (1 - probabilities).clip(1e-12)), np.linspace(-2.5, 0, 26)
    decisions = (expit(3 * (odds - cut)) for cut in cuts)
    f1 = [(said * truth).sum() / (said.sum() + truth.sum()) for said in decisions]
    return float(expit(cuts[np.argmax(f1)]))


def fit_concepts(
    encoders: Sequence[TextVectors],
    meanings: dict[Any, str],
    unlabelled: Sequence[str],
    tuning: ClassifierTuning = TUNING,
) -> ClassifierFit:
    """A text has the concepts that it is unusually near to, on one scale for all."""
    texts, count = list(meanings.values()), len(meanings)
    pool = list(filter(has_words, unlabelled[:: len(unlabelled) // _MOST_COMPARED + 1]))
    views, bias = [], 0.0
    for encoder in encoders:
        landmarks = Landmarks(unit_rows(encoder.encode(texts)), _NEARLY_LINEAR)
        view = View(encoder, np.zeros(encoder.dim, "f4"), landmarks, np.eye(count, dtype="f4"))
        cut, slope = (
            np.exp(_NEARLY_LINEAR * (tuning.concept_cosine - 1)),
            _CONCEPT_SLOPE / _NEARLY_LINEAR,
        )
        if len(pool) >= _FEWEST_COMPARED:
            parts = (view.points(pool[at : at + 500]) for at in range(0, len(pool), 500))
            likeness = np.vstack(list(map(landmarks.likeness, parts)))
            spread = max(float(likeness.std()), 1e-4)
            cut, slope = likeness.mean() + tuning.concept_deviations * spread, 1.5 / spread
        views.append(replace(view, weights=view.weights * np.float32(slope / len(encoders))))
        bias -= float(slope * cut) / len(encoders)
    ngrams, sparse = fit_ngrams(texts, {"words": 1}, len("".join(texts)))
    fit = ClassifierFit(
        tuple(meanings),
        tuple(views),
        Hashing(),
        ngrams,
        np.zeros((sparse.shape[1], count), np.float32),
        np.full(count, bias, np.float32),
        0.0,
        np.full(count, 1 / count),
        None,
        np.zeros(count),
        threshold=0.5,
    )
    labelled = [LabelledText(n, text, [name]) for n, (name, text) in enumerate(meanings.items())]
    none = HeldOut(
        np.zeros(0, int), np.zeros((0, count)), np.zeros((0, count)), 0.0, np.zeros(0, int)
    )
    return checked(fit, labelled, np.arange(count), none, pool, tuning)
