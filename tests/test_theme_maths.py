"""The k-means and the t-SNE of themes, against independent calculations."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import pdist, squareform
from scipy.stats import entropy
from sklearn.cluster import KMeans
from sklearn.manifold import TSNE, trustworthiness
from sklearn.preprocessing import normalize

from spacy_cape.themes.kmeans import converged, kmeans
from spacy_cape.themes.tsne import affinities, gradient, tsne


def blobs(seed, size=300, count=12):
    random = np.random.default_rng(seed)
    centres = random.normal(size=(count, 10))
    return normalize(centres[random.integers(count, size=size)] + random.normal(0, 0.5, (size, 10)))


@pytest.mark.parametrize("seed", range(4))
def test_clusters_are_as_tight_as_scikit_learns(seed):
    points = blobs(seed)
    labels = kmeans(points, 12, 8, seed)
    inertia = sum(points[labels == n].var(axis=0).sum() * (labels == n).sum() for n in range(12))
    assert inertia <= 1.001 * KMeans(12, n_init=8, random_state=seed).fit(points).inertia_


def test_lloyds_steps_end_where_scikit_learns_do():
    points = blobs(0)
    theirs = KMeans(5, init=points[:5], tol=0).fit(points)
    centres, labels = converged(points, points[:5])
    np.testing.assert_allclose(centres, theirs.cluster_centers_)
    assert labels.tolist() == theirs.labels_.tolist()


def test_no_cluster_is_left_empty():
    points = blobs(0, size=6)
    assert sorted(converged(points, points[[0] * 6])[1]) == list(range(6))
    assert set(kmeans(np.ones((5, 2)), 3, 2, 0)) == {0, 1, 2}


def test_each_point_has_as_many_neighbours_as_the_perplexity():
    angles = np.linspace(0, 2 * np.pi, 50, endpoint=False)  # On a circle, links are mutual.
    links = affinities(np.c_[np.cos(angles), np.sin(angles)], 7.5).toarray()
    assert links.sum() == pytest.approx(1) and not links.diagonal().any()
    np.testing.assert_allclose(np.exp(entropy(links, axis=1)), 7.5, rtol=0.01)


def test_the_gradient_is_that_of_the_divergence():
    links, places = affinities(blobs(0, size=70), 5), np.random.default_rng(0).normal(size=(70, 2))

    def divergence(flat):
        closeness = 1 / (1 + pdist(flat.reshape(-1, 2), "sqeuclidean"))
        return entropy(squareform(links.toarray().astype(float)), closeness)

    wanted = approx_fprime(places.ravel(), divergence, 1e-6).reshape(-1, 2)
    np.testing.assert_allclose(gradient(places, links, 1), wanted, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_a_small_map_is_not_drawn_into_a_line(seed):
    places = tsne(blobs(seed, size=40, count=4))
    narrow, wide = np.linalg.eigvalsh(np.cov(places.T)) ** 0.5
    assert narrow > wide / 3


def test_the_map_keeps_neighbours_as_well_as_scikit_learns():
    points = blobs(1)
    theirs = TSNE(max_iter=400, random_state=0).fit_transform(points)
    assert trustworthiness(points, tsne(points)) > trustworthiness(points, theirs) - 0.005


@pytest.mark.parametrize("size", [2, 3, 4, 7, 20])
@pytest.mark.parametrize("spread", [1e-3, 1])
def test_a_few_points_stay_on_the_map(size, spread):
    points = normalize(1 + spread * np.random.default_rng(size).normal(size=(size, 8)))
    places = tsne(points)
    assert np.abs(places).max() < 100 and places.any()
