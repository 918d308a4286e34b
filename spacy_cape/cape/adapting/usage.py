"""What a corpus's documents say about a model's rows, in one pass and without training."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ..._kernels.bags import add_rows
from ..._kernels.products import rough_product
from ..._kernels.quantising import quantised
from ..._kernels.reading import PairIndex
from ..._util.arrays import distinct
from ..._util.vectors import lengths
from ..._util.workers import Workers
from ...corpus.packed import PackedCorpus
from ...text.vocabulary import Bags

Quantised = tuple[np.ndarray, np.ndarray]  # codes and scales
_PRIOR_USES = 2  # in average documents, so that a word seen once or twice moves little
_RARE_DOCUMENTS = 3  # A word that so many documents use keeps about its length.
_PHRASE_WORDS, _PHRASE_DOCUMENTS = 500, 20  # the commonest, and in so many documents or more
_PHRASE_OVERLAP = 0.9  # of each word's documents have the other too
_WHITENING = 0.2  # 0.5 would make all axes alike in size.
_AXIS_FLOOR = 0.2  # of the mean size, so that an axis which no document uses is not blown up
_SAMPLE = 20_000  # documents, which are enough for what many of them share
_ROUNDING = 1e-5  # A shorter context has no direction.
BLOCK = 512  # rows


class WordUsage:
    """`rows` gives the model's row for each word of the corpus, or -1.

    The stack is the `used` words, and under them the `paired` of the model's pairs.
    """

    def __init__(
        self, corpus: PackedCorpus, rows: np.ndarray, pair_words: np.ndarray, workers: Workers
    ) -> None:
        self._workers = workers
        self._corpus, self.documents = corpus, len(corpus.documents) - 1
        self.used = distinct(rows[rows >= 0])
        self.places = np.where(rows >= 0, np.searchsorted(self.used, rows), -1).astype(np.int32)
        self.paired = np.flatnonzero(np.isin(pair_words, self.used).all(axis=1))
        self.pair_words = np.searchsorted(self.used, pair_words[self.paired]).astype(np.int32)
        self.pairs = PairIndex(self.pair_words, len(self.used))
        self._size = len(self.used) + len(self.paired)

    def contexts(self, means: Quantised, sums: np.ndarray) -> Callable[[slice], np.ndarray]:
        """For some rows, the mean direction of the documents that use each, less that of all.

        `sums` are zeros, which hold the work until their rows are asked for.
        """
        total, uses = np.zeros(sums.shape[1], np.float32), np.zeros((len(sums), 1), np.float32)
        for bags in self._corpus.document_blocks(self.places, self.pairs):
            (codes, scales), users = self._directions(bags, means), bags.transposed(len(sums))
            self._workers.in_blocks(partial(_add, (codes, scales), users, sums), len(sums), BLOCK)
            uses[:, 0] += users.lengths
            total += np.einsum("t,td->d", scales, codes) / self.documents

        def centred(rows: slice) -> np.ndarray:
            contexts = (sums[rows] - uses[rows] * total) / (uses[rows] + _PRIOR_USES)
            contexts[lengths(contexts) < _ROUNDING] = 0
            return contexts

        return centred

    def phrase_sizes(self) -> np.ndarray:
        """For each word, how many words nearly always come together with it, itself included."""
        sample = [bags.distinct(self._size)[0] for bags in self._sample()]
        using = np.bincount(np.concatenate([bags.ids for bags in sample]))[: len(self.used)]
        common = np.argsort(-using, kind="stable")[:_PHRASE_WORDS]
        common = common[using[common] >= _PHRASE_DOCUMENTS]
        numbers = np.full(self._size, -1, np.int32)
        numbers[common] = np.arange(len(common))
        both = np.zeros((len(common), len(common)), np.float32)
        for bags in (bags.renumbered(numbers) for bags in sample):
            uses = np.zeros((len(bags.lengths), len(common)), np.float32)
            uses[bags.owners, bags.ids] = 1
            both += rough_product(uses.T, uses)
        tied = both >= _PHRASE_OVERLAP * np.maximum.outer(both.diagonal(), both.diagonal())
        sizes = np.ones(self._size, np.float32)
        sizes[common] = tied.sum(axis=1)
        return sizes

    def rarities(self) -> np.ndarray:
        """The root of BM25's idf, since the query and the document each bring it to a product."""
        using = self._corpus.document_frequencies(self.places, self._size, self.pairs)
        idf = np.log((self.documents + 1) / (np.append(using, _RARE_DOCUMENTS) + 0.5))
        return np.sqrt(idf[:-1] / max(idf[-1], 1)).astype(np.float32)

    def whitening(self, means: np.ndarray) -> np.ndarray:
        """A matrix that plays down what the documents share, and keeps the model's axes."""
        products = np.eye(means.shape[1]) * 1e-9
        rounded = quantised(means)
        for codes, scales in (self._directions(bags, rounded) for bags in self._sample()):
            directions = codes * scales[:, None]
            products += directions.T @ directions
        sizes, axes = np.linalg.eigh(products)
        sizes = sizes.clip(0) + _AXIS_FLOOR * sizes.mean()
        return (axes * (sizes / np.median(sizes)) ** -_WHITENING @ axes.T).astype(np.float32)

    def _sample(self) -> Iterator[Bags]:
        step = self.documents // _SAMPLE + 1
        return self._corpus.document_blocks(self.places, self.pairs, step)

    def _directions(self, documents: Bags, means: Quantised) -> Quantised:
        """Summing rows goes at the speed of memory, so both are kept at a byte an entry."""
        shape = len(documents.offsets) - 1, means[0].shape[1]
        codes, scales = np.empty(shape, np.int8), np.empty(len(documents.offsets) - 1, np.float32)

        def fill(own: slice) -> None:
            sums = np.zeros(codes[own].shape, np.float32)
            add_rows(*means, documents.ids, documents.offsets[own.start :], sums)
            codes[own], steps = quantised(sums)
            scales[own] = steps / lengths(sums).clip(1e-30)

        self._workers.in_blocks(fill, len(codes), BLOCK)
        return codes, scales


def _add(rows: Quantised, bags: Bags, out: np.ndarray, own: slice) -> None:
    add_rows(*rows, bags.ids, bags.offsets[own.start :], out[own])
