"""The rows of the classification tables. Each is fitted on training text alone."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from .._util.settings import settled
from .._util.vectors import unit_rows
from .._util.workers import Workers
from ..api.cape import Cape
from ..api.scdv import Scdv
from ..api.senses import Senses
from ..corpus.packing import packed
from ..readers.records import Reading
from ..scdv.fitting import fit_scdv
from ..scdv.plain_vectors import PlainVectors
from ..scdv.settings import ScdvSettings
from . import peers
from .context import Context
from .data.labelled import Labelled

Row = tuple[str, Any, Any]  # a name, and features of the training and the test texts
TF_IDF, SCDV, SENSES = "TF-IDF", "SCDV over CAPE", "SCDV over the bundled senses"
_WORD2VEC_CHARS = 30_000_000  # Small sets get more passes, up to this much text in all.


def tf_idf(data: Labelled) -> tuple[Any, Any]:
    vectorizer = TfidfVectorizer(sublinear_tf=True)
    return vectorizer.fit_transform(data.train), vectorizer.transform(data.test)


def feature_rows(context: Context, data: Labelled) -> Iterator[Row]:
    words = tf_idf(data)
    yield TF_IDF, *words
    yield "mean of CAPE", *_dense(context.table.encode, data)
    yield "mean of CAPE, adapted", *_dense(context.adapted(data.name).encode, data)
    fit = Scdv.fit(data.train, Cape(context.table), threads=1)
    scdv = fit.encode(data.train), fit.encode(data.test)
    yield SCDV, *scdv
    if context.full:
        pairs = zip(scdv, words, strict=True)
        yield "SCDV and TF-IDF side by side", *(scipy.sparse.hstack(p, "csr") for p in pairs)  # type: ignore[misc]
        del scdv, pairs
        fit = Scdv.fit(data.train, Senses.load(), threads=1)
        yield SENSES, fit.encode(data.train), fit.encode(data.test)
        if context.attempt("word2vec", lambda: peers.peer_module("gensim")):
            yield from _word2vec_rows(data)


def _word2vec_rows(data: Labelled) -> Iterator[Row]:
    epochs = int(np.clip(_WORD2VEC_CHARS // sum(map(len, data.train)), 5, 20))
    vocabulary, vectors = peers.word2vec(data.train, 100, epochs)
    counts = vocabulary.known_bags(data.train).matrix(len(vocabulary))
    counts.sum_duplicates()
    idf = np.log(len(data.train) / np.bincount(counts.indices, minlength=len(vocabulary)).clip(1))
    yield "idf-weighted word2vec", *_dense(peers.weighted_mean(vocabulary, vectors, idf), data)
    yield (
        "SCDV over word2vec",
        *plain_scdv(PlainVectors.of(vocabulary, vectors), data, ScdvSettings()),
    )


def _dense(encode: Callable[[Sequence[str]], np.ndarray], data: Labelled) -> tuple[Any, Any]:
    return unit_rows(encode(data.train)), unit_rows(encode(data.test))


def plain_scdv(vectors: PlainVectors, data: Labelled, settings: ScdvSettings) -> tuple[Any, Any]:
    with packed(
        data.train, Reading(), vectors.vocabulary.senses, Workers(1), vectors.vocabulary.tokenizer
    ) as corpus:
        fit = fit_scdv(vectors, corpus, settled(ScdvSettings, settings))
    return fit.transform(data.train), fit.transform(data.test)
