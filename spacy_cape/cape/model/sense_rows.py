"""A model that also has a vector for each sense of its words."""

from dataclasses import replace

import numpy as np

from ..._util.vectors import unit_rows
from ...text.senses import Sense
from ...text.vocabulary import Vocabulary
from .table import Table

_LEAN = 0.5  # of the word's own length


def with_senses(table: Table, senses: Vocabulary, directions: np.ndarray) -> Table:
    """Each sense starts as its word, and leans in its own direction."""
    table = replace(table, vocabulary=replace(table.vocabulary, senses=True))
    new = np.flatnonzero(table.vocabulary.rows_of(senses.words) < 0)
    senses = senses.select(new)
    words = [sense.word for sense in map(Sense.parse, senses.words) if sense]
    means = table.encode(words)
    means += _LEAN * np.linalg.norm(means, axis=1, keepdims=True) * unit_rows(directions[new])
    rows = len(table.vocabulary) + np.arange(len(senses))
    variances = table.variances[table.vocabulary.rows_of(words)]
    return table.with_rows(senses, rows, rows[:0], means, variances)
