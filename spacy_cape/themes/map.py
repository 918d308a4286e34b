"""A place on a flat map for every text: t-SNE on a sample, and the rest beside their neighbours."""

import numpy as np
from sklearn.manifold import TSNE

from .._util.vectors import principal_axes, unit_rows
from ..corpus.neighbours import nearest
from ..corpus.points import Points
from .clustering import unthreaded

_LANDMARKS, _AXES, _NEIGHBOURS = 1500, 32, 4
_PERPLEXITY, _STEPS, _ANGLE = 20, 350, 0.8
_BLOCK = 4096
_APART = 0.6  # Added to the distance between texts of different themes, so that themes show.
_SCATTER = 0.35  # in units of the landmarks' spacing, were they spread evenly


def map_places(points: Points, themes: np.ndarray) -> np.ndarray:
    """An x and a y from 0 to 1 for each of these points."""
    if len(points) < 2:
        return np.full((len(points), 2), 0.5)
    random = np.random.default_rng(0)
    groups = [random.permutation(np.flatnonzero(themes == theme)) for theme in np.unique(themes)]
    # Each theme has its share of the landmarks, rounded up, so that none goes without.
    chosen = [rows[: -(-len(rows) * _LANDMARKS // len(points))] for rows in groups]
    landmarks = np.concatenate(chosen)
    places = np.empty((len(points), 2))

    def reduced(rows: np.ndarray) -> np.ndarray:
        return unit_rows(points[rows] @ axes)

    with unthreaded():
        axes = principal_axes(points[landmarks])[1][:, :_AXES]
        places[landmarks] = _embedded(reduced(landmarks), themes[landmarks], random)
        for rows, own in zip(groups, chosen, strict=True):
            for start in range(len(own), len(rows), _BLOCK):
                rest = rows[start : start + _BLOCK]
                places[rest] = _beside(reduced(rest), reduced(own), places[own])
    # Copies of a text, and texts with the same neighbours, would hide one another.
    places += random.normal(0, _SCATTER * places.std() / len(landmarks) ** 0.5, places.shape)
    places -= places.min(axis=0)
    return places / places.max(axis=0)


def _embedded(points: np.ndarray, themes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    marked = np.hstack([points, _APART * np.eye(themes.max() + 1)[themes]])
    marked += random.normal(0, 1e-3, marked.shape)  # t-SNE divides by their spread.
    perplexity = min(_PERPLEXITY, len(points) / 4)
    # Strong attraction at first gathers the clusters, but it would draw a few points into a line.
    early = min(1 + len(points) / 200, 12)
    tsne = TSNE(perplexity=perplexity, early_exaggeration=early, max_iter=_STEPS, angle=_ANGLE)
    return tsne.set_params(random_state=0).fit_transform(unit_rows(marked))


def _beside(points: np.ndarray, landmarks: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The mean place of the nearest landmarks, in which the nearer count for more."""
    near = nearest(points, landmarks, min(_NEIGHBOURS, len(landmarks)))
    distances = np.linalg.norm(points[:, None] - landmarks[near], axis=2)
    weights = 1 / (distances**4 + 1e-9)
    return np.einsum("pn,pnd->pd", weights / weights.sum(axis=1, keepdims=True), places[near])
