"""Putting trained models, and spaCy's word lists, into the package."""

import json
import pkgutil
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
from console import application
from typer import Argument

from spacy_cape._util.files import atomic_file
from spacy_cape._util.progress import log
from spacy_cape.api.scdv import Scdv, fit_of
from spacy_cape.api.senses import Senses, inventory_of
from spacy_cape.errors import CapeError
from spacy_cape.senses.inventory import Inventory
from spacy_cape.store.additions import LEXICON_FILE, additions, lexicon_archive
from spacy_cape.store.folders import BUNDLED, DEFAULT
from spacy_cape.store.inventories import DEFAULT_SENSES, SENSES_FILE, inventory_archives
from spacy_cape.store.scdv_fits import SCDV_FILE
from spacy_cape.store.tables import TABLE_FILE, load_table
from spacy_cape.text.languages import LISTS_FILE

_CREDIT = (
    "Examples are by Wikipedia's contributors, under CC BY-SA 3.0, or from public-domain novels. "
    "Names come from Princeton WordNet and the Open English Wordnet team, under CC BY 4.0."
)
_BUNDLED_EXAMPLES = 2
_CENTRE_STEPS = 0.6  # to a standard deviation. With BERT, 98% of uses keep their nearest centre.


def model(
    pipeline: Annotated[Path, Argument(help="A pipeline from the workflow.")],
    scdv: Annotated[Path, Argument(help="A pipeline from fit-scdv --no-adapt over it.")],
) -> None:
    """Replace the default model and its SCDV fit."""
    fit, target = fit_of(Scdv.load(scdv)), BUNDLED / DEFAULT
    if fit.vectors.fingerprint != (table := load_table(pipeline)).fingerprint:
        raise CapeError(f"The SCDV was not fitted over {pipeline}. Use --model and --no-adapt.")
    shutil.copytree(pipeline, target, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    base = table.card["base"]
    additions(table, load_table(base), base).write(target / "cape_vectors" / TABLE_FILE)
    lexicon_archive(table).write(target / "cape_vectors" / LEXICON_FILE)
    fit.to_archive().write(target / SCDV_FILE)
    log.info("Replaced %s. Update its README.md.", target)


def senses(pipeline: Annotated[Path, Argument(help="From fit-senses, on Wikipedia.")]) -> None:
    """Replace the bundled senses."""
    inventory = abridged(inventory_of(Senses.load(pipeline)).tagged_by("light"))
    archives = inventory_archives(replace(inventory, credit=_CREDIT))
    if TABLE_FILE in archives:
        raise CapeError("Bundled senses must read a bundled model. Fit them without --model.")
    (target := BUNDLED / DEFAULT_SENSES).mkdir(exist_ok=True)
    archives[SENSES_FILE].write(target / SENSES_FILE)
    log.info("Replaced %s. Update its README.md.", target)


def abridged(inventory: Inventory) -> Inventory:
    """With fewer examples and coarser centres, to fit in the wheel. Light tags do not change."""
    examples = {sense: texts[:_BUNDLED_EXAMPLES] for sense, texts in inventory.examples.items()}
    shifted = (own - own.mean(axis=0) for own in inventory.centres_by_word.values())
    centres = np.vstack([np.rint(own * (_CENTRE_STEPS / own.std())) for own in shifted])
    return replace(inventory, examples=examples, centres=centres.astype(np.int8))


def languages() -> None:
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
    log.info("Replaced %s.", LISTS_FILE)


app = application(model, senses, languages)

if __name__ == "__main__":
    app()
