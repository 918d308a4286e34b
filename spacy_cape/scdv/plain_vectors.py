"""Word vectors from outside CAPE, such as senses' centres or a pipeline's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._kernels.quantising import quantised
from .._util import archive
from .._util.arrays import check_numbers
from .._util.vectors import rarity, unit_rows
from ..errors import CapeError
from ..text.folding import fold
from ..text.vocabulary import Bags, Vocabulary
from ..text.words import PLAIN

KIND = "table of word vectors"
_COMMON_WORDS = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class PlainVectors:
    vocabulary: Vocabulary
    codes: np.ndarray  # int8; times the row's scale, they are its vector
    scales: np.ndarray

    @classmethod
    def of(cls, vocabulary: Vocabulary, vectors: np.ndarray) -> "PlainVectors":
        """Keeps each vector's direction, and makes those of common words short."""
        weighted = unit_rows(vectors.astype(np.float32)) * rarity(vocabulary.counts)[:, None]
        return cls(vocabulary, *quantised(weighted))

    @classmethod
    def of_vocab(cls, vocab: Any, wanted: set[str]) -> "PlainVectors":
        """A spaCy Vocab's wanted words and its commonest. A lower-case entry beats any other."""
        rows: dict[str, int] = {}
        for key, row in vocab.vectors.key2row.items():
            if key in vocab.strings and (word := fold(vocab.strings[key])):
                kept = word in wanted or (len(rows) < _COMMON_WORDS and word.isalnum())
                if kept and (word not in rows or word == vocab.strings[key]):
                    rows[word] = row
        if not rows:
            raise CapeError(
                "This pipeline has no table of word vectors. Use one such as en_core_web_md, or "
                "--vectors cape."
            )
        zipf = 10**9 // np.arange(1, len(rows) + 1)  # Vectors come commonest first, without counts.
        data = vocab.vectors.data  # On a GPU, it must be fetched.
        vectors = np.asarray(data.get() if hasattr(data, "get") else data)[list(rows.values())]
        return cls.of(Vocabulary.of(list(rows), zipf, tokenizer=PLAIN), vectors)

    def __post_init__(self) -> None:
        if self.codes.ndim != 2 or not len(self.codes) == len(self.scales) == len(self.vocabulary):
            raise ValueError("its arrays do not fit together")
        check_numbers("scales", self.scales, -1)

    @property
    def dim(self) -> int:
        return self.codes.shape[1]

    @cached_property
    def fingerprint(self) -> str:
        return self.to_archive().digest()[:16]

    def means(self, rows: np.ndarray | slice) -> np.ndarray:
        return self.codes[rows] * self.scales[rows, None]

    def known_bags(self, texts: Sequence[str]) -> Bags:
        return self.vocabulary.known_bags(texts)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """The mean of each text's known words."""
        bags = self.vocabulary.known_bags(texts)
        rows, ids = np.unique(bags.ids, return_inverse=True)
        sums = bags._replace(ids=ids).sums(self.means(rows))
        return sums / np.maximum(bags.lengths, 1).astype(np.float32)[:, None]

    def to_archive(self) -> archive.Archive:
        arrays = {"codes": self.codes, "scales": self.scales, **self.vocabulary.arrays}
        return archive.Archive(KIND, {"senses": self.vocabulary.senses}, arrays)

    @classmethod
    def load(cls, source: archive.Source) -> "PlainVectors":
        def build(saved: archive.Archive) -> PlainVectors:
            vocabulary = Vocabulary.from_arrays(saved.arrays, saved.meta["senses"])
            return cls(vocabulary, saved.arrays["codes"], saved.arrays["scales"])

        return archive.load(source, KIND, build)
