"""Training a new model on a packed corpus."""

from typing import NamedTuple

import numpy as np

from ..corpus.packed import PackedCorpus
from ..corpus.passages import Passages
from ..errors import CapeError
from ..text.vocabulary import Vocabulary
from .finishing import finish
from .loop import run
from .machine import Machine
from .objectives.base import Objective
from .settings import TrainingSettings
from .table import Table
from .teacher import Taught, Teacher, taught_by
from .unused import warn_of_unused
from .weights import Weights

_FEWEST_PASSAGES, _MOST_PASSAGES = 20_000, 50_000_000


class Plan(NamedTuple):
    vocabulary: Vocabulary
    passages: Passages
    objective: Objective  # with the length of training filled in


def plan(corpus: PackedCorpus, objective: Objective) -> Plan:
    """Choose the words to learn, the contexts to draw from, and how long to train."""
    recipe = objective.recipe
    size = min(recipe.max_words, int((corpus.vocabulary.counts >= recipe.min_count).sum()))
    rows = np.arange(len(corpus.vocabulary), dtype=np.int32)
    rows[size:] = -1
    passages = Passages(corpus, rows, recipe.context, objective.shortest_context, recipe.seed)
    if size < 2:
        raise CapeError(
            f"The corpus has {size} word(s) that occur {recipe.min_count} times or more. "
            "Give more text."
        )
    if recipe.passages is None:
        wanted = max(objective.passages_a_sentence * passages.sentences, _FEWEST_PASSAGES)
        objective = objective.with_defaults(passages=min(wanted, _MOST_PASSAGES))
    return Plan(corpus.vocabulary.select(np.arange(size)), passages, objective)


def train(
    corpus: PackedCorpus,
    settings: TrainingSettings,
    machine: Machine,
    teacher: Teacher | None = None,
) -> Table:
    """A new model. `settings` holds only what the user gave."""
    planned = plan(corpus, Objective.of(settings))
    weights, taught = start(planned, teacher)
    origin = teacher.name if teacher else "random"
    weights = run(weights, planned.passages, planned.objective, machine, origin)
    return finish(weights, *planned, taught)


def start(planned: Plan, teacher: Teacher | None) -> tuple[Weights, Taught | None]:
    """The first weights, and what `finish` needs of the teacher."""
    vocabulary, passages, objective = planned
    if teacher is None:
        warn_of_unused(objective, passages, {"there is no teacher": ["anchor", "spans"]})
        return objective.random_weights(vocabulary), None
    warn_of_unused(objective, passages, {})
    recipe = objective.recipe
    taught = taught_by(teacher, passages.corpus, vocabulary, recipe.dim, recipe.spans, recipe.seed)
    return objective.first_weights(taught.means), taught
