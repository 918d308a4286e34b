"""Adapting a model to a corpus: its words first, and then training if it has enough text."""

from collections.abc import Callable
from dataclasses import replace
from typing import get_args

import numpy as np
from threadpoolctl import threadpool_limits

from ..._kernels.quantising import quantised
from ..._util.progress import log
from ..._util.vectors import lengths, unit_rows
from ..._util.workers import Workers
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
from .usage import BLOCK, Quantised, WordUsage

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
# A long run draws up to so many times fewer. AdaGrad goes as far if its rate rises by the root.
_MOST_HASTE, _FEWEST_HASTENED = {"topics": 4, "search": 2}, 50_000
_FEWEST_WORDS_A_CONTEXT, _FEWEST_CONTEXTS = 25, 100
_OWN_SHARE, _CONTEXT_SHARE = 0.7, 0.75  # of a rare word's length, in a new word's first vector
_ENCODED_WORDS = 4096  # at once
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
    with threadpool_limits(1, "blas"):  # The order of its sums would go by the number of threads.
        begun = start(table, corpus, objective, purpose, machine.threads)
        return begun if isinstance(begun, Table) else begun.trained(machine, repeatable=True)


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
    table: Table,
    corpus: PackedCorpus,
    objective: Objective,
    purpose: Purpose,
    threads: int | None = None,
) -> Start | Table:
    """The run that is left once the new words are in, or the finished model if none is."""
    recipe, workers = objective.recipe, Workers(threads)
    if len(corpus.words) == 0:
        raise CapeError("The corpus has no words. Check the file, and its text column.")
    table.language.see_corpus(corpus)
    table, corpus = translated(table, corpus)
    card = {"base_words": len(table.vocabulary), **table.card}
    card |= {"adapted_from": table.fingerprint, "purpose": purpose}
    if (senses := corpus.vocabulary.senses) != table.vocabulary.senses:
        table = replace(table, vocabulary=replace(table.vocabulary, senses=senses))
    origin = table.fingerprint if purpose == "topics" else f"{table.fingerprint} for {purpose}"
    rows = table.vocabulary.rows_for(corpus.vocabulary)
    new = np.flatnonzero((rows < 0) & corpus.common_words(recipe.min_count, recipe.min_texts))
    new = new[: recipe.max_words]
    rows[new] = len(table.vocabulary) + np.arange(len(new))
    added = corpus.vocabulary.select(new)
    log.debug("The texts add %d words to the model.", len(added))
    usage = WordUsage(corpus, rows, table.own_pairs.words, workers)
    # Rates and lengths are in units of a rare word's entries, whatever the model's own scale.
    scale = entry_size(table.means(rare_rows(len(table.codes))))
    stack, variances = _rows_in_use(table, added, usage, scale, recipe.seed)
    overall = variances.mean(axis=1, keepdims=True)
    first = Weights.zeros(len(overall), table.dim, 1, recipe.damping)
    before = stack[0] * (stack[1][:, None] / scale) if recipe.anchor else 0
    means = first.means
    workers.in_blocks(_filler(means, stack, len(added), usage, purpose, scale), len(means), BLOCK)
    del stack
    first.variances[:] = overall

    def finished(means: np.ndarray, variances: np.ndarray, unit: float = 1) -> Table:
        own = card | describe(corpus, objective)
        adapted = table.with_rows(added, usage.used, usage.paired, means, variances, unit)
        adapted = replace(adapted, s0=float(recipe.s0), card=own)
        if purpose == "search":
            return adapted.transformed(usage.whitening(means), workers)
        return adapted

    passages = _passages(corpus, usage, objective)
    if passages is None:
        log.debug("The texts are short or few, so their words are fitted in one pass, not trained.")
        warn_of_unused(objective, None, {_TOO_SHORT: set(objective.given) - _READ_WITHOUT_TRAINING})
        return finished(means, variances)
    objective = _with_length(objective, passages.sentences, purpose)
    unused = {"adapting has no teacher": ["spans"], "adapting adds no pairs": ["max_pairs"]}
    warn_of_unused(objective, passages, unused)

    def finish(weights: Weights) -> Table:
        learnt = weights.means
        if recipe.anchor:  # An average, so that a word that did not move keeps its length.
            learnt = (learnt + recipe.anchor * before) / (1 + recipe.anchor)
        # A factor, so that a variance for each dimension keeps its shape.
        return finished(learnt, variances * (weights.variances / overall), scale)

    means /= scale
    words = table.vocabulary.joined(added).select(usage.used)
    return Start(words, passages, objective, first, origin, finish, usage.used)


def _with_length(objective: Objective, sentences: int, purpose: Purpose) -> Objective:
    if given := objective.recipe.passages:
        return objective.with_defaults(passages=given)
    wanted = min(_PASSAGES_A_SENTENCE[purpose] * sentences, _MOST_PASSAGES)
    haste = min(max(wanted / _FEWEST_HASTENED, 1), _MOST_HASTE[purpose])
    rate = haste**0.5 * objective.fallback["rate"]
    return objective.with_defaults(passages=round(wanted / haste), rate=rate)


def _rows_in_use(
    table: Table, added: Vocabulary, usage: WordUsage, scale: float, seed: int
) -> tuple[Quantised, np.ndarray]:
    """The stack's means as `encode` has them, and all its variances."""
    known, pairs = usage.used[usage.used < len(table.codes)], table.own_pairs
    parts, random = [(table.codes[known], table.scales[known])], np.random.default_rng(seed)
    for start in range(0, len(added), _ENCODED_WORDS):
        new = table.encode(added.words[start : start + _ENCODED_WORDS], lang="en")
        if not table.vocabulary.tokenizer.has_pieces:  # A new word may have been read as another.
            new += _OWN_SHARE * scale * random.standard_normal(new.shape, dtype=np.float32)
        parts.append(quantised(new))
    parts.append((pairs.codes[usage.paired], pairs.scales[usage.paired]))
    codes, scales = map(np.concatenate, zip(*parts, strict=True))
    of_words = table.variances[usage.used.clip(max=len(table.codes))]
    return (codes, scales), np.vstack([of_words, pairs.variances[usage.paired]])


def _filler(
    out: np.ndarray, stack: Quantised, added: int, usage: WordUsage, purpose: Purpose, scale: float
) -> Callable[[slice], object]:
    """A job that fills rows of `out` with the stack's means, moved by how the corpus uses them."""
    codes, scales = stack
    if purpose == "search":
        weights = scales * usage.rarities()
        return lambda rows: np.multiply(codes[rows], weights[rows, None], out=out[rows])
    contexts_of, phrase_sizes = usage.contexts(stack, out), usage.phrase_sizes()
    is_new = np.zeros(len(codes), bool)
    is_new[len(usage.used) - added : len(usage.used)] = True

    def fill(rows: slice) -> None:
        means, contexts, new = codes[rows] * scales[rows, None], contexts_of(rows), is_new[rows]
        means[new] += _CONTEXT_SHARE * scale * codes.shape[1] ** 0.5 * unit_rows(contexts[new])
        if usage.documents >= _FEWEST_CONTEXTS:
            # However common a word is, it moves far only if its documents have something in common.
            # A fixed phrase shares one move, or it would outgrow the names of one word.
            means += contexts * (lengths(means) / phrase_sizes[rows])[:, None]
        out[rows] = means

    return fill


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
