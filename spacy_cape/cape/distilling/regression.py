"""Distillation: training rows so that each span's sum points where a teacher's vector does."""

import numpy as np

from ..._util.progress import progress
from ...text.vocabulary import Bags
from ..model.weights import Weights

_PASSES, _BATCH, _FEWEST_STEPS = 4, 256, 200
_RATE, _DAMPING = 0.3, 1e-6
_SHORTEST_NORM = 1e-3


def distil(first: np.ndarray, spans: Bags, targets: np.ndarray, seed: int) -> np.ndarray:
    """Rows after AdaGrad from `first`, whose entries are about 1. `targets` have unit length."""
    weights = Weights.of(first, 1.0, 1, _DAMPING)
    random, count = np.random.default_rng(seed), len(targets)
    size = int(np.clip(_PASSES * count // _FEWEST_STEPS, 1, _BATCH))
    order = np.concatenate([random.permutation(count) for _ in range(_PASSES)])
    with progress("Distilling", "spans", len(order)) as advance:
        for at in range(0, len(order), size):
            rows = order[at : at + size]
            batch = spans.take(rows)
            pooled = weights.pool(batch)
            gradient = np.zeros_like(pooled)
            gradient[:, : weights.dim] = cosine_gradient(pooled[:, : weights.dim], targets[rows])
            weights.update(batch, gradient, rate=_RATE * (1 - at / len(order)), variance_rate=0.0)
            advance(len(rows))
    return weights.means


def cosine_gradient(x: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Of the loss Σ (1 - cos(x, target))."""
    norms = np.linalg.norm(x, axis=1, keepdims=True).clip(_SHORTEST_NORM)
    units = x / norms
    return (np.einsum("nd,nd->n", units, targets)[:, None] * units - targets) / norms
