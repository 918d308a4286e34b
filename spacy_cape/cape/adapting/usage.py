"""What a corpus's documents say about a model's rows, in one pass and without training."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import scipy.sparse

from ..._kernels.reading import PairIndex
from ..._util.vectors import unit_rows
from ...corpus.packed import PackedCorpus

_PRIOR_USES = 2  # in average documents, so that a word seen once or twice moves little
_RARE_DOCUMENTS = 3  # A word that so many documents use keeps about its length.
_PHRASE_WORDS, _PHRASE_DOCUMENTS = 500, 20  # the commonest, and in so many documents or more
_PHRASE_OVERLAP = 0.9  # of each word's documents have the other too
_WHITENING = 0.2  # 0.5 would make all axes alike in size.
_AXIS_FLOOR = 0.2  # of the mean size, so that an axis which no document uses is not blown up


class WordUsage:
    """`rows` gives the model's row for each word of the corpus, or -1.

    The stack is the `used` words, and under them the `paired` of the model's pairs.
    """

    def __init__(self, corpus: PackedCorpus, rows: np.ndarray, pair_words: np.ndarray) -> None:
        self._corpus, self.documents = corpus, len(corpus.documents) - 1
        self.used = np.unique(rows[rows >= 0])
        self.places = np.where(rows >= 0, np.searchsorted(self.used, rows), -1).astype(np.int32)
        self.paired = np.flatnonzero(np.isin(pair_words, self.used).all(axis=1))
        self.pair_words = np.searchsorted(self.used, pair_words[self.paired]).astype(np.int32)
        self.pairs = PairIndex(self.pair_words, len(self.used))
        self._size = len(self.used) + len(self.paired)

    def contexts(self, means: np.ndarray) -> np.ndarray:
        """The mean direction of the documents that use each word, less that of all documents."""
        sums, total = np.zeros_like(means), np.zeros(means.shape[1], np.float32)
        uses = np.zeros((len(means), 1), dtype=np.float32)
        for counts, directions in self._blocks(means):
            sums += counts.T @ directions
            uses[:, 0] += counts.sum(axis=0)
            total += directions.sum(axis=0) / self.documents
        sums -= uses * total
        sums /= uses + _PRIOR_USES
        return sums

    def phrase_sizes(self) -> np.ndarray:
        """For each word, how many words nearly always come together with it, itself included."""
        using = self._using[: len(self.used)]
        common = np.argsort(-using, kind="stable")[:_PHRASE_WORDS]
        common = common[using[common] >= _PHRASE_DOCUMENTS]
        both = np.zeros((len(common), len(common)), np.float32)
        for bags in self._corpus.document_blocks(self.places):
            uses = bags.matrix(len(self.used))[:, common]
            uses.sum_duplicates()
            uses.data[:] = 1
            both += (uses.T @ uses).toarray()
        tied = both >= _PHRASE_OVERLAP * np.maximum.outer(using[common], using[common])
        sizes = np.ones(self._size, np.float32)
        sizes[common] = tied.sum(axis=1)
        return sizes

    def rarities(self) -> np.ndarray:
        """The root of BM25's idf, since the query and the document each bring it to a product."""
        idf = np.log((self.documents + 1) / (np.append(self._using, _RARE_DOCUMENTS) + 0.5))
        return np.sqrt(idf[:-1] / max(idf[-1], 1)).astype(np.float32)

    def whitening(self, means: np.ndarray) -> np.ndarray:
        """A matrix that plays down what the documents share, and keeps the model's axes."""
        products = np.eye(means.shape[1]) * 1e-9
        for _, directions in self._blocks(means):
            products += directions.T @ directions
        sizes, axes = np.linalg.eigh(products)
        sizes = sizes.clip(0) + _AXIS_FLOOR * sizes.mean()
        return (axes * (sizes / np.median(sizes)) ** -_WHITENING @ axes.T).astype(np.float32)

    @cached_property
    def _using(self) -> np.ndarray:
        return self._corpus.document_frequencies(self.places, self._size, self.pairs)

    def _blocks(self, means: np.ndarray) -> Iterator[tuple[scipy.sparse.csr_array, np.ndarray]]:
        """The documents' counts of words, and their directions."""
        for bags in self._corpus.document_blocks(self.places, self.pairs):
            counts = bags.matrix(len(means))
            yield counts, unit_rows(counts @ means)
