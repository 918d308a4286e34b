"""Training a new model on a packed corpus."""

from typing import NamedTuple

import numpy as np

from ..._util.progress import counted, log
from ...corpus.packed import PackedCorpus
from ...corpus.sampling import PassageSampler
from ...errors import CapeError
from ...text.vocabulary import Vocabulary
from ..distilling.teacher import Teacher, taught_by
from ..model.table import Table
from ..objectives import objective_of
from ..objectives.base import Objective
from ..settings import TrainingSettings
from .finishing import finish
from .machine import Machine
from .start import Start
from .unused import warn_of_unused

_FEWEST_PASSAGES, _MOST_PASSAGES = 20_000, 50_000_000
_FEWEST_DOCUMENTS = 20


class Plan(NamedTuple):
    vocabulary: Vocabulary
    passages: PassageSampler
    objective: Objective  # with the length of training filled in


def plan(corpus: PackedCorpus, objective: Objective) -> Plan:
    """Choose the words to learn, the contexts to draw from, and how long to train."""
    recipe = objective.recipe
    # A few long documents are books, whose paragraphs stand for texts.
    texts = corpus if len(corpus.documents) > _FEWEST_DOCUMENTS else corpus.by_paragraph()
    kept = np.flatnonzero(texts.common_words(recipe.min_count, recipe.min_texts))[
        : recipe.max_words
    ]
    rows = np.full(len(corpus.vocabulary), -1, dtype=np.int32)
    rows[kept] = np.arange(len(kept))
    passages = PassageSampler(corpus, rows, recipe.context, objective.shortest_context, recipe.seed)
    if len(kept) < 2:
        raise CapeError(
            f"The corpus has {len(kept)} word(s) that occur {recipe.min_count} times or more, in "
            f"{recipe.min_texts} texts or more. Give more text."
        )
    if recipe.passages is None:
        wanted = max(objective.passages_a_sentence * passages.sentences, _FEWEST_PASSAGES)
        objective = objective.with_defaults(passages=min(wanted, _MOST_PASSAGES))
    return Plan(corpus.vocabulary.select(kept), passages, objective)


def train(
    corpus: PackedCorpus,
    settings: TrainingSettings,
    machine: Machine,
    teacher: Teacher | None = None,
) -> Table:
    """A new model. `settings` holds only what the user gave."""
    with machine.limited():
        begun = start(corpus, objective_of(settings, machine.resumed()), teacher)
        log.info("Training a model of %s.", counted(len(begun.vocabulary), "words"))
        return begun.trained(machine)


def start(corpus: PackedCorpus, objective: Objective, teacher: Teacher | None) -> Start:
    """How a new model begins and ends, for `train` and for `spacy train` alike."""
    planned = vocabulary, passages, objective = plan(corpus, objective)
    if teacher is None:
        warn_of_unused(objective, passages, {"there is no teacher": ["anchor", "spans"]})
        first = objective.random_weights(vocabulary)
        return Start(*planned, first, "random", lambda weights: finish(weights, *planned))
    warn_of_unused(objective, passages, {})
    recipe = objective.recipe
    taught = taught_by(teacher, corpus, vocabulary, recipe.dim, recipe.spans, recipe.seed)
    first = objective.first_weights(taught.means)
    return Start(*planned, first, teacher.name, lambda weights: finish(weights, *planned, taught))
