"""A run that is ready for its first step, whichever loop takes the steps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...corpus.sampling import PassageSampler
from ...text.vocabulary import Vocabulary
from ..model.table import Table
from ..model.weights import Weights
from ..objectives.base import Objective
from .loop import run
from .machine import Machine


class Start(NamedTuple):
    vocabulary: Vocabulary  # the words of the weights' rows, under which lie the pairs'
    passages: PassageSampler
    objective: Objective
    weights: Weights
    origin: str  # what the weights begin as, for a checkpoint to match
    finish: Callable[[Weights], Table]  # It leaves the weights as they are.
    rows: np.ndarray | slice = slice(None)  # of those words, in a model that is adapted

    def trained(self, machine: Machine, repeatable: bool = False) -> Table:
        what = self.weights, self.passages, self.objective
        return self.finish(run(*what, machine, self.origin, self.rows, repeatable))
