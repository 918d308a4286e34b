"""The one classifier that every row shares, and the draws of few labels."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.svm import LinearSVC

DRAWS = 10
TEST_TEXTS = 1000  # with few labels, where the draws matter more than the test's size
_COSTS = (0.4, 1.0, 2.5)
_VALIDATION_TEXTS = 2000


def fit_svm(features: Any, labels: np.ndarray, cost: float = 1.0) -> LinearSVC:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        return LinearSVC(C=cost, dual=True, tol=0.3, random_state=0).fit(features, labels)


def best_cost(features: Any, labels: np.ndarray) -> float:
    """Chosen on a sample of the training rows, half of which is held out."""
    rows = np.random.default_rng(0).permutation(len(labels))[: 2 * _VALIDATION_TEXTS]
    fit, check = train_test_split(rows, test_size=0.5, random_state=0)
    scores = [
        accuracy(features[fit], labels[fit], features[check], labels[check], c) for c in _COSTS
    ]
    return _COSTS[int(np.argmax(scores))]


def accuracy(
    train: Any, train_labels: np.ndarray, test: Any, test_labels: np.ndarray, cost: float = 1.0
) -> float:
    return 100 * float(fit_svm(train, train_labels, cost).score(test, test_labels))


def draw_shots(labels: np.ndarray, shots: int, draw: int) -> np.ndarray:
    """So many rows of each class. A draw's larger samples hold its smaller ones."""
    order = np.random.default_rng(draw).permutation(len(labels))
    return np.concatenate([order[labels[order] == label][:shots] for label in np.unique(labels)])


def some_test_rows(labels: np.ndarray, count: int = TEST_TEXTS) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(labels))[:count]
