"""Several labels a text: by kernel ridge from labelled texts, and by cosine from a code book."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, cast

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from .._util.progress import progress
from .._util.vectors import unit_rows
from ..corpus.analysed import Analysed
from ..text.vectors import TextVectors, WordVectors
from .code_book import DescribedCodes
from .cross_validation import HeldOut, checked
from .features import Features
from .kernel import Landmarks
from .model import ClassifierFit, View
from .ngrams import Hashing, fit_ngrams
from .results import LabelledText
from .tones import ToneLines, named_tones
from .tuning import TUNING, ClassifierTuning

_PART = 2000  # texts that are solved for at once. The solutions for all parts are averaged.
# So that the time is linear in the labels: the names that join a part, and the labels that settings
# are chosen by.
_MOST_NAMES, _MOST_JUDGED = 500, 200
_DENSE_SHARES, _ENCODER_SHARES, _PENALTIES = (0.25, 0.5, 0.75), (0.25, 0.5, 0.75), (0.1, 0.25, 0.6)
_FEWEST_FOR_ACCURACY, _MOST_COMPARED = 10, 3000
_USUAL_CURVE = np.array([8.0, -3.5])  # the slope and intercept from a score to its log odds
_USUAL_WITH_BOOK, _BOOK = np.array([5.0, 3.0, 2.0, -3.8]), np.array([6.0, 3.0, -3.2])
_CONCEPT_SLOPE, _FEWEST_COMPARED = 12.0, 50
_CONCEPT_TONE = 4  # Tone counts so much less, where a text may have no concept at all.
_NEARLY_LINEAR = 0.1  # a sharpness at which the kernel is all but the cosine itself


def worded_labels(labels: Sequence[Any]) -> dict[int, str]:
    """The names that say something, by their labels' numbers."""
    names = {n: str(label).replace("_", " ") for n, label in enumerate(labels)}
    return {n: name for n, name in names.items() if any(map(str.isalpha, name))}


def fit_multilabel(
    encoders: Sequence[TextVectors],
    corpus: Analysed,
    truth: np.ndarray,
    labels: Sequence[Any],
    seed: int,
    records: Sequence[int],
    descriptions: Sequence[str] | None = None,
    tuning: ClassifierTuning = TUNING,
) -> ClassifierFit:
    """`truth` has a row of ones and zeros for each of the first texts. After them come the
    `worded_labels`, or else all the `descriptions`, and then the unlabelled texts."""
    texts, names = corpus[: len(truth)], worded_labels(labels)
    names = names if descriptions is None else dict(enumerate(descriptions))
    random = np.random.default_rng(seed)
    copies = random.permutation(len(texts))[texts.copies]
    order = np.argsort(copies, kind="stable")  # at random, with copies together
    shuffled = corpus.take(np.r_[order, len(texts) : len(corpus)])
    features = Features.of(encoders, shuffled, len(texts) + len(names), len(labels), random, tuning)
    every = features.labelled
    shares = truth.mean(axis=0)
    # A label's name is one more example of it.
    named = np.eye(len(labels))[list(names)] * tuning.name_weight
    # A line on tone comes first, and the regression learns what that leaves.
    tones = every[: len(texts)].tones(encoders[0])
    centred = tones - tones.mean()
    by_tone = centred @ truth[order] / (centred @ centred + tuning.tone_penalty)
    of_tone = centred[:, None] * by_tone
    wanted = np.vstack([truth[order] - of_tone, named]) - shares
    groups = np.append(copies[order], -1 - np.arange(len(names)))
    parts = _parts(copies[order])
    rarest = np.sort(np.argsort(shares[list(names)], kind="stable")[:_MOST_NAMES])
    judged = np.sort(np.argsort(-shares, kind="stable")[:_MOST_JUDGED])
    duals, left_out, choice = np.zeros(wanted.shape), [], None
    with progress("Fitting", "texts", len(texts)) as advance:
        for part in parts:
            rows = np.append(part, len(texts) + rarest)
            kernels = _kernels(features, rows, tuning.sharpness)
            choice = choice or _best_choice(kernels, wanted[np.ix_(rows, judged)], groups[rows])
            own, scores = _solved(kernels, wanted[rows], groups[rows], *choice)
            duals[rows] += own / len(parts)
            left_out.append(scores[: len(part)] + shares)
            advance(len(part))
    assert choice is not None
    scores = np.vstack(left_out) + of_tone
    book = (
        None
        if descriptions is None
        else DescribedCodes.of(descriptions, encoders[0], features.both)
    )
    signs = np.array([scores, *(book.signs(every[: len(texts)], encoders[0]) if book else ())])
    some = np.arange(0, len(labels), len(labels) // (_MOST_JUDGED + 1) + 1)
    curves = _curves(signs[..., some], truth[np.ix_(order, some)], shares > 0)
    slope, intercept = curves[0], curves[-1]
    held_out = expit(np.einsum("stc,sc->tc", signs, curves[:-1]) + intercept)
    *of_views, of_ngrams = np.outer(choice[0], slope)
    views = (
        View(
            encoder,
            centre,
            Landmarks(points[: len(every)], tuning.sharpness),
            (weight * duals).astype("f4"),
        )
        for encoder, centre, points, weight in zip(
            encoders, features.centres, features.points, of_views, strict=True
        )
    )
    fit = ClassifierFit(
        tuple(labels),
        tuple(views),
        Hashing(),
        features.ngrams,
        (of_ngrams * (features.sparse.T @ duals)).astype(np.float32),
        (slope * (shares - tones.mean() * by_tone) + intercept).astype(np.float32),
        0.0,
        shares,
        None,
        np.zeros(len(labels)),
        (slope * by_tone).astype(np.float32),
        threshold=_best_threshold(held_out[:, some], truth[np.ix_(order, some)]),
        at_least_one=bool(truth.any(axis=1).all()),
        code_book=book and book._replace(weights=curves[1:-1].astype(np.float32)),
    )
    if len(texts) >= _FEWEST_FOR_ACCURACY:
        right = (fit.decided(held_out) == (truth[order] > 0)).all(axis=1)
        fit = replace(fit, accuracy=float(right.mean()))
    labelled = list(map(LabelledText, records, texts, fit.named(truth > 0)))
    held = HeldOut(order, held_out, truth[order], 1.0, order[:0])
    pool = features.others[:_MOST_COMPARED]
    shown = order[:_PART]
    if descriptions and len(texts) <= _PART:  # Their points follow those of the texts.
        labelled += [
            LabelledText(-1, *own) for own in zip(descriptions, ([x] for x in labels), strict=True)
        ]
        texts, shown = corpus[: len(labelled)], np.r_[order, len(texts) : len(labelled)]
    return checked(fit, labelled, texts, shown, held, pool, features.is_public, tuning)


def _parts(groups: np.ndarray) -> list[np.ndarray]:
    """Runs of rows that end where a group of copies does, unless that group is very large."""
    count = -(-len(groups) // _PART)
    even = np.arange(1, count) * len(groups) // count
    starts = groups.searchsorted(groups[even])
    cuts = np.where(even - starts < _PART // 4, starts, even)
    return np.split(np.arange(len(groups)), cuts)


def _kernels(features: Features, rows: np.ndarray, sharpness: float) -> list[np.ndarray]:
    dense = [
        Landmarks(points[rows], sharpness).likeness(points[rows]) for points in features.points
    ]
    return [*dense, (features.sparse[rows] @ features.sparse[rows].T).toarray()]


def _solved(
    kernels: list[np.ndarray],
    wanted: np.ndarray,
    groups: np.ndarray,
    shares: tuple[float, ...],
    penalty: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The dual weights, and each row's scores had it been left out with its group of copies."""
    inverse = np.linalg.inv(np.tensordot(shares, kernels, 1) + penalty * np.eye(len(wanted)))
    duals = inverse @ wanted
    misses = duals / inverse.diagonal()[:, None]
    numbers, sizes = np.unique(groups, return_counts=True)
    for rows in (np.flatnonzero(groups == number) for number in numbers[sizes > 1]):
        misses[rows] = np.linalg.solve(inverse[np.ix_(rows, rows)], duals[rows])
    return duals, wanted - misses


def _best_choice(
    kernels: list[np.ndarray], wanted: np.ndarray, groups: np.ndarray
) -> tuple[tuple[float, ...], float]:
    """The kernels' shares and the penalty that do best on the texts. Names' groups are negative."""
    real = int((groups >= 0).sum())
    splits = [(1 - s, s) for s in _ENCODER_SHARES] if len(kernels) > 2 else [(1.0,)]
    mixes = [(*(d * s for s in split), 1 - d) for d in _DENSE_SHARES for split in splits]
    rows = np.r_[: min(real, _PART // 3), real : len(wanted)]
    some = [kernel[np.ix_(rows, rows)] for kernel in kernels]

    def error(choice: tuple[tuple[float, ...], float]) -> float:
        misses = _solved(some, wanted[rows], groups[rows], *choice)[1] - wanted[rows]
        return float(np.square(misses[rows < real]).sum())

    return min(product(mixes, _PENALTIES), key=error)


def _curves(signs: np.ndarray, truth: np.ndarray, have_examples: np.ndarray) -> np.ndarray:
    """For each label, the slope of its log odds on each sign, and the intercept.

    The first sign is what the labels taught, and any others are the code book's. Labels share one
    curve, since most have few examples. Those with none go by the code book alone.
    """
    if len(signs) == 1:
        return np.repeat(_curve(signs, truth, _USUAL_CURVE)[:, None], len(have_examples), axis=1)
    seen = truth.any(axis=0)
    both = _curve(signs[..., seen], truth[:, seen], _USUAL_WITH_BOOK)
    alone = np.append(0, _curve(signs[1:, :, seen], truth[:, seen], _BOOK))
    return np.where(have_examples, both[:, None], alone[:, None])


def _curve(signs: np.ndarray, truth: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Platt's scaling."""
    inputs = np.vstack([signs.reshape(len(signs), -1), np.ones(truth.size)])
    deviations = np.append(np.full(len(signs), 3.0), 1.5)

    def loss(curve: np.ndarray) -> tuple[float, np.ndarray]:
        odds, off = curve @ inputs, (curve - usual) / deviations
        value = off @ off / 2 + (np.logaddexp(0, odds) - truth.ravel() * odds).sum()
        return float(value), off / deviations + inputs @ (expit(odds) - truth.ravel())

    bounds = [(1, 40), *[(0, 40)] * (len(signs) - 1), (-20, 5)]
    return minimize(loss, usual, jac=True, bounds=bounds).x


def _best_threshold(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """For micro-F1. The decisions are blurred, so that no one label picks the threshold."""
    odds, cuts = np.log(probabilities / (1 - probabilities).clip(1e-12)), np.linspace(-2.5, 0, 26)
    decisions = (expit(3 * (odds - cut)) for cut in cuts)
    f1 = [(said * truth).sum() / (said.sum() + truth.sum()) for said in decisions]
    return float(expit(cuts[np.argmax(f1)]))


def fit_concepts(
    encoders: Sequence[TextVectors],
    names: Sequence[Any],
    corpus: Analysed,
    tuning: ClassifierTuning = TUNING,
) -> ClassifierFit:
    """A text has the concepts that it is unusually near to, on one scale for all.

    The first texts describe them, and the rest are unlabelled.
    """
    texts, count = corpus[: len(names)], len(names)
    pool = corpus[count :: (len(corpus) - count) // _MOST_COMPARED + 1]
    pool = pool.take(np.flatnonzero(pool.has_words))
    views, bias = [], 0.0
    for encoder in encoders:
        landmarks = Landmarks(unit_rows(texts.vectors(encoder)), _NEARLY_LINEAR)
        view = View(encoder, np.zeros(encoder.dim, "f4"), landmarks, np.eye(count, dtype="f4"))
        cut, slope = (
            np.exp(_NEARLY_LINEAR * (tuning.concept_cosine - 1)),
            _CONCEPT_SLOPE / _NEARLY_LINEAR,
        )
        if len(pool) >= _FEWEST_COMPARED:
            parts = (view.points(batch) for _, batch in pool.batches(500))
            likeness = np.vstack(list(map(landmarks.likeness, parts)))
            spread = max(float(likeness.std()), 1e-4)
            cut, slope = likeness.mean() + tuning.concept_deviations * spread, 1.5 / spread
        views.append(replace(view, weights=view.weights * np.float32(slope / len(encoders))))
        bias -= float(slope * cut) / len(encoders)
    is_public = texts.publicity(cast(WordVectors, encoders[0]).vocabulary)
    ngrams, sparse = fit_ngrams(texts, {"words": 1}, len("".join(texts)), is_public)
    fit = ClassifierFit(
        tuple(names),
        tuple(views),
        Hashing(),
        ngrams,
        np.zeros((sparse.shape[1], count), np.float32),
        np.full(count, bias, np.float32),
        0.0,
        np.full(count, 1 / count),
        None,
        np.zeros(count),
        ToneLines.from_names(named_tones(texts, encoders[0], tuning), tuning).slopes
        / _CONCEPT_TONE,
        threshold=0.5,
    )
    labelled = [LabelledText(n, texts[n], [name]) for n, name in enumerate(names)]
    none = HeldOut(
        np.zeros(0, int), np.zeros((0, count)), np.zeros((0, count)), 0.0, np.zeros(0, int)
    )
    return checked(fit, labelled, texts, np.arange(count), none, pool, is_public, tuning)
