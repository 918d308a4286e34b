"""Three ways to score each class. Each is fitted once for each set of rows that it may see."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from .graph import spread
from .kernel import Landmarks
from .ngrams import Sparse
from .tuning import ClassifierTuning

_STUDENTS_LANDMARKS = 1200


class Ridge(NamedTuple):
    landmarks: Landmarks
    weights: np.ndarray

    @classmethod
    def fit(
        cls, landmarks: Landmarks, points: np.ndarray, shares: np.ndarray, penalty: float
    ) -> "Ridge":
        return cls(landmarks, landmarks.ridge(points, _centred(shares), penalty))

    def scores(self, points: np.ndarray) -> np.ndarray:
        return self.landmarks.scores(points, self.weights)


class Svm(NamedTuple):
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(cls, features: Sparse, targets: np.ndarray, cost: float) -> "Svm":
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            warnings.filterwarnings("ignore", "The number of unique classes")
            svm = LinearSVC(C=cost, dual=True, tol=0.3, random_state=0).fit(features, targets)
        weights, bias = np.ascontiguousarray(svm.coef_.T, "f4"), svm.intercept_.astype("f4")
        if len(bias) == 1:  # Two classes share one plane.
            return cls(np.hstack([-weights, weights]), np.hstack([-bias, bias]))
        return cls(weights, bias)

    def scores(self, features: Sparse) -> np.ndarray:
        return features @ self.weights + self.bias


def taught_students(
    teachers: Sequence[Ridge],
    seen: Sequence[np.ndarray],
    known: np.ndarray,
    points: np.ndarray,
    graph: Sparse,
    tuning: ClassifierTuning,
) -> list[Ridge]:
    """A student for each teacher, which hears only of the labels that its teacher has `seen`.

    The first of the `points` are labelled, as the rows of `known`. Students learn from the rest.
    """
    lessons = []
    for teacher, rows in zip(teachers, seen, strict=True):
        beliefs = _beliefs(teacher.scores(points), tuning.belief)
        beliefs[rows] = tuning.label_weight * known[rows]
        # The root keeps the runners-up apart from the hopeless, which calibration needs.
        shares = spread(graph, beliefs, tuning.from_neighbours)[len(known) :]
        lessons.append(_centred(np.sqrt(shares)))
    unlabelled = points[len(known) :]
    landmarks = Landmarks(unlabelled[:_STUDENTS_LANDMARKS], tuning.sharpness)
    weights = landmarks.ridge(unlabelled, np.hstack(lessons), tuning.penalty)
    return [Ridge(landmarks, own) for own in np.hsplit(weights, len(teachers))]


def _beliefs(scores: np.ndarray, belief: float) -> np.ndarray:
    """Rough probabilities, whatever the scores' scale."""
    lead = (scores.max(axis=1) - scores.mean(axis=1)).mean()
    return softmax(scores * (belief / max(lead, 1e-6)), axis=1)


def _centred(shares: np.ndarray) -> np.ndarray:
    return shares - shares.mean(axis=1, keepdims=True)
