"""Weighing the experts, which chooses the features and calibrates the confidence in one step."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

_TOGETHER, _APART = 0.35, 0.5  # prior deviations of the log weights: all as one, and each alone


def mix(scores: np.ndarray, targets: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The likeliest weights, given held-out scores of shape (experts, texts, classes).

    The prior keeps them near the `usual` ones while there are only a few texts to go by.
    """
    precision = np.linalg.inv(_TOGETHER**2 + _APART**2 * np.eye(len(usual)))
    right = np.arange(len(targets)), targets

    def loss(shifts: np.ndarray) -> tuple[float, np.ndarray]:
        weights = usual * np.exp(shifts)
        logs = log_softmax(np.tensordot(weights, scores, 1), axis=1)
        errors = np.exp(logs)
        errors[right] -= 1
        pull = precision @ shifts
        return shifts @ pull / 2 - logs[right].sum(), pull + weights * np.tensordot(scores, errors)

    start, bounds = np.zeros(len(usual)), [(-5, 3)] * len(usual)
    return usual * np.exp(minimize(loss, start, jac=True, bounds=bounds).x)
