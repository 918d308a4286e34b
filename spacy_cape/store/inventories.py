"""A sense inventory's files, with the word vectors that its light tagger reads."""

from dataclasses import replace
from functools import cache, partial

from ..cape.model.table import Table
from ..errors import CapeError
from ..senses.inventory import Inventory
from .components import Archives, Files
from .folders import BUNDLED
from .tables import TABLE_FILE, load_table

SENSES_FILE = "senses.safetensors"
DEFAULT_SENSES = "en_senses_wiki_2"
_NEVER_COPIED = ("en_cape_wiki_2", "en_cape_wiki_1")


def inventory_archives(inventory: Inventory) -> Archives:
    """A model of Wikipedia is not copied, since every later release has those too."""
    archives = {SENSES_FILE: inventory.to_archive()}
    if inventory.light and _bundled_table(inventory.light.vectors.fingerprint) is None:
        archives[TABLE_FILE] = inventory.light.vectors.to_archive()
    return archives


def read_inventory(files: Files) -> Inventory:
    return Inventory.load(files[SENSES_FILE], partial(_vectors, files))


@cache
def bundled_inventory(name: str) -> Inventory:
    return replace(read_inventory(Files(BUNDLED / name)), spares_names=True)


def _vectors(files: Files, fingerprint: str) -> Table:
    table = None if TABLE_FILE in files else _bundled_table(fingerprint)
    table = table or Table.load(files[TABLE_FILE])
    if table.fingerprint != fingerprint:
        raise CapeError("its light tagger was fitted over other word vectors")
    return table


def _bundled_table(fingerprint: str) -> Table | None:
    tables = map(load_table, _NEVER_COPIED)
    return next((table for table in tables if table.fingerprint == fingerprint), None)
