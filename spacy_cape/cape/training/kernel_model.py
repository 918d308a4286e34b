"""One step of training, by the CPU kernels. thinc_model.py takes the same step in PyTorch."""

from dataclasses import dataclass

from ..._util.workers import ALONE, Crew
from ...text.vocabulary import Bags
from ..model.weights import Weights
from ..objectives.base import Objective


@dataclass(frozen=True)
class KernelLearner:
    """A crew shares each step. Or threads step at once: updates are sparse, and their rare
    collisions do no harm, but no two such runs are the same."""

    weights: Weights
    objective: Objective
    crew: Crew = ALONE

    def step(self, batch: Bags, pace: float) -> float:
        recipe, pooled = self.objective.recipe, self.weights.pool(batch, self.crew)
        loss, gradient = self.objective.kernel_loss(pooled, self.crew)
        self.weights.update(
            batch, gradient, pace * recipe.rate, pace * recipe.variance_rate, self.crew
        )
        return loss / (len(pooled) // self.objective.passage_rows)

    def snapshot(self) -> Weights:
        return self.weights
