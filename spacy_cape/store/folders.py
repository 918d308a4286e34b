"""Finding a pipeline's folder and its components, without starting spaCy."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import CapeError

DEFAULT = "xx_cape_3"
BUNDLED = Path(__file__).parents[1] / "models"


class SavedComponent(NamedTuple):
    folder: Path
    settings: dict[str, Any]
    disabled: bool


@dataclass(frozen=True)
class SavedPipeline:
    lang: str
    components: list[SavedComponent]

    @classmethod
    def find(cls, model: str | Path) -> "SavedPipeline":
        """`model` is a folder, an installed pipeline, or a bundled model's name."""
        from confection import Config

        folder = folder_of(model)
        try:
            config = Config().from_disk(folder / "config.cfg", interpolate=False)
            nlp, settings = config["nlp"], config["components"]
            disabled = nlp.get("disabled", ())
            found = [
                SavedComponent(folder / n, settings[n], n in disabled) for n in nlp["pipeline"]
            ]
            return cls(nlp["lang"], found)
        except Exception as error:  # The parser reports damage through many unrelated classes.
            raise CapeError(
                f"{folder / 'config.cfg'} is damaged ({str(error).strip():.200}). "
                "Restore it from a copy."
            ) from error

    def made_by(self, *factories: str) -> list[SavedComponent]:
        """These factories' components, from the one that has the last word to disabled ones."""
        found = [c for c in reversed(self.components) if c.settings.get("factory") in factories]
        return sorted(found, key=lambda component: component.disabled)


def bundled_names() -> list[str]:
    return sorted(config.parent.name for config in BUNDLED.glob("*/config.cfg"))


def bundled_name(model: object) -> str | None:
    """The full name, if `model` names a bundled model."""
    if model == "default":
        return DEFAULT
    return model if isinstance(model, str) and model in bundled_names() else None


def folder_of(model: str | Path) -> Path:
    if not isinstance(model, str | Path):
        raise CapeError(f"The model is a {type(model).__name__}. Give a name or a folder here.")
    folder = BUNDLED / name if (name := bundled_name(model)) else Path(model)
    if (folder / "config.cfg").is_file():
        return folder
    if str(model).isidentifier() and (package := find_spec(str(model))) and package.origin:
        for config in Path(package.origin).parent.glob(f"{model}-*/config.cfg"):
            return config.parent
    if model == "multilingual":
        raise CapeError(
            "multilingual is a teacher, and not yet a model. Make one from your texts with "
            'Cape.train(texts, teacher="multilingual", lang=LANG), or: python -m spacy cape train '
            "CORPUS OUT --from multilingual --lang LANG"
        )
    problem = "has no config.cfg" if folder.exists() else "does not exist"
    raise CapeError(
        f"{model} {problem}. Give a spaCy pipeline's folder, an installed pipeline's name, or "
        "default for the bundled model."
    )
