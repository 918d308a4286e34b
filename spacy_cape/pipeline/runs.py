"""From a user's corpus and options to a trained or adapted table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._util.settings import settled
from .._util.workers import Workers
from ..cape import adaptation, training
from ..cape.machine import Machine
from ..cape.settings import TrainingSettings
from ..cape.table import Table
from ..cape.teacher import Teacher
from ..corpus.packing import packed
from ..corpus.records import Corpus, Reading
from ..senses.cache import encoded_shards
from ..senses.encoder import Encoder
from .folders import blank_pipeline


def train_table(
    corpus: Corpus,
    reading: Reading,
    machine: Machine,
    settings: dict[str, Any],
    lang: str,
    teacher: str | None,
    senses: bool,
    scheduler: str | None = None,
) -> Table:
    recipe = settled(TrainingSettings, settings)
    if lang != "en":
        blank_pipeline(lang)  # Fails now, and not when the finished model is saved.
    taught_by = _teacher(teacher, machine.gpu_id) if teacher else None
    with packed(corpus, reading, senses, Workers(machine.threads, scheduler)) as words:
        table = training.train(words, recipe, machine, taught_by)
    return replace(table, card={**table.card, "lang": lang})


def adapt_table(
    table: Table,
    corpus: Corpus,
    reading: Reading,
    machine: Machine,
    settings: dict[str, Any],
    senses: bool,
    scheduler: str | None = None,
) -> Table:
    senses = senses or table.vocabulary.senses
    with packed(corpus, reading, senses, Workers(machine.threads, scheduler)) as words:
        return adaptation.adapt(table, words, settled(TrainingSettings, settings), machine)


def _teacher(name: str, gpu_id: int | None) -> Teacher:
    encoder = Encoder.load(name, gpu_id=-1 if gpu_id is None else gpu_id)

    def encode(words: Sequence[str]) -> np.ndarray:
        shards = encoded_shards(list(words), encoder, (), "Asking the teacher")
        return np.concatenate([occurrences.means for _, occurrences in shards])

    return Teacher(name, encode)
