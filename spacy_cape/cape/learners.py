"""One step of training, by the CPU kernels. thinc_model.py takes the same step in PyTorch."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..corpus.passages import Passages
from ..text.vocabulary import Bags
from .paper_loss import paper_loss
from .recipe import Recipe
from .rivals_loss import rivals_loss
from .weights import Weights


class Learner(Protocol):
    def step(self, batch: Bags, pace: float) -> float:
        """Learn from a batch at `pace` times the full rates, and return its loss a passage."""

    def snapshot(self) -> Weights:
        """The weights as they stand, in main memory."""


@dataclass(frozen=True)
class KernelLearner:
    """Threads may step at once: updates are sparse, and their rare collisions do no harm."""

    weights: Weights
    recipe: Recipe

    def step(self, batch: Bags, pace: float) -> float:
        loss, gradient = loss_and_gradient(self.weights.pool(batch), self.recipe)
        rates = pace * self.recipe.rate, pace * self.recipe.variance_rate
        self.weights.update(batch, gradient, *rates)
        return loss

    def snapshot(self) -> Weights:
        return self.weights


def draw_batch(passages: Passages, recipe: Recipe, step: int) -> Bags:
    if recipe.objective == "paper":
        return passages.changes(step, recipe.batch, recipe.m)
    return passages.pairs(step, recipe.batch, recipe.m, recipe.reach, recipe.evenness)


def loss_and_gradient(pooled: np.ndarray, recipe: Recipe) -> tuple[float, np.ndarray]:
    """The change-point loss a passage, and the gradient of the batch's summed loss."""
    if recipe.objective == "paper":
        loss, gradient = paper_loss(pooled, recipe.m, 1 / recipe.run_length, recipe.s0)
    else:
        loss, gradient = rivals_loss(pooled, recipe.sharpness, recipe.s0)
    return loss / (len(pooled) // recipe.passage_rows), gradient


def chance_loss(recipe: Recipe, passages: int) -> float:
    """The loss of a model to which all sentences look alike."""
    pooled = np.zeros((passages * recipe.passage_rows, 1 + 1), dtype=np.float32)
    pooled[:, 1] = 1e9
    return loss_and_gradient(pooled, recipe)[0]
