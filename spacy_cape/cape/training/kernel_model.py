"""One step of training, by the CPU kernels. thinc_model.py takes the same step in PyTorch."""

from dataclasses import dataclass

from ...text.vocabulary import Bags
from ..model.weights import Weights
from ..objectives.base import Objective


@dataclass(frozen=True)
class KernelLearner:
    """Threads may step at once: updates are sparse, and their rare collisions do no harm."""

    weights: Weights
    objective: Objective

    def step(self, batch: Bags, pace: float) -> float:
        recipe, pooled = self.objective.recipe, self.weights.pool(batch)
        loss, gradient = self.objective.kernel_loss(pooled)
        self.weights.update(
            batch, gradient, rate=pace * recipe.rate, variance_rate=pace * recipe.variance_rate
        )
        return loss / (len(pooled) // self.objective.passage_rows)

    def snapshot(self) -> Weights:
        return self.weights
