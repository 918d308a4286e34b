"""What the numbers of labels say about the sizes of the classes, which may be nothing.

A user may label a random sample, so many of each class, or one class first. In the first case the
labels' shares are the best evidence there is. In the others, a class with more labels covers more
of the space and would draw texts that are not its own.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse
from scipy.special import softmax

_POWERS = np.linspace(0, 1, 11)  # The classes' shares go as this power of their numbers of labels.
_QUOTA_KEPT = 0.7  # how often someone who labels so many of each class gives one just that many
_RESAMPLES, _MOST_ROWS = 60, 2000
_MOST_BAGS = 10


class LabelMix(NamedTuple):
    randomness: float  # the probability that the labelled texts are a random sample
    caps: np.ndarray  # how many of each class's examples an expert may see at once

    def weights(self, targets: np.ndarray) -> np.ndarray:
        """Each example's, so that its class weighs as much as its cap."""
        return (self.caps / np.bincount(targets))[targets]

    def bags(self, rows: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
        """Subsets of these rows that keep to the caps, and take a class's examples in turns."""
        members = np.split(
            rows[np.argsort(targets[rows], kind="stable")], np.bincount(targets[rows]).cumsum()[:-1]
        )
        pairs = list(zip(members, self.caps.tolist(), strict=True))
        count = min(max(-(-len(own) // cap) for own, cap in pairs), _MOST_BAGS)
        return [
            np.sort(np.hstack([np.roll(own, -bag * cap)[:cap] for own, cap in pairs]))
            for bag in range(count)
        ]


def label_mix(points: np.ndarray, targets: np.ndarray, random: np.random.Generator) -> LabelMix:
    """The first of the `points` have the `targets`, and any others are unlabelled."""
    counts = np.bincount(targets)
    fits = np.zeros(len(_POWERS))
    if len(points) > len(targets) and np.ptp(counts):
        power, error = _matching_power(points, targets, random)
        fits = -0.5 * ((_POWERS - power) / error) ** 2
    # A random sample; a quota for each class; or labels that only lean towards the large classes.
    by_chance = np.log([2 * len(_POWERS), *[1] * len(_POWERS)]) + np.append(fits[-1], fits)
    odds = softmax(np.append(by_chance, np.log(len(_POWERS)) + _quota_log_odds(counts) + fits[0]))
    beliefs = odds[1:-1] + odds[0] * (_POWERS == 1) + odds[-1] * (_POWERS == 0)
    power, usual = _POWERS[np.searchsorted(beliefs.cumsum(), 0.5)], np.median(counts)
    caps = np.minimum(counts, np.ceil(usual * (counts / usual) ** power - 1e-9)).astype(int)
    return LabelMix(float(odds[0]), caps)


def _quota_log_odds(counts: np.ndarray) -> float:
    """How much likelier these counts are under a quota than by chance."""
    quota, mean = np.bincount(counts).argmax(), max(counts.mean() - 1, 0.1)
    by_chance = np.log1p(-1 / (mean + 1)) * (counts - 1) - np.log(mean + 1)  # geometric, from 1
    kept = np.where(counts == quota, np.log(_QUOTA_KEPT) - by_chance, -np.inf)
    each = np.logaddexp(kept, np.log(1 - _QUOTA_KEPT))
    return float(each.sum() - each.max())  # One class only showed what the quota is.


def _matching_power(
    points: np.ndarray, targets: np.ndarray, random: np.random.Generator
) -> tuple[float, float]:
    """The power at which the classes' means mix to the mean of all texts, and its error."""
    rows = random.permutation(len(targets))[:_MOST_ROWS]
    offsets = points[rows] - points.mean(axis=0)
    products = offsets @ offsets.T
    np.fill_diagonal(products, 0)  # A text's own noise would favour the classes with many labels.
    own = np.unique(targets[rows], return_inverse=True)[1]
    counts = np.bincount(own)
    members = scipy.sparse.csr_array((np.ones(len(own)), (own, np.arange(len(own)))))
    within = float(((members @ products) * members).sum() / max(counts @ (counts - 1), 1))
    even, given = np.full(len(counts), 1 / len(counts)), counts / counts.sum()

    def share_given(weights: np.ndarray) -> float:
        """Of the way from even shares to the labels' own."""
        weights = weights / (members @ weights)[own]
        a, b = weights * even[own], weights * (given - even)[own]
        along = products @ b
        slope = a @ along + within * (a @ b)
        return float(-slope / max(b @ along + within * (b @ b), 1e-12))

    found = [share_given(random.exponential(size=len(own))) for _ in range(_RESAMPLES)]
    shares = counts ** _POWERS[:, None]
    ways = (shares / shares.sum(axis=1, keepdims=True) - even) @ (given - even)
    ways /= max(ways[-1], 1e-12)
    middle = np.clip(share_given(np.ones(len(own))), 0, 1)
    error = max(np.subtract(*np.percentile(found, [84, 16])) / 2, 0.1)
    return float(np.interp(middle, ways, _POWERS)), float(error)
