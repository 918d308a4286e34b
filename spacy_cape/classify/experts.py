"""The ways to score each class. Each is fitted once for each set of rows that it may see."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from .._util.vectors import unit_rows
from .graph import spread
from .kernel import Landmarks
from .ngrams import Sparse
from .tuning import ClassifierTuning

_STUDENTS_LANDMARKS = 1200


_MOST_SVM_CLASSES = 300  # Its time goes as the classes times the examples.


class TrainingSplit(NamedTuple):
    """The labelled rows that one fit may see. An expert is the mean of its fits on the bags."""

    targets: np.ndarray  # of all labelled rows
    bags: list[np.ndarray]
    balance: float  # At 1 each class weighs the same, and at 0 each example does.

    def weights(self, rows: np.ndarray) -> np.ndarray:
        weights = np.bincount(self.targets[rows])[self.targets[rows]] ** -self.balance
        return weights / weights.mean()

    def one_hot(self, rows: np.ndarray) -> Sparse:
        entries = np.ones(len(rows), np.float32), self.targets[rows], np.arange(len(rows) + 1)
        return Sparse(entries, shape=(len(rows), self.targets.max() + 1))

    @property
    def sample_weights(self) -> np.ndarray:
        """Each labelled row's mean weight, which is zero for one that is held out."""
        total = np.zeros(len(self.targets))
        for rows in self.bags:
            total[rows] += self.weights(rows) / len(self.bags)
        return total


class Ridge(NamedTuple):
    landmarks: Landmarks
    weights: np.ndarray

    @classmethod
    def fit(
        cls, landmarks: Landmarks, points: np.ndarray, split: TrainingSplit, penalty: float
    ) -> "Ridge":
        each = [
            landmarks.ridge(points[rows], split.one_hot(rows), penalty, split.weights(rows))
            for rows in split.bags
        ]
        return cls(landmarks, _centred(np.mean(each, axis=0)))

    def scores(self, points: np.ndarray) -> np.ndarray:
        return self.landmarks.scores(points, self.weights)


class Svm(NamedTuple):
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(cls, features: Sparse, split: TrainingSplit, cost: float) -> "Svm":
        few = split.targets.max() < _MOST_SVM_CLASSES
        one = _planes if few and features.shape[1] else _class_means
        weights, biases = zip(
            *(one(features, split, rows, cost) for rows in split.bags), strict=True
        )
        return cls(np.mean(weights, axis=0), np.mean(biases, axis=0))

    def scores(self, features: Sparse) -> np.ndarray:
        return features @ self.weights + self.bias


def _planes(features: Sparse, split: TrainingSplit, rows: np.ndarray, cost: float) -> Svm:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "The number of unique classes")
        svm = LinearSVC(C=cost, dual=True, tol=0.3, random_state=0)
        svm.fit(features[rows], split.targets[rows], split.weights(rows))
    weights, bias = np.ascontiguousarray(svm.coef_.T, "f4"), svm.intercept_.astype("f4")
    if len(bias) == 1:  # Two classes share one plane.
        return Svm(np.hstack([-weights, weights]), np.hstack([-bias, bias]))
    return Svm(weights, bias)


def _class_means(features: Sparse, split: TrainingSplit, rows: np.ndarray, _: float) -> Svm:
    """Among very many classes, each plane is nearly its class's mean direction anyway."""
    means = unit_rows((split.one_hot(rows).T @ features[rows]).toarray())
    return Svm(2 * np.ascontiguousarray(means.T), np.zeros(len(means), np.float32))


def drawn_means(points: np.ndarray, split: TrainingSplit, tuning: ClassifierTuning) -> Ridge:
    """Each class's mean direction, moved towards the unlabelled texts that it draws."""
    rows, unlabelled = np.flatnonzero(split.sample_weights), points[len(split.targets) :]
    means = own = unit_rows(split.one_hot(rows).T @ points[rows])
    for _ in range(tuning.mean_steps):
        drawn = np.eye(len(own), dtype=np.float32)[(unlabelled @ means.T).argmax(axis=1)]
        means = unit_rows(own + unit_rows(drawn.T @ unlabelled))
    return Ridge(Landmarks(means, tuning.sharpness), _centred(np.eye(len(own), dtype=np.float32)))


def taught_students(
    teachers: Sequence[Ridge],
    splits: Sequence[TrainingSplit],
    points: np.ndarray,
    graph: Sparse,
    tuning: ClassifierTuning,
) -> list[Ridge]:
    """A student for each teacher, which hears only of the labels in its teacher's split.

    The first of the `points` are labelled. Students learn from the rest.
    """
    taught, labelled = [], len(splits[0].targets)
    for teacher, split in zip(teachers, splits, strict=True):
        beliefs, rows = (
            _beliefs(teacher.scores(points), tuning.belief),
            np.flatnonzero(split.sample_weights),
        )
        sample_weights = tuning.label_weight * split.sample_weights[rows, None]
        beliefs[rows] = sample_weights * split.one_hot(rows).toarray()
        # The root keeps the runners-up apart from the hopeless, which calibration needs.
        shares = spread(graph, beliefs, tuning.from_neighbours)[labelled:]
        taught.append(_centred(np.sqrt(shares)))
    unlabelled = points[labelled:]
    landmarks = Landmarks(unlabelled[:_STUDENTS_LANDMARKS], tuning.sharpness)
    weights = landmarks.ridge(unlabelled, np.hstack(taught), tuning.penalty)
    return [Ridge(landmarks, own) for own in np.hsplit(weights, len(teachers))]


def _beliefs(scores: np.ndarray, belief: float) -> np.ndarray:
    """Rough probabilities, whatever the scores' scale."""
    lead = (scores.max(axis=1) - scores.mean(axis=1)).mean()
    return softmax(scores * (belief / max(lead, 1e-6)), axis=1)


def _centred(shares: np.ndarray) -> np.ndarray:
    return shares - shares.mean(axis=1, keepdims=True)
