"""Training whose loop belongs to someone else, such as `spacy train`."""

from collections.abc import Iterator
from dataclasses import replace

from thinc.api import Model
from thinc.util import get_torch_default_device

from ...corpus.packed import PackedCorpus
from ...errors import CapeError
from ...text.vocabulary import Bags
from ..model.table import Table
from ..objectives.base import Objective
from .loop import ROUND_STEPS, Schedule, pair_mrr
from .new_model import plan
from .start import Start
from .thinc_model import ThincLearner


def draw_batches(
    corpus: PackedCorpus, objective: Objective, steps: int, held_out: bool
) -> Iterator[Bags]:
    """A batch for each step, or one of the held-out pairs, in the corpus's own word ids."""
    every_word = {"min_count": 1, "min_texts": 1, "max_words": len(corpus.vocabulary) or 1}
    plain = replace(objective, given={**objective.given, "max_pairs": 0})  # The run adds its own.
    passages = plan(corpus, plain.with_defaults(**every_word)).passages
    if held_out:
        return iter([passages.held_out_pairs()])
    return (objective.draw(passages, step) for step in range(steps))


class StepwiseRun:
    """A run of the Thinc model, which takes a step whenever it is handed a batch."""

    def __init__(self, start: Start, layer: Model) -> None:
        self.start, device = start, get_torch_default_device()
        if device.type not in ("cpu", "cuda"):
            raise CapeError(
                f"spaCy chose the device {device.type!r}, and CAPE trains on a CPU or a CUDA GPU. "
                "Leave out --gpu-id."
            )
        self._learner = ThincLearner.of(start.weights, start.objective, device, layer)
        self._schedule, self._step, self._recent = Schedule(start.objective), 0, 0.0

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
        return self.start.finish(self._learner.snapshot())
