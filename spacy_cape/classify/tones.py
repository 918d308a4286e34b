"""What a text's tone says about its class: a line for each class, which is flat for topics."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp
from scipy.stats import norm

from .._util.vectors import unit_rows
from ..corpus.analysed import Analysed
from ..text.vectors import TextVectors
from .experts import TrainingSplit
from .tuning import ClassifierTuning

_WITHIN, _PRIOR_TEXTS = 0.15, 5  # the usual variance of tone in a class, and its weight
_BETWEEN, _NAMED_BETWEEN = 0.15, 0.05  # that of the means of classes that differ in tone
_LOG_ODDS = -3.0  # that they do
_VARIANCE_FACTORS = np.geomspace(1 / 8, 8, 201)
_NAMED_TONE = 0.5
_VERDICTS = """complaint criticism negative bad angry unhappy dissatisfied dislike
    praise compliment positive good happy satisfied"""


class ToneLines(NamedTuple):
    slopes: np.ndarray
    biases: np.ndarray

    @classmethod
    def fit(cls, tones: np.ndarray, split: TrainingSplit, named: np.ndarray) -> "ToneLines":
        """Linear discriminant analysis, as far as the classes are likely to differ in tone.

        `named` are the means that their names suggest.
        """
        rows, classes = np.flatnonzero(split.sample_weights), len(named)
        tones, targets = tones[rows], split.targets[rows]
        counts = np.bincount(targets, minlength=classes).clip(1)
        means = np.bincount(targets, tones, classes) / counts
        squares = np.square(tones - means[targets]).sum() + _PRIOR_TEXTS * _WITHIN
        freedom = max(len(rows) - classes, 0) + _PRIOR_TEXTS
        within = squares / freedom
        noise, usual = within / counts, means.mean()
        prior, between = (named, _NAMED_BETWEEN) if _opposed(named) else (usual, _BETWEEN)
        # A few texts of a class may agree by chance, so each variance that they allow is weighed.
        variances = within * _VARIANCE_FACTORS
        weights = -(freedom * np.log(variances) + squares / variances) / 2

        def evidence(centre: np.ndarray, spread: float) -> float:
            deviations = np.sqrt(spread + variances[:, None] / counts)
            return logsumexp(weights + norm.logpdf(means, centre, deviations).sum(axis=1))

        odds = evidence(prior, between) - evidence(usual, 0)
        chance = expit(odds + (-_LOG_ODDS if _opposed(named) else _LOG_ODDS))
        means = prior + (means - prior) * between / (between + noise)
        return cls._of(means, chance / within)

    @classmethod
    def from_names(cls, named: np.ndarray, tuning: ClassifierTuning) -> "ToneLines":
        return cls._of(named, tuning.names_tone[_opposed(named)])

    @classmethod
    def _of(cls, means: np.ndarray, precision: float) -> "ToneLines":
        lines = precision * np.array([means, -(means**2) / 2], np.float32)
        return cls(*(lines - lines.mean(axis=1, keepdims=True)))

    def scores(self, tones: np.ndarray) -> np.ndarray:
        return tones[:, None] * self.slopes + self.biases


def named_tones(names: Analysed, model: TextVectors, tuning: ClassifierTuning) -> np.ndarray:
    """The mean tone that each class's name suggests. "Poverty" has one, but is no verdict."""
    if not (tones := names.tones(model)).any():
        return tones
    cosines = unit_rows(names.vectors(model)) @ unit_rows(model.encode(_VERDICTS.split())).T
    is_verdict = (abs(tones) >= tuning.toned_name) & (cosines.max(axis=1) >= tuning.verdict_cosine)
    return np.sign(tones) * is_verdict * _NAMED_TONE


def _opposed(named: np.ndarray) -> bool:
    """Names are surely about tone only if some praise and some complain."""
    return bool(named.min() < 0 < named.max())
