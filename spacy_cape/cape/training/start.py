"""A run that is ready for its first step, whichever loop takes the steps."""

from collections.abc import Callable
from typing import NamedTuple

from ...corpus.sampling import PassageSampler
from ...text.vocabulary import Vocabulary
from ..model.table import Table
from ..model.weights import Weights
from ..objectives.base import Objective
from .loop import run
from .machine import Machine


class Start(NamedTuple):
    vocabulary: Vocabulary  # the words of the weights' rows
    passages: PassageSampler
    objective: Objective
    weights: Weights
    origin: str  # what the weights begin as, for a checkpoint to match
    finish: Callable[[Weights], Table]  # It leaves the weights as they are.

    def trained(self, machine: Machine) -> Table:
        return self.finish(run(self.weights, self.passages, self.objective, machine, self.origin))
