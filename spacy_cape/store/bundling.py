"""Putting a trained model into the package."""

import json
import pkgutil
import shutil
from pathlib import Path

from .._util.files import atomic_file
from ..errors import CapeError
from ..scdv.model import ScdvFit
from ..text.languages import LISTS_FILE
from .folders import BUNDLED, DEFAULT
from .scdv_fits import SCDV_FILE
from .tables import load_table


def bundle_model(pipeline: Path, fit: ScdvFit) -> Path:
    """Replace the default model and its SCDV fit, and return their folder."""
    if fit.vectors.fingerprint != load_table(pipeline).fingerprint:
        raise CapeError(f"The SCDV was not fitted over {pipeline}. Use --model and --no-adapt.")
    target = BUNDLED / DEFAULT
    shutil.copytree(pipeline, target, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    fit.to_archive().write(target / SCDV_FILE)
    return target


def bundle_languages() -> Path:
    """Copy the installed spaCy's stop words and abbreviations."""
    import spacy
    from spacy import lang
    from spacy.lang.tokenizer_exceptions import BASE_EXCEPTIONS

    languages = {}
    for module in pkgutil.iter_modules(lang.__path__):
        if module.ispkg:
            defaults = spacy.util.get_lang_class(module.name).Defaults
            own = defaults.tokenizer_exceptions.keys() - BASE_EXCEPTIONS.keys()
            short = (word[:-1] for word in own if word[0].isalpha() and word.endswith("."))
            lists = {"stop_words": defaults.stop_words, "abbreviations": short}
            languages[module.name] = {
                kind: "|".join(sorted(word for word in words if "|" not in word))
                for kind, words in lists.items()
            }
    credit = f"From spaCy {spacy.about.__version__}, by ExplosionAI GmbH and others. MIT licence."
    text = json.dumps({"credit": credit, "languages": languages}, ensure_ascii=False, indent=1)
    with atomic_file(LISTS_FILE) as file:
        file.write(f"{text}\n".encode())
    return LISTS_FILE
