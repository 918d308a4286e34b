"""Opening and saving whole pipelines, which takes spaCy."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from .._util.files import atomic_folder, check_replaceable
from ..errors import CapeError
from .components import Archives, write_files

if TYPE_CHECKING:
    from spacy.language import Language

_KIND = "pipeline"


def check_output(path: Path) -> None:
    """Refuse before the work what saving would refuse after it."""
    check_replaceable(path, _KIND)


def blank_pipeline(lang: str) -> "Language":
    import spacy

    try:
        return spacy.blank(lang)
    except ImportError as error:
        raise CapeError(
            f"spaCy cannot make a pipeline for the language {lang!r} ({error}). "
            "Use xx, which serves any language."
        ) from error


def check_language(lang: str) -> None:
    """Fail now, and not when the finished work is saved."""
    if lang != "en":
        blank_pipeline(lang)


def load_pipeline(name: str | Path) -> "Language":
    import spacy

    try:
        return spacy.load(name)
    except OSError as error:
        raise CapeError(
            f"{name} is neither a pipeline's folder nor an installed pipeline. Give one that has "
            "word vectors, such as en_core_web_md."
        ) from error


def save_pipeline(nlp: "Language", path: Path, components: Mapping[str, Archives]) -> None:
    with atomic_folder(path, _KIND) as draft:
        write_pipeline(nlp, draft, components)


def write_pipeline(nlp: "Language", folder: Path, components: Mapping[str, Archives]) -> None:
    """Write `nlp` with a component of each of these factories, which holds those files."""
    own = nlp.vocab.vectors, nlp.config["nlp"]["vectors"]
    for factory in components:
        nlp.add_pipe(factory)
    nlp.vocab.vectors, nlp.config["nlp"]["vectors"] = (
        own  # A component installs its own on loading.
    )
    nlp.to_disk(folder, exclude=list(components))
    for factory, archives in components.items():
        write_files(folder / factory, archives)
