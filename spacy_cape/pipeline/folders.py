"""Finding models in pipeline folders, without starting spaCy, and saving pipelines."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .._util.files import atomic_folder
from ..cape.table import Table
from ..errors import CapeError

if TYPE_CHECKING:
    from spacy.language import Language

    from ..scdv.model import Scdv
    from ..senses.inventory import Inventory

KIND = "pipeline"
DEFAULT = "en_cape_wiki_1"
BUNDLED = Path(__file__).parents[1] / "models"
TABLE_FILE, SCDV_FILE, SENSES_FILE = "cape.safetensors", "scdv.safetensors", "senses.safetensors"


class Saved(NamedTuple):
    folder: Path
    settings: dict[str, Any]

    def scdv(self) -> "Scdv":
        from ..scdv.model import Scdv

        return Scdv.load(self.folder / SCDV_FILE, Table.load(self.folder / TABLE_FILE))


def load_table(model: str | Path) -> Table:
    """The CAPE model of a pipeline folder or package, or a bundled one by name."""
    if name := _bundled_name(model):
        return _bundled_table(name)
    for factory in ("cape_vectors", "cape_segmenter", "scdv_doc"):
        for component in reversed(components(model, factory)):
            table = Table.load(component.folder / TABLE_FILE)
            if "recipe" in table.card:
                return table
    raise CapeError(f"{model} holds no CAPE model. Make one with: spacy cape train CORPUS OUT")


def load_scdv(model: str | Path) -> "Scdv":
    if name := _bundled_name(model):
        return _bundled_scdv(name)
    for component in reversed(components(model, "scdv_doc")):
        return component.scdv()
    raise CapeError(f"{model} holds no SCDV fit. Make one with: spacy cape fit-scdv CORPUS OUT")


def load_senses(model: str | Path) -> "Inventory":
    from ..senses.inventory import Inventory

    for folder, _ in reversed(components(model, "cape_senses")):
        if (folder / SENSES_FILE).exists():
            return Inventory.load(folder / SENSES_FILE)
    raise CapeError(f"{model} holds no senses. Find them with: spacy cape fit-senses CORPUS OUT")


def components(model: str | Path, *factories: str) -> list[Saved]:
    """The pipeline's components that come from these factories, in order."""
    return [found for found in _read_config(model)[1] if found.settings.get("factory") in factories]


def language_of(model: str | Path) -> str:
    return _read_config(model)[0]


def _read_config(model: str | Path) -> tuple[str, list[Saved]]:
    from confection import Config

    folder = _folder_of(model)
    try:
        config = Config().from_disk(folder / "config.cfg", interpolate=False)
        found = [Saved(folder / n, config["components"][n]) for n in config["nlp"]["pipeline"]]
        return config["nlp"]["lang"], found
    except Exception as error:  # The parser reports damage through many unrelated classes.
        raise CapeError(
            f"{folder / 'config.cfg'} is damaged ({str(error).strip():.200}). "
            "Restore it from a copy."
        ) from error


def blank_pipeline(lang: str) -> "Language":
    import spacy

    try:
        return spacy.blank(lang)
    except ImportError as error:
        raise CapeError(
            f"spaCy cannot make a pipeline for the language {lang!r} ({error}). "
            "Use xx, which serves any language."
        ) from error


def save_pipeline(nlp: "Language", path: Path) -> None:
    with atomic_folder(path, KIND) as draft:
        nlp.to_disk(draft)


def _bundled_name(model: str | Path) -> str | None:
    return DEFAULT if model in ("default", DEFAULT) else None


@cache
def _bundled_table(name: str) -> Table:
    return Table.load(BUNDLED / name / "cape_vectors" / TABLE_FILE)


@cache
def _bundled_scdv(name: str) -> "Scdv":
    from ..scdv.model import Scdv

    return Scdv.load(BUNDLED / name / SCDV_FILE, _bundled_table(name))


def _folder_of(model: str | Path) -> Path:
    folder = BUNDLED / name if (name := _bundled_name(model)) else Path(model)
    if (folder / "config.cfg").is_file():
        return folder
    if str(model).isidentifier() and (package := find_spec(str(model))) and package.origin:
        for config in Path(package.origin).parent.glob(f"{model}-*/config.cfg"):
            return config.parent
    problem = "has no config.cfg" if folder.exists() else "does not exist"
    raise CapeError(
        f"{model} {problem}. Give a spaCy pipeline's folder, an installed pipeline's name, or "
        "default for the bundled model."
    )
