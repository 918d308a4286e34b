"""A sense inventory's files, with the word vectors that its light tagger reads."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from ..cape.model.table import Table
from ..errors import CapeError
from ..senses.inventory import Inventory
from .components import Archives, Files
from .folders import BUNDLED, bundled_names
from .tables import TABLE_FILE, load_table

SENSES_FILE = "senses.safetensors"
DEFAULT_SENSES = "en_senses_wiki_2"
BUNDLED_SENSES = ("en_senses_wiki_1", DEFAULT_SENSES)
_CREDIT = (
    "Examples are by Wikipedia's contributors, under CC BY-SA 3.0, or from public-domain novels. "
    "Names come from Princeton WordNet and the Open English Wordnet team, under CC BY 4.0."
)
_BUNDLED_EXAMPLES = 2
_CENTRE_STEPS = 0.6  # to a standard deviation. With BERT, 98% of uses keep their nearest centre.


def inventory_archives(inventory: Inventory) -> Archives:
    """A bundled model is not copied, since every later release has it too."""
    archives = {SENSES_FILE: inventory.to_archive()}
    if inventory.light and _bundled_table(inventory.light.vectors.fingerprint) is None:
        archives[TABLE_FILE] = inventory.light.vectors.to_archive()
    return archives


def read_inventory(files: Files) -> Inventory:
    return Inventory.load(files[SENSES_FILE], partial(_vectors, files))


@cache
def bundled_inventory(name: str) -> Inventory:
    return read_inventory(Files(BUNDLED / name))


def bundle_inventory(inventory: Inventory) -> Path:
    """Replace the bundled senses, and return their folder."""
    archives = inventory_archives(replace(abridged(inventory.tagged_by("light")), credit=_CREDIT))
    if TABLE_FILE in archives:
        raise CapeError("Bundled senses must read a bundled model. Fit them without --model.")
    (BUNDLED / DEFAULT_SENSES).mkdir(exist_ok=True)
    archives[SENSES_FILE].write(BUNDLED / DEFAULT_SENSES / SENSES_FILE)
    return BUNDLED / DEFAULT_SENSES


def abridged(inventory: Inventory) -> Inventory:
    """With fewer examples and coarser centres, to fit in the wheel. Light tags do not change."""
    examples = {sense: texts[:_BUNDLED_EXAMPLES] for sense, texts in inventory.examples.items()}
    shifted = (own - own.mean(axis=0) for own in inventory.centres_by_word.values())
    centres = np.vstack([np.rint(own * (_CENTRE_STEPS / own.std())) for own in shifted])
    return replace(inventory, examples=examples, centres=centres.astype(np.int8))


def _vectors(files: Files, fingerprint: str) -> Table:
    table = None if TABLE_FILE in files else _bundled_table(fingerprint)
    table = table or Table.load(files[TABLE_FILE])
    if table.fingerprint != fingerprint:
        raise CapeError("its light tagger was fitted over other word vectors")
    return table


def _bundled_table(fingerprint: str) -> Table | None:
    tables = map(load_table, reversed(bundled_names()))
    return next((table for table in tables if table.fingerprint == fingerprint), None)
