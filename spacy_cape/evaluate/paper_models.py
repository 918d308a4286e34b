"""Models trained with the paper's objective, made once and cached."""

import hashlib
import json
from functools import cache

from .._util.cache import cache_folder
from .._util.workers import Workers
from ..cape.model.table import Table
from ..cape.objectives import objective_of
from ..cape.settings import TrainingSettings
from ..cape.training.machine import Machine
from ..cape.training.new_model import train
from ..corpus.packing import packed
from ..readers.records import Reading
from .data.sources import fetch

CORPUS = "wiki-train-2018-ac"
LONG = "paper's objective, at the paper's length"
PASSAGES = {10: 1_000_000, 100: 1_000_000, 500: 400_000}


@cache
def paper_models(trained: bool = True) -> dict[int, Table]:
    """A model of each width. Untrained, they show what their starting vectors already do."""
    tables = {}
    for dim, passages in PASSAGES.items():
        given: TrainingSettings = {"objective": "paper", "dim": dim, "passages": passages}
        given["min_texts"] = 1  # as in the paper
        given = given if trained else {**given, "passages": 1, "rate": 0}
        recipe = vars(objective_of(given).recipe)
        key = hashlib.sha256(json.dumps([CORPUS, recipe]).encode()).hexdigest()
        path = cache_folder("paper") / key[:16]
        if not path.exists():
            with packed(fetch(CORPUS), Reading(), False, Workers()) as corpus:
                train(corpus, given, Machine()).to_archive().write(path)
        tables[dim] = Table.load(path)
    return tables
