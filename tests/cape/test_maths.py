"""BOCD against an enumeration, and the kernels against PyTorch."""

from itertools import pairwise, product
from typing import get_args

import networkx
import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal
from sklearn.metrics import ndcg_score
from support import made_up_corpus

from spacy_cape import Cape
from spacy_cape._kernels.segmenting import best_path, boundary_probabilities, gathered
from spacy_cape._util.vectors import mean_reciprocal_rank
from spacy_cape.cape.model import likelihood
from spacy_cape.cape.model.bocd import OnlineBocd
from spacy_cape.cape.objectives import objective_of
from spacy_cape.cape.objectives.paper import run_length_posterior
from spacy_cape.cape.settings import ObjectiveName
from spacy_cape.cape.training.kernel_model import KernelLearner
from spacy_cape.cape.training.thinc_model import ChangePointLoss, ThincLearner
from spacy_cape.evaluate.data.judged import Judged
from spacy_cape.evaluate.data.segmented import Segmented, scores, window_errors
from spacy_cape.evaluate.suites.geometry import modularity
from spacy_cape.segment.evidence import Evidence
from spacy_cape.text.vocabulary import Bags

HAZARD, S0 = 0.1, 0.3


def sentences(count, dim=3, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(0, 0.6, (count, dim)), random.uniform(0.05, 0.5, (count, dim))


def segmentations(count):
    for cuts in product([False, True], repeat=count - 1):
        yield [0, *(at + 1 for at, cut in enumerate(cuts) if cut)]


def run_density(x, s, s0):
    """With the topic integrated out, each dimension of a run is one multivariate normal."""
    columns = zip(x.T, s.T, strict=True)
    return np.prod([multivariate_normal.pdf(v, cov=np.diag(noise) + s0) for v, noise in columns])


def enumerated_run_lengths(x, s):
    weights = np.zeros(len(x))
    for starts in segmentations(len(x)):
        prior = HAZARD ** (len(starts) - 1) * (1 - HAZARD) ** (len(x) - len(starts))
        runs = [run_density(x[a:b], s[a:b], S0) for a, b in pairwise([*starts, len(x)])]
        weights[len(x) - starts[-1] - 1] += prior * np.prod(runs)
    return weights / weights.sum()


def test_bocd_matches_an_enumeration_of_all_segmentations():
    x, s = sentences(6)
    in_torch = run_length_posterior(torch.tensor(x[None]), torch.tensor(s[None]), HAZARD, S0)
    online = OnlineBocd(3, HAZARD)
    for t in range(6):
        expected = enumerated_run_lengths(x[: t + 1], s[: t + 1])
        online.observe(x[t], s[t], S0)
        np.testing.assert_allclose(in_torch[t][0].exp(), expected, rtol=1e-8)
        np.testing.assert_allclose(online.probabilities[::-1], expected, rtol=1e-8)


@pytest.mark.parametrize("m", [2, 3])
def test_the_papers_loss_is_equation_4(m):
    x, s = sentences(2 * m)
    true_runs = [enumerated_run_lengths(x[: t + 1], s[: t + 1])[t % m] for t in range(2 * m)]
    paper = objective_of({"objective": "paper", "dim": 3, "m": m, "s0": S0})
    loss, _ = paper.kernel_loss(np.hstack([x, s]).astype("f4"))
    assert -loss == pytest.approx((1 - HAZARD) * sum(true_runs), rel=1e-5)


def enumerated_odds(z, s, cut):
    """That the sentences are one run, against that a new one starts at `cut`."""
    weights = {}
    for starts in segmentations(len(z)):
        prior = HAZARD ** (len(starts) - 1) * (1 - HAZARD) ** (len(z) - len(starts))
        runs = [run_density(z[a:b], s[a:b], S0) for a, b in pairwise([*starts, len(z)])]
        weights[tuple(starts)] = prior * np.prod(runs)
    return weights[0,] / weights[0, cut]


@pytest.mark.parametrize("m", [2, 3, 6])
def test_the_change_point_loss_is_the_log_loss_of_the_enumerated_posterior(m):
    size, dim = 3, 4
    x, s = sentences(size * m, dim)
    s = s[:, :1].repeat(dim, axis=1)
    z = x / np.linalg.norm(x, axis=1, keepdims=True) * np.sqrt(dim * (S0 + s))
    rows = np.arange(size * m).reshape(size, m)
    joined = [[[*a[: m // 2], *b[m // 2 :]] for b in rows] for a in rows]
    odds = np.array([[enumerated_odds(z[at], s[at], m // 2) for at in row] for row in joined])
    settings = {"m": m, "s0": S0, "sharpness": dim, "run_length": 1 / HAZARD}
    bocd = objective_of({"objective": "bocd", **settings})
    log_odds = bocd.log_odds(torch.tensor(x), torch.tensor(s[:, :1]))
    np.testing.assert_allclose(log_odds.exp(), odds, rtol=1e-8)
    expected = 0
    for at, row in [*enumerate(odds), *enumerate(odds.T)]:
        continued = row[at] / size / (1 + row.mean())
        changed = 1 / (1 + np.delete(row, at).mean())
        expected -= ((1 - HAZARD) * np.log(continued) + HAZARD * np.log(changed)) / 2
    loss, _ = bocd.kernel_loss(np.hstack([x, s[:, :1]]).astype("f4"))
    assert loss == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("m", "dim"), [(2, 5), (3, 70)])
@pytest.mark.parametrize("name", get_args(ObjectiveName))
def test_kernel_losses_and_gradients_match_pytorch(name, m, dim):
    objective = objective_of({"objective": name, "m": m, "dim": dim})
    x, s = sentences(8 * objective.passage_rows, dim)
    pooled = np.hstack([x / 2, s if objective.variance_a_dimension else s[:, :1]]).astype("f4")
    loss, gradient = objective.kernel_loss(pooled)
    expected, expected_loss = ChangePointLoss(objective=name, m=m)(torch.tensor(pooled).double())
    assert loss / 8 == pytest.approx(expected_loss, rel=1e-4)
    assert expected[:, :dim].abs().max() > 0.01 < expected[:, dim:].abs().max()
    np.testing.assert_allclose(gradient, expected, atol=2e-4 * expected.abs().max().item())


def test_a_whole_batchs_rough_products_leave_the_gradient_within_a_hundredth():
    objective = objective_of({"dim": 130})
    x, s = sentences(2 * 301, 130)
    x[1::2] += x[::2] / 4
    pooled = np.hstack([x, s[:, :1]]).astype("f4")
    loss, gradient = objective.kernel_loss(pooled)
    expected, expected_loss = ChangePointLoss(objective="bocd")(torch.tensor(pooled).double())
    assert loss / 301 == pytest.approx(expected_loss, rel=1e-3)
    assert np.linalg.norm(gradient - expected.numpy()) < 0.01 * np.linalg.norm(expected)


@pytest.mark.parametrize("name", get_args(ObjectiveName))
def test_kernel_steps_match_the_thinc_models(name):
    objective = objective_of({"objective": name, "dim": 6, "rate": 0.1, "variance_rate": 0.1})
    random = np.random.default_rng(0)
    means = random.normal(size=(50, 6))
    ours, theirs = (objective.first_weights(means, np.ones(1)) for _ in range(2))
    learners = KernelLearner(ours, objective), ThincLearner.of(theirs, objective, "cpu")
    for _ in range(3):
        offsets = np.cumsum([0, 0, *random.integers(1, 9, 23)])  # The first sentence has no words.
        batch = Bags(random.integers(40, size=offsets[-1]).astype("i4"), offsets)
        first, second = (learner.step(batch, 0.5) for learner in learners)
        assert first == pytest.approx(second, rel=1e-4)
    assert np.abs(ours.means - means)[:40].mean() > 0.01 < np.abs(ours.variances - 1)[:40].mean()
    np.testing.assert_allclose(ours.means[40:], means[40:], rtol=1e-6)
    np.testing.assert_allclose(ours.rows, theirs.rows, atol=1e-3)


@pytest.mark.parametrize("setting", [{"s0": 0.5}, {"run_length": 3}, {"variance_rate": 0}])
def test_the_default_objectives_prior_hazard_and_variances_all_shape_the_means(setting):
    def means(**given):
        model = Cape.train(made_up_corpus(120), dim=8, passages=4000, threads=1, **given)
        return model.encode(model.words)

    assert np.abs(means(**setting) - means()).mean() > 0.005


@pytest.mark.parametrize("seed", range(3))
def test_the_segmenters_probabilities_match_an_enumeration(seed):
    x, s = sentences(7, dim=1, seed=seed)
    random = np.random.default_rng(seed)
    x, odds, words = 2 * x, random.normal(-1, 0.5, 7), np.append(0, random.integers(1, 9, 7))
    pulls = np.cumsum(x / s * S0**0.5, axis=0).astype("f4")
    evidence = Evidence(pulls, np.append(0, np.cumsum(S0 / s)), words.cumsum() * 1.0, odds, 0.0)
    every, shortness, unity = list(segmentations(7)), 3.0, 0.7

    def weight(a, b):
        prior = odds[a] - shortness / words[a + 1 : b + 1].sum() + unity * (b - a == 7)
        return np.exp(prior) * run_density(x[a:b], s[a:b], S0)

    weights = np.array([np.prod([weight(*run) for run in pairwise([*p, 7])]) for p in every])
    expected = weights @ [np.isin(range(7), starts) for starts in every] / weights.sum()
    found = boundary_probabilities(evidence, odds, 1.0, shortness, unity)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_segmenter_scores_a_run_as_training_does():
    pulls, precisions = np.float32([[1, 2], [3, -1]]), np.array([2.5, 0.5])
    evidence = Evidence(pulls.cumsum(0), np.append(0, precisions.cumsum()), np.arange(3.0), None, 0)
    factor = likelihood.log_bayes_factors(np.split(pulls, 2), np.split(precisions, 2)).item()
    change = boundary_probabilities(evidence, np.zeros(2), 1.0, 0.0, 0.0)[1]
    assert change == pytest.approx(1 / (1 + np.exp(factor)), rel=1e-5)


@pytest.mark.parametrize(("least", "most"), [(0, np.inf), (0, 6), (4, 9), (5, 5), (3, 3.5)])
@pytest.mark.parametrize("seed", range(4))
def test_the_best_path_within_limits_matches_an_enumeration(seed, least, most):
    random = np.random.default_rng(seed)
    gains, sizes = random.normal(0, 1, 8), np.append(0.0, random.integers(1, 4, 8).cumsum())

    def worth(starts):
        spans = np.diff(sizes[[*starts, 8]])
        return spans.max() <= most, -(spans < least).sum(), (gains[starts[1:]] + 0.2).sum()

    found = best_path(gains, 0.2, sizes, float(least), float(most))
    assert found.tolist() == max(segmentations(8), key=worth)


def test_a_boundary_of_unsure_place_counts_once():
    found = np.array([1, 0, 0.2, 0.4, 0.3, 0, 0, 0.1, 0])
    held = gathered(found, np.argsort(-found)[1:], np.arange(10.0), 1.0)
    np.testing.assert_allclose(held, [0, 0, 0, 0.9, 0, 0, 0, 0.1, 0], atol=1e-9)


def test_boundary_f1_pairs_each_boundary_once():
    document = Segmented(["."] * 48, [16, 32])  # A cut may be two units out.
    assert scores([document], [[14, 34]]).f1 == 100
    assert scores([document], [[15, 17, 35]]).f1 == pytest.approx(200 * 1 / 5)
    assert scores([document] * 2, [[16, 32], []]).f1 == pytest.approx(200 * 2 / 6)


def test_modularity_matches_networkx():
    vectors = sentences(6, dim=20)[0]
    graph = networkx.from_numpy_array(np.corrcoef(vectors))
    expected = networkx.community.modularity(graph, [{0, 1, 2}, {3, 4, 5}])
    assert modularity(vectors)[0] == pytest.approx(expected)


def test_ties_count_against_a_model():
    assert mean_reciprocal_rank(np.ones((4, 2)), np.ones((4, 2))) == 0.25
    assert mean_reciprocal_rank(np.eye(4), np.eye(4)) == 1


def test_pk_and_windowdiff_on_a_worked_example():
    document = Segmented(["s"] * 8, [4])  # Windows of 2; those from sentences 2 and 3 are cut.
    assert window_errors(document, [4]) == (0, 0)
    assert window_errors(document, []) == pytest.approx((100 * 2 / 6, 100 * 2 / 6))
    assert window_errors(document, [3, 4]) == pytest.approx((100 / 6, 100 * 2 / 6))


def test_ndcg_matches_scikit_learn():
    random = np.random.default_rng(0)
    grades, scores = random.integers(0, 4, (5, 30)), random.random((5, 30))
    data = Judged([], [], [{row: g for row, g in enumerate(each) if g} for each in grades])
    assert data.ndcg(np.argsort(-scores)) == pytest.approx(100 * ndcg_score(grades, scores, k=10))
