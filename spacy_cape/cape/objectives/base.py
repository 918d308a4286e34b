"""What an objective must provide, and what they all share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..._util.vectors import rarity
from ..._util.workers import ALONE, Crew
from ...corpus.sampling import PassageSampler
from ...text.vocabulary import Bags, Vocabulary
from ..model.weights import Weights
from ..settings import Purpose, TrainingSettings

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Objective(ABC):
    """An objective with the settings of one run. Get one from `objective_of`.

    A passage is one training example. It is drawn as several bags of words, and each bag is pooled
    to a row that holds its mean x and then its variances S.
    """

    # An objective reads exactly the settings that it has a default for.
    defaults: ClassVar[TrainingSettings]
    adapting: ClassVar[Mapping[Purpose, TrainingSettings]] = {}  # what differs then, if it can
    passages_a_sentence: ClassVar[int]  # sets the default length of training
    first_range: ClassVar[float]  # A rare word's first entries lie within ± this.
    first_variance: ClassVar[float]
    variance_a_dimension: ClassVar[bool] = False  # Otherwise a word has one for them all.

    given: Mapping[str, Any]
    fallback: Mapping[str, Any]  # each setting that this run reads, with its default
    resumed: Mapping[str, Any]  # A run keeps the defaults that it began with.

    def with_defaults(self, **defaults: Any) -> "Objective":
        return replace(self, fallback={**self.fallback, **defaults})

    @cached_property
    def recipe(self) -> SimpleNamespace:
        """The value of each setting that this run reads."""
        chosen = {**self.resumed, **self.given}
        return SimpleNamespace(**{n: chosen.get(n, v) for n, v in self.fallback.items()})

    @property
    @abstractmethod
    def shortest_context(self) -> int:
        """The fewest sentences that a context needs to give a passage."""

    @property
    @abstractmethod
    def passage_rows(self) -> int:
        """How many pooled rows one passage makes."""

    @abstractmethod
    def draw(self, passages: PassageSampler, step: int) -> Bags:
        """That step's batch."""

    @abstractmethod
    def torch_loss(self, x: "Tensor", s: "Tensor") -> tuple["Tensor", "Tensor"]:
        """The definition: a batch's summed loss to report, and the sum to differentiate."""

    @abstractmethod
    def kernel_loss(self, pooled: np.ndarray, crew: Crew = ALONE) -> tuple[float, np.ndarray]:
        """The fast form: the same loss to report, and the gradient in the pooled rows.

        A crew may share the work. Its size changes nothing.
        """

    def finished_means(
        self, means: np.ndarray, is_pair: np.ndarray, passages: PassageSampler
    ) -> tuple[np.ndarray, float]:
        """The means as they are saved, and the size of an unknown word's hashed entries."""
        return means, 0.0

    def first_weights(self, means: np.ndarray, variances: np.ndarray | None = None) -> Weights:
        first = self.first_variance if variances is None else variances
        width = self.recipe.dim if self.variance_a_dimension else 1
        return Weights.of(means, first, width, self.recipe.damping)

    def random_means(self, vocabulary: Vocabulary) -> np.ndarray:
        shape = len(vocabulary), self.recipe.dim
        means = np.random.default_rng(self.recipe.seed).random(shape, np.float32)
        means -= 0.5
        means *= 2 * self.first_range * rarity(vocabulary.counts)[:, None]
        return means

    def chance_loss(self) -> float:
        """The loss a passage of a model to which all sentences look alike."""
        pooled = np.zeros((self.recipe.batch * self.passage_rows, 1 + 1), dtype=np.float32)
        pooled[:, 1] = 1e9
        return self.kernel_loss(pooled)[0] / self.recipe.batch
