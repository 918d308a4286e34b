"""A model for any language from little text: a teacher's words and pieces, then adapted."""

from typing import Any

import numpy as np

from ...corpus.packed import PackedCorpus
from ...errors import CapeError
from ..distilling.teacher import Teacher, taught_by
from ..model.table import Table
from ..objectives import objective_of
from ..settings import Purpose, TrainingSettings
from ..training.finishing import hashed_entry_size
from ..training.machine import Machine
from .adaptation import adapt

_MOST_WORDS = 30_000  # The teacher takes about a minute for them. Adapting adds the rest.
_WHITENING = 0.0  # A few hundred texts give the small axes more noise than meaning.


def teach_and_adapt(
    corpus: PackedCorpus,
    settings: TrainingSettings,
    machine: Machine,
    teacher: Teacher,
    purpose: Purpose = "topics",
) -> Table:
    if len(corpus.words) == 0:
        raise CapeError("The corpus has no words. Check the file, and its text column.")
    rest: Any = dict(settings)
    dim, spans = rest.pop("dim", None), rest.pop("spans", None)
    objective = objective_of(rest)
    common = np.flatnonzero(corpus.common_words(1, objective.recipe.min_texts))
    if not len(vocabulary := corpus.vocabulary.select(common[:_MOST_WORDS])):
        raise CapeError(
            f"No word is in {objective.recipe.min_texts} texts or more. Give more texts."
        )
    with machine.limited():
        seed = objective.recipe.seed
        taught = taught_by(teacher, corpus, vocabulary, dim, spans, seed, _WHITENING)
    table = Table.of(
        vocabulary,
        taught.means,
        np.full((len(vocabulary), 1), objective.first_variance),
        openers=np.zeros(len(vocabulary), dtype=np.float16),
        hashed_size=hashed_entry_size(taught.means),
        s0=float(objective.recipe.s0),
        card={"teacher": teacher.name, "lang": "xx", "base_words": 0},
        pieces=taught.pieces,
        piece_means=taught.piece_means if taught.pieces else None,
    )
    return adapt(table, corpus, rest, machine, purpose)
