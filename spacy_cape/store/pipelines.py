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
    """Save `nlp` with a component of each of these factories, which holds those files."""
    for factory in components:
        nlp.add_pipe(factory)
    with atomic_folder(path, _KIND) as draft:
        nlp.to_disk(draft, exclude=list(components))
        for factory, archives in components.items():
            write_files(draft / factory, archives)
