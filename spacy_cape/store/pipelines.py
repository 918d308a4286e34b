"""Opening and saving whole pipelines."""

import json
import re
import shutil
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from .._util.files import atomic_folder, check_replaceable
from ..errors import CapeError
from .components import Archives, write_files
from .folders import BUNDLED, DEFAULT

if TYPE_CHECKING:
    from spacy.language import Language

_KIND = "pipeline"
_WITHOUT_SETTINGS = {"cape_vectors", "cape_classifier", "cape_themes"}  # Their files say it all.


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


def save_pipeline(nlp: "Language | str", path: Path, components: Mapping[str, Archives]) -> None:
    with atomic_folder(path, _KIND) as draft:
        write_pipeline(nlp, draft, components)


def write_pipeline(nlp: "Language | str", folder: Path, components: Mapping[str, Archives]) -> None:
    """Write `nlp`, or a language's blank one, with a component of each of these factories."""
    if nlp == "en" and components.keys() <= _WITHOUT_SETTINGS:
        _copy_english(folder, list(components))
    else:
        _write_by_spacy(blank_pipeline(nlp) if isinstance(nlp, str) else nlp, folder, [*components])
    for factory, archives in components.items():
        write_files(folder / factory, archives)


def _write_by_spacy(nlp: "Language", folder: Path, factories: list[str]) -> None:
    own = nlp.vocab.vectors, nlp.config["nlp"]["vectors"]
    for factory in factories:
        nlp.add_pipe(factory)
    nlp.vocab.vectors, nlp.config["nlp"]["vectors"] = (
        own  # A component installs its own on loading.
    )
    nlp.to_disk(folder, exclude=factories)


def _copy_english(folder: Path, factories: list[str]) -> None:
    """From the bundled pipeline, since importing spaCy takes longer than a small job does."""
    from confection import Config

    bundled = BUNDLED / DEFAULT
    (folder / "vocab").mkdir(parents=True, exist_ok=True)
    for file in (bundled / "tokenizer", *(bundled / "vocab").iterdir()):
        shutil.copyfile(file, folder / file.relative_to(bundled))
    config = Config().from_disk(bundled / "config.cfg", interpolate=False)
    known, config["nlp"]["pipeline"] = config["components"], factories
    config["components"] = {name: known.get(name, {"factory": name}) for name in factories}
    config.to_disk(folder / "config.cfg", interpolate=False)
    meta = json.loads((bundled / "meta.json").read_bytes())
    meta["spacy_version"] = re.sub("^>=[^,]*", f">={version('spacy')}", meta["spacy_version"])
    meta |= {"pipeline": factories, "components": factories, "labels": dict.fromkeys(factories, [])}
    (folder / "meta.json").write_text(json.dumps(meta, indent=2))
