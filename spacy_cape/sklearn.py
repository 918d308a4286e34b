"""CAPE and SCDV as scikit-learn transformers of raw texts."""

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .api import Cape
from .corpus.records import checked_texts
from .pipeline.folders import load_senses
from .pipeline.scdv_sources import fit_from
from .scdv.settings import Settings
from .senses.tagger import Tagger

__all__ = ["CapeVectorizer", "ScdvVectorizer"]
_TEXTS = "X must be a list, an array or a Series of texts"


class _TextVectorizer(TransformerMixin, BaseEstimator):
    _width: int

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def fit_transform(self, X: Iterable[str], y: Any = None) -> Any:
        texts = list(checked_texts(X, _TEXTS))  # X may be an iterator, good for one pass.
        return self.fit(texts).transform(texts)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        prefix = type(self).__name__.removesuffix("Vectorizer").lower()
        return np.array([f"{prefix}{column}" for column in range(self._width)], dtype=object)


class CapeVectorizer(_TextVectorizer):
    """Dense CAPE vectors. With `adapt`, `fit` adapts the model to the texts and ignores labels."""

    def __init__(
        self,
        model: str | Path | Cape = "default",
        *,
        adapt: bool = False,
        normalize: bool = True,
        dim: int | None = None,
        seed: int = 0,
        threads: int | None = 1,
    ) -> None:
        self.model, self.adapt, self.normalize = model, adapt, normalize
        self.dim, self.seed, self.threads = dim, seed, threads

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        texts = checked_texts(X, _TEXTS)
        cape = self.model if isinstance(self.model, Cape) else Cape.load(self.model)
        if self.adapt:
            cape = cape.adapt(texts, seed=self.seed, threads=self.threads)
        self.cape_ = Cape(cape._table.truncated(self.dim))
        self._width = self.cape_.dim
        return self

    def transform(self, X: Iterable[str]) -> np.ndarray:
        check_is_fitted(self)
        return self.cape_.encode(X, normalize=self.normalize, threads=self.threads)


class ScdvVectorizer(_TextVectorizer):
    """Sparse SCDV vectors, fitted on the texts that `fit` is given."""

    def __init__(
        self,
        model: str | Path | Cape = "default",
        *,
        vectors: str = "cape",
        adapt: bool = True,
        clusters: int = Settings.clusters,
        dim: int = Settings.dim,
        covariance: str = Settings.covariance,
        idf: bool = Settings.idf,
        sublinear: bool = Settings.sublinear,
        anisotropy: int | None = Settings.anisotropy,
        whitening: float = Settings.whitening,
        background: float = Settings.background,
        averaging: float = Settings.averaging,
        sparsity: float = Settings.sparsity,
        seed: int = 0,
        threads: int | None = 1,
    ) -> None:
        self.model, self.vectors, self.adapt = model, vectors, adapt
        self.clusters, self.dim, self.covariance = clusters, dim, covariance
        self.idf, self.sublinear, self.anisotropy = idf, sublinear, anisotropy
        self.whitening, self.background = whitening, background
        self.averaging, self.sparsity, self.seed, self.threads = averaging, sparsity, seed, threads

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        settings = Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})
        source: Any = self.model._table if isinstance(self.model, Cape) else self.model
        self._tagger = None
        if self.vectors == "senses":
            source = load_senses(source)
            self._tagger = Tagger(source)
        texts = checked_texts(X, _TEXTS)
        self._fit = fit_from(
            texts, self.vectors, source, settings, self.adapt, threads=self.threads
        )
        self._width, self.fingerprint_ = self._fit.width, self._fit.fingerprint
        return self

    def transform(self, X: Iterable[str]) -> scipy.sparse.csr_matrix:
        check_is_fitted(self)
        texts = checked_texts(X, _TEXTS)
        return self._fit.transform(list(self._tagger.stream(texts) if self._tagger else texts))
