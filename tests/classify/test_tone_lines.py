"""How far a few labelled texts are taken to show that their classes differ in tone."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import invgamma, norm

from spacy_cape.classify.tones import ToneLines


def test_the_doubt_about_the_variance_is_integrated_over():
    tones = np.array([[1, 1, 0.9], [0, 0.1, 0.2], [0.8, 0.9, 0.7], [-0.3, 0.3, 0]])
    means, squares = tones.mean(axis=1), 3 * tones.var(axis=1).sum() + 5 * 0.15
    variance = invgamma(13 / 2, scale=squares / 2)

    def evidence(between):
        def density(own):
            return (
                variance.pdf(own) * norm.pdf(means, means.mean(), (between + own / 3) ** 0.5).prod()
            )

        return quad(density, 0, 5, points=[0.05, 0.2])[0]

    chance, within = 1 / (1 + np.exp(3) * evidence(0) / evidence(0.15)), squares / 13
    expected = chance / within * (means - means.mean()) * 0.15 / (0.15 + within / 3)
    split = SimpleNamespace(targets=np.arange(4).repeat(3), sample_weights=np.ones(12))
    assert ToneLines.fit(tones.ravel(), split, np.zeros(4)).slopes == pytest.approx(
        expected, rel=0.01
    )
