"""What held-out labels say about a fit: its report, its shares' errors and its scope."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..corpus.analysed import OPENING_CHARS, Analysed
from ..text.privacy import IsPublic
from .calibration import Scored, accuracy_rate, label_rates
from .examples import Examples, Scope, example_ngrams, pooled
from .folds import FOLDS
from .model import ClassifierFit
from .ngrams import Sparse
from .results import ClassScores, LabelledText, Report, Suspect
from .shares import DEVIATIONS, ShareEstimator
from .tuning import ClassifierTuning

_SUSPECT = 0.25  # A label that is less probable than this looks wrong.
_SUSPECT_SHARE, _FEWEST_SUSPECTS, _MOST_SUSPECTS = 0.06, 5, 100  # how many may be listed
_MOST_SIGNS, _FEWEST_COMPARED = 1000, 50
_MOST_CELLS = 200_000  # of texts times labels, in a regression
_CHOSEN_ERROR = 0.1  # of the accuracy, where the labelled texts were plainly picked
# The confidence, and the cosines by n-grams and by vectors, of texts that belong: high and low.
_USUAL_SIGNS = {
    "labels": ((0.9, 0.4, 0.6), (0.5, 0.1, 0.2)),
    "names": ((0.9, 0.1, 0.4), (0.5, 0, 0.1)),
}


class HeldOut(NamedTuple):
    rows: np.ndarray  # among the labelled texts
    probabilities: np.ndarray  # from fits that did not see them
    truth: np.ndarray  # ones and zeros
    randomness: float  # the probability that they are a random sample
    lone: np.ndarray  # the classes with one example, which could not be held out

    def estimator(self, usual: np.ndarray) -> ShareEstimator:
        """Without its one example, a class would have got no more than its usual probability."""
        probabilities = np.vstack([self.probabilities, np.tile(usual, (len(self.lone), 1))])
        truth = np.vstack([self.truth, np.eye(len(usual))[self.lone]])
        return ShareEstimator.fit(usual, probabilities, truth, self.randomness)


def checked(
    fit: ClassifierFit,
    labelled: Sequence[LabelledText],
    corpus: Analysed,
    landmarks: np.ndarray,
    held: HeldOut,
    pool: Analysed,
    is_public: IsPublic,
    tuning: ClassifierTuning,
) -> ClassifierFit:
    """`corpus` is labelled, and each view begins with its `landmarks`. `pool` is unlabelled."""
    short = [example._replace(text=str(example.text)[:OPENING_CHARS]) for example in labelled]
    kept = [short[row] for row in landmarks.tolist()]
    ngrams, rows = example_ngrams(corpus.take(landmarks), is_public)
    owners = _rarest_labels(fit, kept)
    fit = replace(fit, examples=Examples(kept, fit.hashing, ngrams, pooled(rows, owners), owners))
    found = fit.probabilities(pool)[0]
    return replace(
        fit,
        estimator=_estimator(fit, found, held),
        scope=_scope(fit, corpus, landmarks, rows, held, pool, found, tuning.scope_margin),
        report=_report(fit, short, held, found),
    )


def _rarest_labels(fit: ClassifierFit, examples: Sequence[LabelledText]) -> np.ndarray:
    """The number of each one's, or one more than the last for a text that has none."""
    numbers = {label: number for number, label in enumerate(fit.labels)}
    lists = (own.label if fit.multi_label else [own.label] for own in examples)
    each = ([numbers[label] for label in labels] for labels in lists)
    return np.array([min(own, key=fit.shares.item, default=len(numbers)) for own in each])


def _estimator(fit: ClassifierFit, found: np.ndarray, held: HeldOut) -> ShareEstimator:
    """`found` has the unlabelled texts' probabilities."""
    if fit.multi_label and len(found) >= _FEWEST_COMPARED and len(held.rows):
        usual, some = found.mean(axis=0), slice(None, None, held.truth.size // _MOST_CELLS + 1)
        own, pool = (Scored(p, fit.confidences(p)) for p in (held.probabilities[some], found))
        rates = label_rates(own, held.truth[some], pool)
        return held.estimator(usual)._replace(bias=usual - rates.mean, error=rates.error)
    every = np.vstack([found, held.probabilities[: len(held.rows) * (held.randomness > 0.5)]])
    return held.estimator(every.mean(axis=0) if len(every) else fit.shares)


def _accuracy(
    fit: ClassifierFit, found: np.ndarray, held: HeldOut
) -> tuple[float | None, tuple[float, float] | None]:
    """On the unlabelled texts, with its interval."""
    if fit.accuracy is None or not len(found):
        return float(fit.confidences(found).mean()) if len(found) else None, None
    right = (fit.decided(held.probabilities) == (held.truth > 0)).all(axis=1)
    rate = accuracy_rate(fit.confidences(held.probabilities), right, fit.confidences(found))
    # As many texts are of classes that were never labelled as of those labelled once (Good 1953).
    unseen = held.randomness * len(held.lone) / (len(held.rows) + len(held.lone))
    expected = (1 - unseen) * rate.mean.item()
    errors = rate.error.item(), _CHOSEN_ERROR * (1 - held.randomness) ** 2, unseen * expected / 2
    reach = DEVIATIONS * math.hypot(*errors, math.sqrt(rate.spread.item() / len(found)))
    return expected, (max(expected - reach, 0), min(expected + reach, 1))


def _scope(
    fit: ClassifierFit,
    corpus: Analysed,
    landmarks: np.ndarray,
    ngrams: Sparse,
    held: HeldOut,
    pool: Analysed,
    found: np.ndarray,
    margin: float,
) -> Scope:
    """Without held-out labels, most of the unlabelled texts are taken to belong."""
    some = slice(None, None, len(held.rows) // _MOST_SIGNS + 1)
    if len(rows := held.rows[some]):
        assert fit.examples
        copies, signs = corpus.copies, np.empty((len(rows), 2 + len(fit.views)))
        for fold in range(FOLDS):  # A text must not be in the pool that it is compared with.
            own = copies[rows] % FOLDS == fold
            pools = pooled(ngrams, fit.examples.owners, copies[landmarks] % FOLDS != fold)
            signs[own] = replace(fit, examples=replace(fit.examples, pools=pools)).signs(
                corpus.take(rows[own]),
                held.probabilities[some][own],
                copies[rows[own], None] == copies[landmarks],
            )
    else:
        signs = fit.signs(pool[:_MOST_SIGNS], found[:_MOST_SIGNS])
    usual = np.array(_USUAL_SIGNS["labels" if len(rows) else "names"])
    return Scope.fit(signs, usual[:, np.arange(signs.shape[1]).clip(max=2)], margin)


def _report(
    fit: ClassifierFit, labelled: Sequence[LabelledText], held: HeldOut, found: np.ndarray
) -> Report:
    decided, truth = fit.decided(held.probabilities), held.truth > 0
    hits, said, had = ((marks).sum(axis=0).tolist() for marks in (decided & truth, decided, truth))
    counts = np.rint(fit.shares * sum(own.record >= 0 for own in labelled)).astype(int).tolist()
    classes = {
        label: ClassScores(count, hit / says if says else None, hit / has if has else None)
        for label, count, hit, says, has in zip(fit.labels, counts, hits, said, had, strict=True)
    }
    most = int(np.clip(len(held.rows) * _SUSPECT_SHARE, _FEWEST_SUSPECTS, _MOST_SUSPECTS))
    chances = np.where(truth, held.probabilities, 1 - held.probabilities).min(axis=1)
    wrong = np.flatnonzero((decided != truth).any(axis=1) & (chances < _SUSPECT))
    wrong = wrong[np.argsort(chances[wrong], kind="stable")[:most]]
    suspects = [
        Suspect(**labelled[row]._asdict(), predicted=predicted, probability=chance)
        for row, predicted, chance in zip(
            held.rows[wrong].tolist(),
            fit.named(decided[wrong]),
            chances[wrong].tolist(),
            strict=True,
        )
    ]
    return Report(classes, suspects, len(held.rows), *_accuracy(fit, found, held))
