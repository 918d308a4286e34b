"""Giving words the transformer's senses without it: a linear rule on each word's context."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from .._kernels.scoring import best_rules
from .._util.arrays import check_array
from .._util.vectors import quantised
from ..text.folding import fold
from ..text.vectors import WordVectors
from ..text.vocabulary import running_total
from .contexts import Contexts, Words
from .spans import takes_a_tag

Tag = tuple[int, int, int]  # a word's start and end, and its sense
_RIDGE = 1.5
_LEVELS = 15  # of a weight, on each side of zero; few, so that they compress
_BLOCK = 2048  # contexts that are held at once


def fit_rule(contexts: np.ndarray, senses: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Ridge regression from one word's contexts to their senses, each sense weighing the same.

    Returns a row of weights for each sense, which ends in its bias, and each use's scores from
    a fit that left that use out.
    """
    targets = np.eye(count)[senses]
    # With few uses, an unweighted fit gives nearly all of them the commonest sense.
    weight = 1 / np.bincount(senses)[senses]
    weight /= weight.mean()
    centre, prior = weight @ contexts / len(weight), weight @ targets / len(weight)
    x, y, root = contexts - centre, targets - prior, np.sqrt(weight)[:, None]
    left, sizes, right = np.linalg.svd(root * x, full_matrices=False)
    slopes = right.T * (sizes / (sizes**2 + _RIDGE)) @ (left.T @ (root * y))
    leverage = left**2 @ (sizes**2 / (sizes**2 + _RIDGE)) + weight / len(x)
    unseen = targets - (y - x @ slopes) / np.maximum(1 - leverage, 1e-9)[:, None]
    return np.vstack([slopes, prior - centre @ slopes]).T.astype(np.float32), unseen


@dataclass(frozen=True, eq=False, repr=False)
class LightTagger:
    vectors: WordVectors
    sizes: Mapping[str, int]  # each word's number of senses, in the order of the rows
    codes: np.ndarray  # int8; times the row's scale, they are a sense's weights
    scales: np.ndarray
    biases: np.ndarray

    @classmethod
    def of(cls, vectors: WordVectors, rules: Mapping[str, np.ndarray]) -> "LightTagger":
        rows = np.vstack([np.zeros((0, Contexts(vectors).width + 1), "f4"), *rules.values()])
        sizes = {word: len(rule) for word, rule in rules.items()}
        return cls(vectors, sizes, *quantised(rows[:, :-1], _LEVELS), rows[:, -1].copy())

    def __post_init__(self) -> None:
        # The kernel reads these unchecked.
        senses = sum(self.sizes.values())
        check_array("codes", self.codes.view(), np.int8, senses, self._contexts.width)
        check_array("scales", self.scales.view(), np.float32, senses)
        check_array("biases", self.biases.view(), np.float32, senses)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {"codes": self.codes, "scales": self.scales, "biases": self.biases}

    def topics(self) -> np.ndarray:
        """For each sense, the direction of the contexts that set it apart from the others."""
        return self.codes[:, : self.vectors.dim] * self.scales[:, None]

    def tags(self, texts: Sequence[str]) -> list[list[Tag]]:
        words = Words.of(texts)
        numbers = np.fromiter(map(self._number_of, words.written), np.int32, len(words.written))
        ambiguous = np.flatnonzero(numbers >= 0)
        tags: list[list[Tag]] = [[] for _ in texts]
        for at in range(0, len(ambiguous), _BLOCK):
            places = ambiguous[at : at + _BLOCK]
            firsts, ends = self._offsets[numbers[places]], self._offsets[numbers[places] + 1]
            senses = best_rules(self._contexts.at(words, places), firsts, ends, **self.arrays)
            found = (a.tolist() for a in (words.owners(places), words.spans[places], senses))
            for owner, (start, end), sense in zip(*found, strict=True):
                if takes_a_tag(texts[owner], end):
                    tags[owner].append((start, end, sense))
        return tags

    @cached_property
    def _contexts(self) -> Contexts:
        return Contexts(self.vectors)

    @cached_property
    def _offsets(self) -> np.ndarray:
        return running_total(list(self.sizes.values()))

    @cached_property
    def _number_of(self) -> Callable[[str], int]:
        numbers = {word: number for number, word in enumerate(self.sizes)}
        return lru_cache(200_000)(lambda word: numbers.get(fold(word), -1))
