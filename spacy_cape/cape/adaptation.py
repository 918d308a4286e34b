"""Adapting a model to a corpus: its new words first, and then its topics if it has enough text."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._util.progress import log
from .._util.vectors import unit_rows
from ..corpus.packed import PackedCorpus
from ..corpus.passages import Passages, TooFewContexts
from ..errors import CapeError
from ..text.vocabulary import Vocabulary
from .finishing import describe, rare_entry_size
from .recipe import Recipe
from .table import Table
from .trainer import Machine, run
from .weights import Weights, rarity

# Wide contexts and a blunt choice among rivals teach a corpus's broad topics, not its single texts.
_DEFAULTS = {
    "context": "document",
    "m": 6,
    "sharpness": 3.0,
    "rate": 0.1,
    "variance_rate": 0.0,
    "reach": 0.0,
    "evenness": 1.0,
    "batch": 256,
    "max_words": 50_000,
}
_PASSAGES_A_SENTENCE, _MOST_PASSAGES = 2, 400_000
_FEWEST_WORDS_A_CONTEXT, _FEWEST_CONTEXTS = 25, 100
_OWN_SHARE, _CONTEXT_SHARE = 0.7, 0.75  # of a rare word's length, in a new word's first vector


def adapt(table: Table, corpus: PackedCorpus, machine: Machine, **settings: Any) -> Table:
    """Words that the corpus does not use keep their vectors. `max_words` bounds the new ones."""
    recipe = Recipe.of({**_DEFAULTS, "dim": table.dim}, **settings)
    if recipe.objective != "rivals" or recipe.dim != table.dim:
        raise CapeError(
            f"Adapting keeps the model's {table.dim} dimensions and uses the default objective. "
            "Leave out dim and objective, or train a new model."
        )
    if len(corpus.words) == 0:
        raise CapeError("The corpus has no words. Check the file, and its text column.")
    table = replace(table, vocabulary=replace(table.vocabulary, senses=corpus.vocabulary.senses))
    rows = table.vocabulary.rows_of(corpus.vocabulary.words)
    new = np.flatnonzero((rows < 0) & (corpus.vocabulary.counts >= recipe.min_count))
    new = new[: recipe.max_words]
    rows[new] = len(table.vocabulary) + np.arange(len(new))
    added = corpus.vocabulary.select(new)
    log.info("Adding %d new words.", len(added))
    means = _with_new_words(table, added, corpus, rows, recipe.seed)
    means[len(table.vocabulary) :] *= rarity(corpus.vocabulary.counts)[new, None]
    variances = table.variances[np.minimum(np.arange(len(means)), len(table.vocabulary))]
    if passages := _passages(corpus, rows, recipe):
        wanted = min(_PASSAGES_A_SENTENCE * passages.sentences, _MOST_PASSAGES)
        recipe = replace(recipe, passages=recipe.passages or wanted)
        # Rates are in units of a rare word's entries, whatever the model's own scale.
        scale = rare_entry_size(table.means())
        weights = Weights.of(means / scale, variances.mean(axis=1, keepdims=True), recipe)
        means = run(weights, passages, recipe, machine, table.fingerprint).means * scale
    else:
        log.info(
            "The texts are too short or too few to teach topics, so known words stay as they are."
        )
    return Table.of(
        table.vocabulary.joined(added),
        means,
        variances,
        openers=np.pad(table.openers, (0, len(added))),
        signature=table.signature,
        s0=table.s0,
        card={**table.card, **describe(corpus, recipe), "adapted_from": table.fingerprint},
    )


def _with_new_words(
    table: Table, added: Vocabulary, corpus: PackedCorpus, rows: np.ndarray, seed: int
) -> np.ndarray:
    """A new word starts from its pieces, a direction of its own, and the documents that use it."""
    known, means = len(table.vocabulary), table.means()
    size = rare_entry_size(means)
    own = np.random.default_rng(seed).standard_normal((len(added), table.dim), dtype=np.float32)
    means = np.vstack([means, table.encode(added.words) + _OWN_SHARE * size * own])
    contexts, uses, total = np.zeros_like(own), np.zeros(len(added)), np.zeros(table.dim)
    for bags in corpus.document_blocks(rows):
        counts = bags.matrix(len(means))
        documents = unit_rows(counts @ means)
        of_new = counts[:, known:].T
        contexts += of_new @ documents
        uses += of_new.sum(axis=1)
        total += documents.sum(axis=0)
    contexts -= np.outer(uses, total / len(corpus.documents))
    means[known:] += _CONTEXT_SHARE * size * np.sqrt(table.dim) * unit_rows(contexts)
    return means


def _passages(corpus: PackedCorpus, rows: np.ndarray, recipe: Recipe) -> Passages | None:
    """None where training would do harm: halves of a title or a tweet share too little."""
    try:
        passages = Passages(corpus, rows, recipe.context, recipe.shortest_context, recipe.seed)
    except TooFewContexts:
        return None
    sizes = passages.context_words()
    long = sizes[sizes >= _FEWEST_WORDS_A_CONTEXT]
    return passages if len(long) >= _FEWEST_CONTEXTS and 2 * long.sum() >= sizes.sum() else None
