"""Training a new model on a packed corpus."""

from typing import NamedTuple

import numpy as np

from ..._kernels.reading import PairIndex
from ..._util.progress import counted, log
from ...corpus.packed import PackedCorpus
from ...corpus.sampling import PassageSampler
from ...errors import CapeError
from ...text.vocabulary import Vocabulary
from ..distilling.teacher import Teacher, taught_by
from ..model.table import Table
from ..model.weights import Weights
from ..objectives import objective_of
from ..objectives.base import Objective
from ..settings import TrainingSettings
from .finishing import finish
from .machine import Machine
from .start import Start
from .unused import warn_of_unused

_FEWEST_PASSAGES, _MOST_PASSAGES = 20_000, 50_000_000
_FEWEST_DOCUMENTS = 20
_TAUGHT = ["anchor", "spans"]


class Plan(NamedTuple):
    vocabulary: Vocabulary
    passages: PassageSampler
    objective: Objective  # with the length of training filled in
    pair_words: np.ndarray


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
    # Word rule 1 has no pairs, and nor has an objective that lacks the setting.
    most = getattr(recipe, "max_pairs", 0) * corpus.vocabulary.tokenizer.has_pieces
    pair_words = texts.common_pairs(rows, most, recipe.min_texts)
    pairs, shortest = PairIndex(pair_words, len(kept)), objective.shortest_context
    passages = PassageSampler(corpus, rows, recipe.context, shortest, recipe.seed, pairs)
    if len(kept) < 2:
        raise CapeError(
            f"The corpus has {len(kept)} word(s) that occur {recipe.min_count} times or more, in "
            f"{recipe.min_texts} texts or more. Give more text."
        )
    if recipe.passages is None:
        wanted = max(objective.passages_a_sentence * passages.sentences, _FEWEST_PASSAGES)
        objective = objective.with_defaults(passages=min(wanted, _MOST_PASSAGES))
    return Plan(corpus.vocabulary.select(kept), passages, objective, pair_words)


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
    vocabulary, passages, objective, pair_words = plan(corpus, objective)
    recipe, taught = objective.recipe, None
    unused = {"there is no teacher": [] if teacher else _TAUGHT}
    if not len(pair_words) and objective.given.get("max_pairs"):
        unused["no pair of words is common enough"] = ["max_pairs"]
    warn_of_unused(objective, passages, unused)
    if teacher:
        taught = taught_by(teacher, corpus, vocabulary, recipe.dim, recipe.spans, recipe.seed)
    means = taught.means if taught else objective.random_means(vocabulary)
    # A pair starts as no more than its words.
    first = objective.first_weights(np.pad(means, ((0, len(pair_words)), (0, 0))))

    def finished(weights: Weights) -> Table:
        return finish(weights, vocabulary, pair_words, passages, objective, taught)

    origin = teacher.name if teacher else "random"
    return Start(vocabulary, passages, objective, first, origin, finished)
