"""The CAPE table of a pipeline or a bundled model."""

from functools import cache
from pathlib import Path

from .._util import archive
from ..cape.model.table import KIND, Table
from ..errors import CapeError
from . import additions
from .components import Files
from .folders import BUNDLED, SavedComponent, SavedPipeline, bundled_name, bundled_names

TABLE_FILE = "cape.safetensors"


def load_table(model: str | Path) -> Table:
    if name := bundled_name(model):
        return _bundled_table(name)
    pipeline = SavedPipeline.find(model)
    # Any component that keeps a table will do, but `cape_vectors` is the one that is meant.
    meant = pipeline.made_by("cape_vectors")
    for component in sorted([*meant, *reversed(pipeline.components)], key=lambda c: c.disabled):
        files = Files(component.folder)
        if component in meant or (TABLE_FILE in files and _may_be_cape(files[TABLE_FILE])):
            table = component_table(component)
            if table.is_trained:
                return table
    raise CapeError(f"{model} holds no CAPE model. Make one with: spacy cape train CORPUS OUT")


def read_table(source: archive.Source) -> Table:
    """A whole table, or a bundled one that is kept as additions to another."""
    if not isinstance(source, Path) or archive.peek(source).get("kind") != additions.KIND:
        return Table.load(source)

    def build(added: archive.Archive) -> Table:
        lexicon = source.with_name(additions.LEXICON_FILE)
        return additions.whole_table(added, _bundled_file(added.meta["base"]), lexicon)

    return archive.load(source, additions.KIND, build, mapped=True)


def component_table(component: SavedComponent) -> Table:
    table = read_table(Files(component.folder)[TABLE_FILE])
    dim = component.settings.get("dim") if component.settings["factory"] == "cape_vectors" else None
    return table.truncated(dim if isinstance(dim, int) else None)


def bundled_origin(table: Table) -> str | None:
    """The bundled model that this table is, whole or in its first dimensions."""
    for name in bundled_names():
        if archive.peek(_bundled_file(name))["meta"]["card"] == table.card:
            return name
    return None


def _may_be_cape(source: archive.Source) -> bool:
    return archive.peek(source).get("kind", KIND) == KIND


def _bundled_file(name: str) -> Path:
    return BUNDLED / name / "cape_vectors" / TABLE_FILE


@cache
def _bundled_table(name: str) -> Table:
    return read_table(_bundled_file(name))
