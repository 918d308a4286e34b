"""Adapting a model to a corpus: its words first, and then training if it has enough text."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np

from ..._util.progress import log
from ..._util.vectors import unit_rows
from ...corpus.packed import PackedCorpus
from ...corpus.sampling import PassageSampler, TooFewContexts
from ...errors import CapeError, check_choice
from ...text.vocabulary import Vocabulary
from ..model.table import Table
from ..model.weights import Weights, entry_size, rare_rows
from ..objectives import objective_of
from ..objectives.base import Objective
from ..settings import Purpose, TrainingSettings
from ..training.finishing import describe
from ..training.machine import Machine
from ..training.start import Start
from ..training.unused import warn_of_unused
from .usage import WordUsage

_DEFAULTS: TrainingSettings = {
    "max_words": 50_000,
    "context": "document",
    "reach": 0.0,
    "evenness": 1.0,
    "variance_rate": 0.0,
    "anchor": 0.0,
}
_PASSAGES_A_SENTENCE, _MOST_PASSAGES = {"topics": 2, "search": 5}, 400_000
_FEWEST_WORDS_A_CONTEXT, _FEWEST_CONTEXTS = 25, 100
_OWN_SHARE, _CONTEXT_SHARE = 0.7, 0.75  # of a rare word's length, in a new word's first vector
_READ_WITHOUT_TRAINING = {"objective", "dim", "max_words", "min_count", "min_texts", "s0", "seed"}
_TOO_SHORT = "the texts are too short or too few to give passages"


def adapt(
    table: Table,
    corpus: PackedCorpus,
    settings: TrainingSettings,
    machine: Machine,
    purpose: Purpose = "topics",
) -> Table:
    """`max_words` bounds the new words. For topics, words that the corpus lacks do not change."""
    objective = adapting(objective_of(settings, machine.resumed()), table, purpose)
    with machine.limited():
        begun = start(table, corpus, objective, purpose)
        return begun if isinstance(begun, Table) else begun.trained(machine)


def adapting(objective: Objective, table: Table, purpose: Purpose) -> Objective:
    """The objective with the defaults of adapting this model."""
    check_choice("purpose", purpose, get_args(Purpose))
    if not objective.adapting or objective.given.get("dim", table.dim) != table.dim:
        raise CapeError(
            f"Adapting keeps the model's {table.dim} dimensions and uses the default objective. "
            "Leave out dim and objective, or train a new model."
        )
    own = {"dim": table.dim, "s0": table.s0}
    return objective.with_defaults(**{**_DEFAULTS, **own, **objective.adapting[purpose]})


def start(
    table: Table, corpus: PackedCorpus, objective: Objective, purpose: Purpose
) -> Start | Table:
    """The run that is left once the new words are in, or the finished model if none is."""
    recipe = objective.recipe
    if len(corpus.words) == 0:
        raise CapeError("The corpus has no words. Check the file, and its text column.")
    table.language.see_corpus(corpus)
    card = {"base_words": len(table.vocabulary), **table.card}
    card |= {"adapted_from": table.fingerprint, "purpose": purpose}
    if (senses := corpus.vocabulary.senses) != table.vocabulary.senses:
        table = replace(table, vocabulary=replace(table.vocabulary, senses=senses))
    origin = table.fingerprint if purpose == "topics" else f"{table.fingerprint} for {purpose}"
    rows = table.vocabulary.rows_of(corpus.vocabulary.words)
    new = np.flatnonzero((rows < 0) & corpus.common_words(recipe.min_count, recipe.min_texts))
    new = new[: recipe.max_words]
    rows[new] = len(table.vocabulary) + np.arange(len(new))
    added = corpus.vocabulary.select(new)
    log.debug("The texts add %d words to the model.", len(added))
    # Rates and lengths are in units of a rare word's entries, whatever the model's own scale.
    usage, scale = WordUsage(corpus, rows), entry_size(table.means(rare_rows(len(table.codes))))
    moved = _first_means(table, added, usage, purpose, scale, recipe.seed)
    words = len(table.vocabulary) + len(added)
    variances = table.variances[np.minimum(np.arange(words), len(table.vocabulary))]

    def all_means() -> np.ndarray:
        means = np.empty((words, table.dim), np.float32)
        np.multiply(table.codes, table.scales[:, None], out=means[: len(table.codes)])
        means[usage.used] = moved
        return means

    def finished(means: np.ndarray | None, variances: np.ndarray) -> Table:
        """With no means, those of the corpus's words are `moved`."""
        rest: dict[str, Any] = {"s0": float(recipe.s0), "card": card | describe(corpus, objective)}
        if purpose == "search":
            means = all_means() if means is None else means
            whitening = usage.whitening(means[usage.used])
            pieces = table.piece_means() @ whitening if table.pieces else None
            return table.with_words(added, means @ whitening, variances, pieces, **rest)
        if means is None:
            return table.with_words(added, moved, variances, rows=usage.used, **rest)
        return table.with_words(added, means, variances, **rest)

    passages = _passages(corpus, rows, objective)
    if passages is None:
        log.debug("The texts are short or few, so their words are fitted in one pass, not trained.")
        warn_of_unused(objective, None, {_TOO_SHORT: set(objective.given) - _READ_WITHOUT_TRAINING})
        return finished(None, variances)
    wanted = min(_PASSAGES_A_SENTENCE[purpose] * passages.sentences, _MOST_PASSAGES)
    objective = objective.with_defaults(passages=recipe.passages or wanted)
    warn_of_unused(objective, passages, {"adapting has no teacher": ["spans"]})
    overall = variances.mean(axis=1, keepdims=True)

    def finish(weights: Weights) -> Table:
        learnt = weights.means * np.float32(scale)
        if recipe.anchor:  # An average, so that a word that did not move keeps its length.
            before = np.vstack([table.means(), table.encode(added.words)])
            learnt = (learnt + recipe.anchor * before) / (1 + recipe.anchor)
        # A factor, so that a variance for each dimension keeps its shape.
        return finished(learnt, variances * (weights.variances / overall))

    means = all_means()
    means /= scale
    first = objective.first_weights(means, overall)
    return Start(table.vocabulary.joined(added), passages, objective, first, origin, finish)


def _first_means(
    table: Table, added: Vocabulary, usage: WordUsage, purpose: Purpose, scale: float, seed: int
) -> np.ndarray:
    """The words in use as `encode` has them, and then moved by how the corpus uses them."""
    known = len(usage.used) - len(added)
    means = np.vstack([table.means(usage.used[:known]), table.encode(added.words)])
    if not table.vocabulary.tokenizer.has_pieces:  # A new word may have been read as another.
        own = np.random.default_rng(seed).standard_normal((len(added), table.dim), dtype=np.float32)
        means[known:] += _OWN_SHARE * scale * own
    if purpose == "search":
        return means * usage.rarities()[:, None]
    contexts = usage.contexts(means)
    means[known:] += _CONTEXT_SHARE * scale * table.dim**0.5 * unit_rows(contexts[known:])
    if usage.documents >= _FEWEST_CONTEXTS:
        # However common a word is, it moves far only if its documents have something in common.
        # A fixed phrase shares one move, or it would outgrow the names of one word.
        contexts *= (np.linalg.norm(means, axis=1) / usage.phrase_sizes())[:, None]
        means += contexts
    return means


def _passages(
    corpus: PackedCorpus, rows: np.ndarray, objective: Objective
) -> PassageSampler | None:
    """None where training would do harm: halves of a title or a tweet share too little."""
    recipe = objective.recipe
    try:
        passages = PassageSampler(
            corpus, rows, recipe.context, objective.shortest_context, recipe.seed
        )
    except TooFewContexts:
        return None
    sizes = passages.context_words()
    long = sizes[sizes >= _FEWEST_WORDS_A_CONTEXT]
    return passages if len(long) >= _FEWEST_CONTEXTS and 2 * long.sum() >= sizes.sum() else None
