"""Fitting SCDV: idf, the anisotropy adjustment, the mixture and the threshold."""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from .._util.progress import log
from .._util.settings import changed
from .._util.vectors import principal_axes, unit_rows
from ..corpus.packed import PackedCorpus
from ..errors import CapeError, warn
from ..text.vectors import WordVectors
from .model import WORD_BLOCK, ScdvFit, adjusted
from .settings import ScdvSettings

_SMALLEST_SHARE = 0.01
_THRESHOLD_DOCUMENTS = 500


def fit_scdv(
    table: WordVectors, corpus: PackedCorpus, settings: ScdvSettings, senses: str | None = None
) -> ScdvFit:
    rows = table.vocabulary.rows_of(corpus.vocabulary.words)
    documents = len(corpus.documents) - 1
    frequencies = corpus.document_frequencies(rows, len(table.vocabulary))
    common = np.argsort(-frequencies, kind="stable")[: settings["mixture_words"] or None]
    common = common[frequencies[common] > 0]
    if len(common) < 2:
        raise CapeError(
            f"The corpus has {len(common)} word(s) that the word vectors know. Give more text, or "
            "a model for its language with --model."
        )
    settings = _within_reach(settings, len(common), table.dim)
    centre, projection = _adjustment(unit_rows(table.means(common)), settings)
    vectors = adjusted(table, centre, projection)
    clusters, shares = _memberships(vectors, common, settings)
    idf = np.log((1 + documents) / (1 + frequencies)) + 1
    fit = ScdvFit(
        table, settings, centre, projection, clusters, shares, idf.astype("f2"), 0.0, senses
    )
    extremes = []
    for document in np.unique(np.linspace(0, documents - 1, _THRESHOLD_DOCUMENTS).astype(int)):
        vector = fit.compose(corpus.document_bags(document, document + 1).renumbered(rows))[0]
        extremes.append((vector.min(), vector.max()))
    return replace(
        fit, threshold=float(settings["sparsity"] * np.abs(np.mean(extremes, axis=0)).mean())
    )


def _within_reach(settings: ScdvSettings, words: int, width: int) -> ScdvSettings:
    removed = settings["anisotropy"] or 0
    if removed >= width:
        raise CapeError(f"anisotropy is {removed}; it must be below the vectors' width, {width}.")
    if settings["clusters"] > words:
        log.warning("The corpus has %d known words, so SCDV gets that many clusters.", words)
    dim = min(settings["dim"], width - removed)
    if dim < settings["dim"] and "dim" in changed(ScdvSettings, settings):
        warn(f"dim is {settings['dim']}, and the word vectors leave only {dim}, which SCDV gets.")
    return {**settings, "clusters": min(settings["clusters"], words), "dim": dim}


def _adjustment(vectors: np.ndarray, settings: ScdvSettings) -> tuple[np.ndarray, np.ndarray]:
    """All but the top: the mean to subtract, and the principal directions to keep."""
    centre = vectors.mean(axis=0) * np.float32(settings["anisotropy"] is not None)
    removed = settings["anisotropy"] or 0
    sizes, axes = principal_axes(vectors - centre)
    scaled = axes * sizes.clip(1e-2 * sizes.mean() + 1e-12) ** -np.float32(settings["whitening"])
    return centre, scaled[:, removed : removed + settings["dim"]]


def _memberships(
    vectors: np.ndarray, common: np.ndarray, settings: ScdvSettings
) -> tuple[np.ndarray, np.ndarray]:
    mixture = GaussianMixture(
        settings["clusters"],
        covariance_type=settings["covariance"],
        max_iter=settings["rounds"],
        reg_covar=0.1 / settings["dim"],
        init_params="k-means++",
        tol=0.05,
        random_state=settings["seed"],
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Later rounds move only a few words.
        mixture.fit(vectors[common])
    clusters, shares, kept = [], [], settings["clusters_a_word"] or None
    for start in range(0, len(vectors), WORD_BLOCK):
        posterior = mixture.predict_proba(vectors[start : start + WORD_BLOCK])
        likeliest = np.argsort(-posterior, axis=1)[:, :kept]
        share = np.take_along_axis(posterior, likeliest, axis=1)
        clusters.append(likeliest.astype(np.uint16))
        shares.append(
            np.where(share >= (_SMALLEST_SHARE if kept else 0), share, 0).astype(np.float16)
        )
    return np.vstack(clusters), np.vstack(shares)
