"""What held-out labels say about a fit: its report, its shares' errors and its scope."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .examples import KEPT_CHARS, Examples, Scope
from .model import ClassifierFit
from .results import ClassScores, LabelledText, Report, Suspect
from .shares import ShareEstimator
from .tuning import ClassifierTuning

_MOST_SUSPECTS, _MOST_SIGNS = 500, 1000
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
    landmarks: np.ndarray,
    held: HeldOut,
    pool: Sequence[str],
    tuning: ClassifierTuning,
) -> ClassifierFit:
    """`landmarks` are the labelled rows that each view begins with. `pool` is unlabelled."""
    short = [example._replace(text=example.text[:KEPT_CHARS]) for example in labelled]
    fit = replace(fit, examples=Examples([short[row] for row in landmarks.tolist()], fit.hashing))
    found = fit.probabilities(pool)[0]
    every = np.vstack([found, held.probabilities[: len(held.rows) * (held.randomness > 0.5)]])
    usual = every.mean(axis=0) if len(every) else fit.shares
    expected = _expected_accuracy(fit, found, held) if len(pool) else None
    return replace(
        fit,
        estimator=held.estimator(usual),
        scope=_scope(fit, labelled, landmarks, held, pool, found, tuning.scope_margin),
        report=_report(fit, short, held, expected),
    )


def _expected_accuracy(fit: ClassifierFit, found: np.ndarray, held: HeldOut) -> float:
    """The mean confidence, less half of what the confidence in held-out labels was too high by.

    Their accuracy itself would mislead, since users label the doubtful rows.
    """
    expected = float(fit.confidences(found).mean())
    if fit.accuracy is None:
        return expected
    # As many texts are of classes that were never labelled as of those labelled once (Good 1953).
    unseen = held.randomness * len(held.lone) / (len(held.rows) + len(held.lone))
    excess = float(fit.confidences(held.probabilities).mean()) - fit.accuracy
    return float(np.clip((1 - unseen) * (expected - held.randomness * excess / 2), 0, 1))


def _scope(
    fit: ClassifierFit,
    labelled: Sequence[LabelledText],
    landmarks: np.ndarray,
    held: HeldOut,
    pool: Sequence[str],
    found: np.ndarray,
    margin: float,
) -> Scope:
    """Without held-out labels, most of the unlabelled texts are taken to belong."""
    some = slice(None, None, len(held.rows) // _MOST_SIGNS + 1)
    if len(rows := held.rows[some]):
        texts = [labelled[row].text for row in rows.tolist()]
        signs = fit.signs(texts, held.probabilities[some], rows[:, None] == landmarks)
    else:
        signs = fit.signs(pool[:_MOST_SIGNS], found[:_MOST_SIGNS])
    usual = np.array(_USUAL_SIGNS["labels" if len(rows) else "names"])
    return Scope.fit(signs, usual[:, np.arange(signs.shape[1]).clip(max=2)], margin)


def _report(
    fit: ClassifierFit, labelled: Sequence[LabelledText], held: HeldOut, expected: float | None
) -> Report:
    decided, truth = fit.decided(held.probabilities), held.truth > 0
    hits, said, had = ((marks).sum(axis=0).tolist() for marks in (decided & truth, decided, truth))
    counts = np.rint(fit.shares * len(labelled)).astype(int).tolist()
    classes = {
        label: ClassScores(count, hit / says if says else None, hit / has if has else None)
        for label, count, hit, says, has in zip(fit.labels, counts, hits, said, had, strict=True)
    }
    chances = np.where(truth, held.probabilities, 1 - held.probabilities).min(axis=1)
    wrong = np.flatnonzero((decided != truth).any(axis=1))
    wrong = wrong[np.argsort(chances[wrong], kind="stable")[:_MOST_SUSPECTS]]
    suspects = [
        Suspect(**labelled[row]._asdict(), predicted=predicted, probability=chance)
        for row, predicted, chance in zip(
            held.rows[wrong].tolist(),
            fit.named(decided[wrong]),
            chances[wrong].tolist(),
            strict=True,
        )
    ]
    return Report(classes, suspects, len(held.rows), expected)
