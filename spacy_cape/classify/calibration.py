"""What held-out labels say of the unlabelled texts, however their rows were chosen.

Users label the most doubtful rows, so the labels are no sample of the rest. But doubt is a function
of the text, so a regression of the labels on the probabilities holds for all texts alike.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

_STEPS, _LONGEST_STEP = 15, 0.5
_MISFIT = 0.25  # in log odds, how far the regression itself may be off for the unlabelled texts
_STRETCH = 0.25  # of the gap between the labelled texts' rate and the others', which may remain
_SHARED = (0.7, 0.7, 0.7)  # the prior deviations of each regression's coefficients
_OF_A_LABEL, _OF_ACCURACY = (1.0, 0.4), (0.5, 0.3)


class Rate(NamedTuple):
    """Each member has an entry for each column."""

    mean: np.ndarray
    error: np.ndarray  # of that, as the mean of many such texts
    spread: np.ndarray  # the variance of one text


class Scored(NamedTuple):
    probabilities: np.ndarray  # (texts, labels)
    confidences: np.ndarray


def label_rates(held: Scored, truth: np.ndarray, pool: Scored) -> Rate:
    """How often the pool has each label, where a text may have several."""
    usual = _odds(pool.confidences).mean()

    def signs(scored: Scored) -> tuple[np.ndarray, np.ndarray]:
        """All labels as one column. A doubtful text has more of them than its odds say."""
        odds, doubt = _odds(scored.probabilities), _odds(scored.confidences)[:, None] - usual
        features = np.stack(np.broadcast_arrays(1, odds + 1, doubt), axis=-1)
        return odds.reshape(-1, 1), features.reshape(-1, 1, 3)

    weights, _ = _regression(*signs(held), truth.reshape(-1, 1), _SHARED)
    held_odds, pool_odds = (
        (odds + features @ weights[0]).reshape(-1, truth.shape[1])
        for odds, features in map(signs, (held, pool))
    )
    rate = _rate(held_odds, truth, pool_odds, -1, _OF_A_LABEL)
    return rate._replace(error=np.hypot(rate.error, _STRETCH * (truth.mean(axis=0) - rate.mean)))


def accuracy_rate(held: np.ndarray, right: np.ndarray, pool: np.ndarray) -> Rate:
    """From the confidences in held-out texts and in the pool's."""
    return _rate(_odds(held)[:, None], right[:, None], _odds(pool)[:, None], 0.5, _OF_ACCURACY)


def _rate(
    held: np.ndarray, truth: np.ndarray, pool: np.ndarray, pivot: float, prior: tuple[float, ...]
) -> Rate:
    """Each column's log odds are shifted, and stretched around the pivot."""
    of_held, of_pool = (np.stack(np.broadcast_arrays(1, o - pivot), axis=-1) for o in (held, pool))
    weights, precisions = _regression(held, of_held, truth, prior)
    chances = expit(pool + np.einsum("tcf,cf->tc", of_pool, weights))
    spreads = chances * (1 - chances)
    slopes = np.einsum("tc,tcf->cf", spreads, of_pool) / len(pool)
    variances = np.einsum("cf,cfg,cg->c", slopes, np.linalg.inv(precisions), slopes)
    spread = spreads.mean(axis=0)
    return Rate(chances.mean(axis=0), np.sqrt(variances + (_MISFIT * spread) ** 2), spread)


def _regression(
    odds: np.ndarray, features: np.ndarray, truth: np.ndarray, prior: tuple[float, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """A Bayesian logistic one for each column, on top of its odds: the mode and the precision."""
    weights, penalty = np.zeros(features.shape[1:]), np.diag(np.power(prior, -2))
    for _ in range(_STEPS):  # of Newton's method
        chances = expit(odds + np.einsum("tcf,cf->tc", features, weights))
        weighted = features * (chances * (1 - chances))[..., None]
        precisions = np.einsum("tcf,tcg->cfg", weighted, features) + penalty
        slopes = np.einsum("tc,tcf->cf", truth - chances, features) - weights @ penalty
        steps = np.linalg.solve(precisions, slopes[..., None])[..., 0]
        weights += steps.clip(-_LONGEST_STEP, _LONGEST_STEP)
    return weights, precisions


def _odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(probabilities.clip(1e-4, 1 - 1e-4))
