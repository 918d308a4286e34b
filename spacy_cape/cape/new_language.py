"""A model for any language from little text: a teacher's words and pieces, then adapted."""

from typing import Any

import numpy as np

from ..corpus.packed import PackedCorpus
from ..errors import CapeError
from .adaptation import adapt
from .finishing import hashed_entry_size
from .machine import Machine
from .objectives.base import Objective
from .settings import Purpose, TrainingSettings
from .table import Table
from .teacher import Teacher, taught_by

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
    objective = Objective.of(rest)
    vocabulary = corpus.vocabulary.select(np.arange(min(len(corpus.vocabulary), _MOST_WORDS)))
    taught = taught_by(teacher, corpus, vocabulary, dim, spans, objective.recipe.seed, _WHITENING)
    table = Table.of(
        vocabulary,
        taught.means,
        np.full((len(vocabulary), 1), objective.first_variance),
        openers=np.zeros(len(vocabulary), dtype=np.float16),
        signature=hashed_entry_size(taught.means),
        s0=float(objective.recipe.s0),
        card={"teacher": teacher.name, "lang": "xx"},
        pieces=taught.pieces,
        piece_means=taught.piece_means if taught.pieces else None,
    )
    return adapt(table, corpus, rest, machine, purpose)
