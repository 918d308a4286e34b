"""Giving words the transformer's senses without it: a linear rule on each word's context."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress
from typing import Any

import numpy as np

from .._kernels.quantising import quantised
from .._kernels.scoring import best_rules
from .._util.arrays import check_array
from ..text.folding import fold
from ..text.vectors import WordVectors
from ..text.vocabulary import running_total
from .contexts import Contexts, Words
from .spans import REMEMBERED_WORDS, case_signs, takes_a_tag

Tag = tuple[int, int, int, float | None]  # a word's start and end, its sense, and how sure that is
Gists = Callable[[int], np.ndarray]  # from a sense's row to the direction of what it is about
_RIDGE = 1.5
# The cosine with that which a capitalised use needs: at a sentence's start, and within one.
_NAME_FITS = (0.02, 0.17)
_LEVELS = 11  # of a weight, on each side of zero; few, so that they compress
_BLOCK = 2048  # contexts that are held at once
USUAL_SHARPNESS = 4.0  # log odds for each unit of score
_SHARPNESSES = np.geomspace(1, 10, 48)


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


def fit_sharpness(tests: Sequence[tuple[np.ndarray, np.ndarray]]) -> float:
    """The factor that best turns scores into log odds, from unseen uses' scores and senses."""
    losses = 3 * np.log(_SHARPNESSES / USUAL_SHARPNESS) ** 2  # A few uses move it little.
    for scores, senses in tests:
        leads = scores - scores[np.arange(len(senses)), senses, None]
        losses += np.logaddexp.reduce(np.multiply.outer(_SHARPNESSES, leads), axis=2).sum(axis=1)
    return float(_SHARPNESSES[losses.argmin()])


@dataclass(frozen=True, eq=False, repr=False)
class LightTagger:
    contexts: Contexts
    sizes: Mapping[str, int]  # each word's number of senses, in the order of the rows
    codes: np.ndarray  # int8; times the row's scale, they are a sense's weights
    scales: np.ndarray
    biases: np.ndarray
    capitals: np.ndarray | None = None  # what each sense gains by a capital, and loses without
    calibrated: bool = False  # Its scores are log odds.

    @classmethod
    def of(
        cls,
        contexts: Contexts,
        rules: Mapping[str, np.ndarray],
        capitals: np.ndarray | None = None,
        calibrated: bool = False,
    ) -> "LightTagger":
        rows = np.vstack([np.zeros((0, contexts.width + 1), "f4"), *rules.values()])
        sizes = {word: len(rule) for word, rule in rules.items()}
        codes, scales = quantised(rows[:, :-1], _LEVELS)
        return cls(contexts, sizes, codes, scales, rows[:, -1].copy(), capitals, calibrated)

    @classmethod
    def from_saved(
        cls, vectors: WordVectors, sizes: Mapping[str, int], meta: Any, arrays: Any
    ) -> "LightTagger":
        contexts = Contexts(vectors, meta.get("forms"), meta.get("beyond_a_repeat", 1.0))
        rules = arrays["codes"], arrays["scales"], arrays["biases"]
        return cls(contexts, sizes, *rules, arrays.get("capitals"), meta.get("calibrated", False))

    def __post_init__(self) -> None:
        # The kernel reads these unchecked.
        senses = sum(self.sizes.values())
        check_array("codes", self.codes.view(), np.int8, senses, self.contexts.width)
        check_array("scales", self.scales.view(), np.float32, senses)
        check_array("biases", self.biases.view(), np.float32, senses)
        check_array("capitals", self._capitals.view(), np.float32, senses)

    @property
    def vectors(self) -> WordVectors:
        return self.contexts.vectors

    @property
    def meta(self) -> dict[str, Any]:
        """What is at its default goes unsaid, so that a new field changes no fingerprint."""
        meta: dict[str, Any] = {"vectors": self.vectors.fingerprint}
        if self.calibrated:
            meta |= {"forms": self.contexts.forms, "calibrated": True}
            meta["beyond_a_repeat"] = self.contexts.beyond_a_repeat
        return meta

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        cased = {} if self.capitals is None else {"capitals": self.capitals}
        return {"codes": self.codes, "scales": self.scales, "biases": self.biases, **cased}

    def topics(self) -> np.ndarray:
        """For each sense, the direction of the contexts that set it apart from the others."""
        return self.codes[:, : self.vectors.dim] * self.scales[:, None]

    def tags(
        self, texts: Sequence[str], min_probability: float = 0, gists: Gists | None = None
    ) -> list[list[Tag]]:
        """With `gists`, a use that has a capital and fits no sense is a name, and gets no tag."""
        words = Words.of(texts)
        numbers = words.looked_up(self._number_of)
        ambiguous = np.flatnonzero(numbers >= 0)
        tags: list[list[Tag]] = [[] for _ in texts]
        cased = [self.capitals is not None and not text.islower() for text in texts]
        for at in range(0, len(ambiguous), _BLOCK):
            places = ambiguous[at : at + _BLOCK]
            owners, (starts, ends) = words.owners(places).tolist(), words.spans[places].T.tolist()
            contexts, signs = (
                self.contexts.at(words, places),
                case_signs(texts, cased, owners, starts),
            )
            firsts = self._offsets[numbers[places]]
            senses, chances = best_rules(
                *(contexts, signs, firsts, self._offsets[numbers[places] + 1]),
                *(self.codes, self.scales, self.biases, self._capitals),
            )
            rows, kept = firsts + senses, chances >= min_probability
            for use in np.flatnonzero((signs >= 0) & (self._capitals[rows] < 0)) if gists else ():
                topic = contexts[use, : self.vectors.dim]
                written = texts[owners[use]][starts[use] : ends[use]]
                if gists and written.istitle() and topic.any():
                    kept[use] &= topic @ gists(rows.item(use)) >= _NAME_FITS[int(signs[use])]
            found = zip(owners, starts, ends, senses.tolist(), chances.tolist(), strict=True)
            for owner, start, end, sense, chance in compress(found, kept):
                if takes_a_tag(texts[owner], end):
                    tags[owner].append((start, end, sense, chance if self.calibrated else None))
        return tags

    @cached_property
    def _capitals(self) -> np.ndarray:
        return np.zeros_like(self.biases) if self.capitals is None else self.capitals

    @cached_property
    def _offsets(self) -> np.ndarray:
        return running_total(list(self.sizes.values()))

    @cached_property
    def _number_of(self) -> Callable[[str], int]:
        numbers = {word: number for number, word in enumerate(self.sizes)}
        return lru_cache(REMEMBERED_WORDS)(
            lambda word: numbers.get(self.contexts.headword(fold(word)), -1)
        )
