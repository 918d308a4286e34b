"""Small operations on rows of vectors."""

import numpy as np


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Rows at unit length. Rows of zeros stay zeros."""
    norms = lengths(vectors)[..., None]
    return vectors / np.where(norms > 0, norms, 1)


def centred(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """How each text's direction differs from the corpus's, at unit length."""
    return unit_rows(unit_rows(vectors) - centre)


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...d,...d->...", vectors, vectors))


def mean_cosine(sums: np.ndarray, sizes: np.ndarray | int) -> np.ndarray:
    """Between two different unit vectors of each cluster, from its sum. It is 1 with no pair."""
    pairs = sizes * (sizes - 1)
    return np.where(pairs > 0, (np.square(sums).sum(axis=-1) - sizes) / np.maximum(pairs, 1), 1)


def mean_reciprocal_rank(queries: np.ndarray, answers: np.ndarray) -> float:
    """Each query should find the answer in its own row, by cosine. Ties count against it."""
    cosines = unit_rows(queries) @ unit_rows(answers).T
    ranks = (~(cosines < cosines.diagonal()[:, None] - 1e-7)).sum(axis=1)
    return float((1 / ranks).mean())


def principal_axes(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean squares about the origin, largest first, and their directions as columns."""
    sizes, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64) / len(vectors))
    sizes, axes = sizes[::-1].clip(0), axes[:, ::-1]
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return sizes.astype(np.float32), (axes * signs).astype(np.float32)


def rarity(counts: np.ndarray, half: float = 1e-3) -> np.ndarray:
    """Smooth inverse frequency: near 1 for rare words, and 0.5 at a frequency of `half`."""
    return (half / (half + counts / max(counts.sum(), 1))).astype(np.float32)
