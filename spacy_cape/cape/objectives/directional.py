"""What the objectives share that read only the direction of a sentence's mean."""

import numpy as np

from ..._util.vectors import principal_axes, unit_rows
from ...corpus.sampling import PassageSampler
from ..model.weights import rare_entry_size
from .base import Objective

_UNKNOWN_SIZE = 1.3  # of an unknown word's entries, against the rarest words'
_COMMON_WORDS = 1000
_AXIS_PASSAGES = 10_000


class Directional(Objective):
    """No axis is special, so a word has one variance and the finished vectors may be turned."""

    passages_a_sentence = 3
    first_range, first_variance = 1.0, 3.0
    shortest_context = 2

    def finished_means(
        self, means: np.ndarray, is_pair: np.ndarray, passages: PassageSampler
    ) -> tuple[np.ndarray, float]:
        """Turned to the sentences' principal axes, so that the first dimensions say the most."""
        means = means.copy()
        means[~is_pair] = _without_band_means(means[~is_pair])
        sentences = passages.pairs(0, _AXIS_PASSAGES, m=2, reach=0.0, evenness=self.recipe.evenness)
        means = means @ principal_axes(unit_rows(sentences.sums(means)))[1]
        return means, _UNKNOWN_SIZE * rare_entry_size(means[~is_pair])


def _without_band_means(means: np.ndarray) -> np.ndarray:
    """Centre each octave of ranks. Rare words share a direction that says only they are rare."""
    start = _COMMON_WORDS
    while start + _COMMON_WORDS <= len(means):
        end = 2 * start if 2 * start + _COMMON_WORDS <= len(means) else len(means)
        means[start:end] -= means[start:end].mean(axis=0)
        start = end
    return means
