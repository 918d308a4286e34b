"""Weighing the experts, which chooses the features and calibrates the confidence in one step."""

import numpy as np
from scipy.special import log_softmax

from .tuning import ClassifierTuning

_MATCHING_STEPS = 20


def log_probabilities(scores: np.ndarray, evening_out: float) -> np.ndarray:
    """A softmax, once the texts' scores are partly evened out in scale.

    A text that is far from every example scores faintly. Among many classes, its best class then
    stands out more than a plain softmax would say.
    """
    return log_softmax(scores / _spreads(scores) ** _power(scores, evening_out), axis=1)


def mix(
    scores: np.ndarray,
    targets: np.ndarray,
    sample_weights: np.ndarray,
    usual: np.ndarray,
    tuning: ClassifierTuning,
    second: np.ndarray,
) -> np.ndarray:
    """The likeliest weights, given held-out scores of shape (experts, texts, classes).

    `sample_weights` weigh the texts, and `second` marks the experts of a second encoder.

    The prior keeps them near the `usual` ones while there are only a few texts to go by.
    """
    from scipy.optimize import minimize

    own = tuning.apart**2 * np.eye(len(usual)) + tuning.encoder_apart**2 * np.outer(second, second)
    precision = np.linalg.inv(tuning.together**2 + own)
    scores, power = scores.astype(np.float64), _power(scores, tuning.evening_out)

    def weights(shifts: np.ndarray) -> np.ndarray:
        """Scaled so that evening out leaves a typical text as it was."""
        plain = usual * np.exp(shifts)
        return plain * _spreads(np.tensordot(plain, scores, 1)).mean() ** (power / (1 - power))

    def loss(shifts: np.ndarray) -> float:
        logs = log_probabilities(np.tensordot(weights(shifts), scores, 1), tuning.evening_out)
        return (
            shifts @ precision @ shifts / 2
            - sample_weights @ logs[np.arange(len(targets)), targets]
        )

    start, bounds = np.zeros(len(usual)), [(-4, 3)] * len(usual)
    return weights(minimize(loss, start, bounds=bounds, tol=1e-6).x)


def offsets_towards(logs: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """What to add to each class's log probabilities for their mean probability to be `shares`."""
    offsets = np.zeros(len(shares))
    for _ in range(_MATCHING_STEPS):
        offsets += np.log(shares / np.exp(log_softmax(logs + offsets, axis=1)).mean(axis=0))
    return offsets


def _spreads(scores: np.ndarray) -> np.ndarray:
    return scores.std(axis=1, keepdims=True).clip(1e-12)


def _power(scores: np.ndarray, evening_out: float) -> float:
    """None for two classes, where the spread is all the evidence that there is."""
    return evening_out * (1 - 2 / scores.shape[-1])
