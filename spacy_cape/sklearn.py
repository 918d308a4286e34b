"""CAPE and SCDV as scikit-learn transformers of raw texts."""

from collections.abc import Iterable, Iterator
from typing import Any, Self, Unpack

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ._util.settings import declared, documented, spelled_out
from .api.cape import Cape, Model
from .api.scdv import Scdv
from .api.senses import Senses
from .readers.records import checked_texts
from .scdv.settings import ScdvOptions

__all__ = ["CapeVectorizer", "ScdvVectorizer"]

_TEXTS = "X must be a list, an array or a Series of texts"


class _TextVectorizer(TransformerMixin, BaseEstimator):
    _width: int

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def fit_transform(self, X: Iterable[str], y: Any = None) -> Any:
        """Fit, and then transform the same texts.

        Args:
            X: The texts.
            y: Ignored.

        Returns:
            What `transform` returns.

        Example:
            >>> CapeVectorizer(dim=8).fit_transform(["Bake the bread."]).shape
            (1, 8)
        """
        # An iterator is good for one pass. A Series must stay one, for its index to be kept.
        texts = list(X) if isinstance(X, Iterator) else X
        return self.fit(texts).transform(texts)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns.

        Args:
            input_features: Ignored.

        Returns:
            An array of names.

        Example:
            >>> list(CapeVectorizer(dim=2).fit([]).get_feature_names_out())
            ['cape0', 'cape1']
        """
        check_is_fitted(self)
        prefix = type(self).__name__.removesuffix("Vectorizer").lower()
        return np.array([f"{prefix}{column}" for column in range(self._width)], dtype=object)


class CapeVectorizer(_TextVectorizer):
    """Dense CAPE vectors. Once it is fitted, `cape_` is its `Cape`.

    Args:
        model: A pipeline's folder or name, or a `Cape`.
        adapt: Have `fit` adapt the model to the texts, without their labels.
        normalize: Scale each row to unit length.
        dim: Keep only the first dimensions.
        seed: The seed of adapting.
        threads: How many; None is one for each core.

    Example:
        >>> CapeVectorizer().fit_transform(["Bake the bread."]).shape
        (1, 384)
    """

    def __init__(
        self,
        model: Model = "default",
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
        """Load the model, and adapt it if asked.

        Args:
            X: The texts.
            y: Ignored.

        Returns:
            This vectorizer.

        Example:
            >>> texts = ["Install Zorvex.", "Restart Zorvex.", "Remove Zorvex."]
            >>> "zorvex" in CapeVectorizer(adapt=True).fit(texts).cape_.words
            True
        """
        texts = checked_texts(X, _TEXTS)
        cape = self.model if isinstance(self.model, Cape) else Cape.load(self.model)
        if self.adapt:
            cape = cape.adapt(texts, seed=self.seed, threads=self.threads)
        self.cape_ = cape.truncated(self.dim)
        self._width = self.cape_.dim
        return self

    def transform(self, X: Iterable[str]) -> np.ndarray:
        """Encode texts.

        Args:
            X: The texts.

        Returns:
            A float32 array with a row for each text.

        Example:
            >>> CapeVectorizer(dim=8).fit([]).transform(["Bake the bread."]).shape
            (1, 8)
        """
        check_is_fitted(self)
        return self.cape_.encode(X, normalize=self.normalize, threads=self.threads)


class ScdvVectorizer(_TextVectorizer):
    """Sparse SCDV vectors. Once it is fitted, `scdv_` is its `Scdv`.

    Args:
        model: A pipeline's folder or name, a `Cape` or a `Senses`.
        threads: How many; None is one for each core.
        **settings

    Example:
        >>> ScdvVectorizer(clusters=2).get_params()["covariance"]
        'spherical'
    """

    __doc__ = documented(__doc__, ScdvOptions)

    @spelled_out
    def __init__(
        self,
        model: Model | Senses = "default",
        *,
        threads: int | None = 1,
        **settings: Unpack[ScdvOptions],
    ) -> None:
        self.model, self.threads = model, threads
        for name, line in declared(ScdvOptions).items():
            setattr(self, name, settings.get(name, line.setting.default))

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Fit SCDV to the texts.

        Args:
            X: The texts.
            y: Ignored.

        Returns:
            This vectorizer.

        Example:
            >>> len(ScdvVectorizer(clusters=2).fit(["Bake the bread."]).scdv_.top_words())
            2
        """
        self.scdv_ = Scdv.fit(checked_texts(X, _TEXTS), **self.get_params(deep=False))
        self._width, self.fingerprint_ = self.scdv_.dim, self.scdv_.fingerprint
        return self

    def transform(self, X: Iterable[str]) -> scipy.sparse.csr_matrix:
        """Encode texts.

        Args:
            X: The texts.

        Returns:
            A float32 sparse matrix with a row for each text.

        Example:
            >>> vectorizer = ScdvVectorizer(clusters=2, dim=3, background=0)
            >>> vectorizer.fit(["Bake the bread."]).transform(["Slice the bread."]).shape
            (1, 6)
        """
        check_is_fitted(self)
        return self.scdv_.encode(X)
