"""Fitting SCDV over each kind of word vector: CAPE's, senses', or a pipeline's own."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._util.vectors import unit_rows
from .._util.workers import Workers
from ..cape import adaptation
from ..cape.machine import Machine
from ..cape.table import Table
from ..cape.weights import rarity
from ..corpus.packing import packed
from ..corpus.reader import read_documents
from ..corpus.records import Corpus, Reading
from ..errors import CapeError, check_choice
from ..scdv.fitting import fit_scdv
from ..scdv.model import Scdv
from ..scdv.settings import Settings
from ..senses.inventory import Inventory
from ..senses.tagger import Tagger
from ..text.folding import fold
from ..text.vocabulary import Vocabulary
from .folders import load_senses, load_table

if TYPE_CHECKING:
    from spacy.language import Language

VECTORS = ("cape", "senses", "vocab")
_COMMON_VOCAB_WORDS = 100_000


def fit_from(
    corpus: Corpus,
    vectors: str,
    source: Any,
    settings: Settings,
    adapt: bool,
    reading: Reading | None = None,
    threads: int | None = None,
) -> Scdv:
    """`source` names a pipeline, or is its Table, its Inventory or the loaded pipeline itself."""
    check_choice("vectors", vectors, VECTORS)
    reading, named, senses = reading or Reading(), isinstance(source, str | Path), None
    if vectors == "senses":
        inventory: Inventory = load_senses(source) if named else source
        table, senses = plain_table(inventory.vocabulary, inventory.centres), inventory.fingerprint
        corpus = Tagger(inventory).stream(read_documents(corpus, reading))
    elif vectors == "cape":
        table = load_table(source) if named else source
    else:
        nlp = load_pipeline(source) if named else source
    tagged = vectors != "vocab" and table.vocabulary.senses
    with packed(corpus, reading, tagged, Workers(threads)) as words:
        if vectors == "vocab":
            table = _vocab_table(nlp, set(words.vocabulary.words))
        elif vectors == "cape" and adapt:
            # SCDV drops unknown words, so even those used once are added.
            table = adaptation.adapt(
                table, words, {"seed": settings.seed, "min_count": 1}, Machine(threads)
            )
        return fit_scdv(table, words, settings, senses)


def load_pipeline(name: str | Path) -> "Language":
    import spacy

    try:
        return spacy.load(name)
    except OSError as error:
        raise CapeError(
            f"{name} is neither a pipeline's folder nor an installed pipeline. Give one that has "
            "word vectors, such as en_core_web_md."
        ) from error


def plain_table(vocabulary: Vocabulary, vectors: np.ndarray) -> Table:
    """Word vectors that have no variances, in the form that SCDV keeps."""
    words = len(vocabulary)
    rest = {"openers": np.zeros(words, dtype=np.float16), "signature": 0.0, "s0": 1.0}
    means = unit_rows(vectors.astype(np.float32)) * rarity(vocabulary.counts)[:, None]
    return Table.of(vocabulary, means, np.ones((words, 1)), **rest)


def _vocab_table(nlp: "Language", wanted: set[str]) -> Table:
    """The corpus's words and the commonest others. A lower-case entry beats a capitalised one."""
    vectors, strings = nlp.vocab.vectors, nlp.vocab.strings
    rows: dict[str, int] = {}
    for key, row in vectors.key2row.items():
        if key in strings and (word := fold(strings[key])):
            kept = word in wanted or (len(rows) < _COMMON_VOCAB_WORDS and word.isalnum())
            if kept and (word not in rows or word == strings[key]):
                rows[word] = row
    if not rows:
        raise CapeError(
            "This pipeline has no table of word vectors. Use one such as en_core_web_md, or "
            "--vectors cape."
        )
    zipf = 10**9 // np.arange(1, len(rows) + 1)  # Vectors come commonest first, without counts.
    data = np.asarray(vectors.data)[list(rows.values())]
    return plain_table(Vocabulary.of(list(rows), zipf), data)
