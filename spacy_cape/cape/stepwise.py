"""Training whose loop belongs to someone else, such as `spacy train`."""

from collections.abc import Iterator, Mapping
from typing import Any

from thinc.api import Model
from thinc.util import get_torch_default_device

from ..corpus.packed import PackedCorpus
from ..errors import require
from ..text.vocabulary import Bags, Vocabulary
from .finishing import finish
from .loop import ROUND_STEPS, Schedule, pair_mrr
from .objectives.base import Objective
from .table import Table
from .thinc_model import ChangePointLoss, ThincLearner, cape_layer
from .training import plan
from .unused import warn_of_unused


def draw_batches(
    corpus: PackedCorpus, objective: Objective, steps: int, held_out: bool
) -> Iterator[Bags]:
    """A batch for each step, or one of the held-out pairs, in the corpus's own word ids."""
    every_word = {"min_count": 1, "max_words": len(corpus.vocabulary) or 1}
    passages = plan(corpus, objective.with_defaults(**every_word)).passages
    if held_out:
        return iter([passages.held_out_pairs()])
    return (objective.draw(passages, step) for step in range(steps))


class StepwiseRun:
    """A run of the Thinc model, which takes a step whenever it is handed a batch."""

    def __init__(
        self,
        corpus: PackedCorpus,
        layer: Model | None,
        loss: ChangePointLoss,
        steps: int,
        settings: Mapping[str, Any],
    ) -> None:
        require("torch", "torch")
        layer = layer or cape_layer()
        objective = Objective.of({**layer.attrs["settings"], **loss.settings, **settings})
        length = {"passages": steps * objective.recipe.batch}
        self._plan = plan(corpus, objective.with_defaults(**length))
        vocabulary, passages, objective = self._plan
        warn_of_unused(objective, passages, {})
        weights = objective.random_weights(vocabulary)
        self._learner = ThincLearner.of(weights, objective, get_torch_default_device(), layer)
        self._schedule, self._step, self._recent = Schedule(objective), 0, 0.0

    @property
    def vocabulary(self) -> Vocabulary:
        """The words whose rows a batch names."""
        return self._plan.vocabulary

    @property
    def passage_rows(self) -> int:
        return self._plan.objective.passage_rows

    def step(self, batch: Bags) -> float:
        """Learn from a batch, and return its loss a passage."""
        loss = self._learner.step(batch, self._schedule.pace(self._step))
        self._step, self._recent = self._step + 1, self._recent + loss
        if self._step % ROUND_STEPS == 0:
            self._schedule.check(self._step, self._recent / ROUND_STEPS)
            self._recent = 0.0
        return loss

    def score(self, pairs: Bags) -> float:
        return pair_mrr(self._learner.snapshot(), pairs)

    def table(self) -> Table:
        return finish(self._learner.snapshot(), *self._plan)
