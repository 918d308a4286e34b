"""Adapting a model to a corpus: its words first, and then training if it has enough text."""

from dataclasses import replace
from typing import get_args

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
from .translation import translated
from .usage import WordUsage

_DEFAULTS: TrainingSettings = {
    "max_words": 50_000,
    "context": "document",
    "reach": 0.0,
    "evenness": 1.0,
    "variance_rate": 0.0,
    "anchor": 0.0,
    "max_pairs": 0,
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
    table, corpus = translated(table, corpus)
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
    usage = WordUsage(corpus, rows, table.own_pairs.words)
    # Rates and lengths are in units of a rare word's entries, whatever the model's own scale.
    scale = entry_size(table.means(rare_rows(len(table.codes))))
    before, variances = _rows_in_use(table, added, usage)
    moved = _first_means(before.copy(), table, len(added), usage, purpose, scale, recipe.seed)

    def finished(means: np.ndarray, variances: np.ndarray) -> Table:
        own = card | describe(corpus, objective)
        adapted = table.with_rows(added, usage.used, usage.paired, means, variances)
        adapted = replace(adapted, s0=float(recipe.s0), card=own)
        return adapted.transformed(usage.whitening(means)) if purpose == "search" else adapted

    passages = _passages(corpus, usage, objective)
    if passages is None:
        log.debug("The texts are short or few, so their words are fitted in one pass, not trained.")
        warn_of_unused(objective, None, {_TOO_SHORT: set(objective.given) - _READ_WITHOUT_TRAINING})
        return finished(moved, variances)
    wanted = min(_PASSAGES_A_SENTENCE[purpose] * passages.sentences, _MOST_PASSAGES)
    objective = objective.with_defaults(passages=recipe.passages or wanted)
    unused = {"adapting has no teacher": ["spans"], "adapting adds no pairs": ["max_pairs"]}
    warn_of_unused(objective, passages, unused)
    overall = variances.mean(axis=1, keepdims=True)

    def finish(weights: Weights) -> Table:
        learnt = weights.means * np.float32(scale)
        if recipe.anchor:  # An average, so that a word that did not move keeps its length.
            learnt = (learnt + recipe.anchor * before) / (1 + recipe.anchor)
        # A factor, so that a variance for each dimension keeps its shape.
        return finished(learnt, variances * (weights.variances / overall))

    first = objective.first_weights(moved / scale, overall)
    words = table.vocabulary.joined(added).select(usage.used)
    return Start(words, passages, objective, first, origin, finish, usage.used)


def _rows_in_use(
    table: Table, added: Vocabulary, usage: WordUsage
) -> tuple[np.ndarray, np.ndarray]:
    """The stack's means as `encode` has them, and its variances."""
    known, pairs = usage.used[usage.used < len(table.codes)], table.own_pairs
    means = table.means(known), table.encode(added.words, lang="en"), pairs.means(usage.paired)
    variances = table.variances[usage.used.clip(max=len(table.codes))]
    return np.vstack(means), np.vstack([variances, pairs.variances[usage.paired]])


def _first_means(
    means: np.ndarray,
    table: Table,
    added: int,
    usage: WordUsage,
    purpose: Purpose,
    scale: float,
    seed: int,
) -> np.ndarray:
    """Move the stack's means by how the corpus uses them."""
    new = slice(len(usage.used) - added, len(usage.used))
    if not table.vocabulary.tokenizer.has_pieces:  # A new word may have been read as another.
        own = np.random.default_rng(seed).standard_normal((added, table.dim), dtype=np.float32)
        means[new] += _OWN_SHARE * scale * own
    if purpose == "search":
        return means * usage.rarities()[:, None]
    contexts = usage.contexts(means)
    means[new] += _CONTEXT_SHARE * scale * table.dim**0.5 * unit_rows(contexts[new])
    if usage.documents >= _FEWEST_CONTEXTS:
        # However common a word is, it moves far only if its documents have something in common.
        # A fixed phrase shares one move, or it would outgrow the names of one word.
        contexts *= (np.linalg.norm(means, axis=1) / usage.phrase_sizes())[:, None]
        means += contexts
    return means


def _passages(
    corpus: PackedCorpus, usage: WordUsage, objective: Objective
) -> PassageSampler | None:
    """None where training would do harm: halves of a title or a tweet share too little."""
    recipe = objective.recipe
    try:
        passages = PassageSampler(
            corpus,
            usage.places,
            recipe.context,
            objective.shortest_context,
            recipe.seed,
            usage.pairs,
        )
    except TooFewContexts:
        return None
    sizes = passages.context_words()
    long = sizes[sizes >= _FEWEST_WORDS_A_CONTEXT]
    return passages if len(long) >= _FEWEST_CONTEXTS and 2 * long.sum() >= sizes.sum() else None
