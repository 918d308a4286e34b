"""From the model of Wikipedia to the default one: more words, pairs, and everyday English.

Steps of distilling short texts alternate with steps of `bocd` on Wikipedia, which keep
paragraphs together. Only the rows that fit in the wheel may move.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple

import everyday_texts
import numpy as np
import teachers
from console import application
from scipy.linalg import orthogonal_procrustes
from scipy.special import softmax
from typer import Argument

from spacy_cape._kernels.reading import PairIndex
from spacy_cape._util.progress import progress
from spacy_cape._util.vectors import principal_axes, unit_rows
from spacy_cape._util.workers import Workers
from spacy_cape.api.cape import Cape
from spacy_cape.cape.distilling.regression import cosine_gradient
from spacy_cape.cape.model.pairs import PairRows
from spacy_cape.cape.model.table import Table
from spacy_cape.cape.model.weights import Weights, rare_entry_size
from spacy_cape.cape.objectives import objective_of
from spacy_cape.corpus.packed import PackedCorpus
from spacy_cape.corpus.packing import packed
from spacy_cape.corpus.pairs import common_pairs
from spacy_cape.corpus.sampling import PassageSampler
from spacy_cape.corpus.tokens import Tokens
from spacy_cape.store.tables import load_table
from spacy_cape.text.vocabulary import Bags, Vocabulary

BASE = "en_cape_wiki_2"
_CONTEXT_WEIGHT = 8


class Recipe(NamedTuple):
    facts: int = 40_000  # short sentences of Wikipedia among the distilled texts
    varied: int = 100_000  # texts with swapped words, of each of two kinds
    corrected: int = 10_000  # of the base's words, the commonest in those texts
    pairs: int = 13_500
    passes: int = 4
    batch: int = 256
    rate: float = 0.1
    damping: float = 1e-5
    pair_damping: float = 1e-6
    whitening: float = 0.2  # of the teacher's axes
    alike: float = 3.0  # the weight of the loss on a batch's similarities,
    sharpness: float = 20.0  # which is a cross-entropy of their softmax
    every: int = 4  # steps of distilling to one on Wikipedia
    bocd_weight: float = 0.005
    anchor: float = 0.7  # the weight of Wikipedia's sentences keeping their directions


class Lesson(NamedTuple):
    """What is distilled. Each kind of text is centred, so that its style is not learnt."""

    real: list[str]
    varied: list[str]
    vectors: np.ndarray
    new_words: list[str]
    word_vectors: np.ndarray

    @classmethod
    def of(cls, base: Table, recipe: Recipe) -> "Lesson":
        requests, comments = everyday_texts.requests(), [*everyday_texts.comments()]
        real = [requests, comments, everyday_texts.facts(recipe.facts)]
        varied = [everyday_texts.varied(t, recipe.varied) for t in (requests + comments, requests)]
        new = [word for word in everyday_texts.typed_words() if word not in base.vocabulary.rows]
        *vectors, of_words = map(_taught, (*real, *varied, new))
        return cls(sum(real, []), sum(varied, []), np.vstack(vectors), new, of_words)


def _taught(texts: list[str]) -> np.ndarray:
    vectors = unit_rows(teachers.vectors(teachers.ENGLISH, list(map(everyday_texts.spoken, texts))))
    return vectors - vectors.mean(axis=0)


def everyday_table(base: Table, lesson: Lesson, wikipedia: PackedCorpus, recipe: Recipe) -> Table:
    targets, word_targets = _on_our_axes(base, lesson, recipe.whitening)
    guesses = 2 * word_targets + _contexts(base, lesson.new_words, wikipedia)
    with_words = _with_words(base, lesson.new_words, guesses)
    table = _with_pairs(with_words, lesson, recipe.pairs)
    stacked = table.read(lesson.real + lesson.varied).stacked(words := len(table.codes))
    bags = stacked.only(stacked.ids >= 0)

    scale = rare_entry_size(base.means())
    first = np.vstack([table.means(), table.own_pairs.means()]) / scale
    variances = np.vstack([table.variances[:-1], table.own_pairs.variances])
    weights = Weights.of(first, variances, 1, recipe.damping)
    weights.history[words:, 0] = recipe.pair_damping
    uses = np.bincount(bags.ids, minlength=words)[: len(base.codes)]
    weights.history[np.argsort(-uses, kind="stable")[recipe.corrected :]] = np.inf  # held still
    _train(weights, bags, targets, table, wikipedia, recipe)

    moving = np.flatnonzero(np.isfinite(weights.history[:, 0]))
    means = scale * weights.means[moving]
    rows = moving[moving < words], moving[moving >= words] - words
    table = table.with_rows(Vocabulary.of([], []), *rows, means, weights.variances[moving])
    return replace(table, card={**base.card, "base": BASE, "everyday": recipe._asdict()})


def _on_our_axes(base: Table, lesson: Lesson, whitening: float) -> tuple[np.ndarray, np.ndarray]:
    """The teacher's vectors of the texts and of the words, partly whitened and turned."""
    real = lesson.vectors[: len(lesson.real)]
    sizes, axes = principal_axes(real)
    # Layer normalisation leaves an axis with no variance, which must not be blown up.
    axes = axes * sizes.clip(sizes[len(sizes) * 4 // 5]) ** np.float32(-whitening)
    axes = axes @ orthogonal_procrustes(real @ axes, unit_rows(base.encode(lesson.real)))[0]
    return unit_rows(lesson.vectors @ axes), unit_rows(lesson.word_vectors @ axes)


def _contexts(base: Table, words: list[str], corpus: PackedCorpus) -> np.ndarray:
    """What the sentences that use each word have in common, which is longer the more they do.

    The teacher makes little of a rare word alone: it takes "tiramisu" for a town.
    """
    rows = base.vocabulary.rows_of(corpus.vocabulary.words)
    own = Vocabulary.of(words, [1] * len(words)).rows_of(corpus.vocabulary.words)
    means, sums, uses = base.means(), np.zeros((len(words), base.dim), "f4"), np.zeros(len(words))
    for sentences, _ in corpus.sentence_blocks():
        holders = sentences.take(np.flatnonzero(sentences.renumbered(own).lengths))
        directions = unit_rows(holders.renumbered(rows).sums(means))
        counts = holders.renumbered(own).matrix(len(words)).T
        sums += counts @ (directions - directions.sum(axis=0) / max(len(directions), 1))
        uses += counts.sum(axis=1)
    return _CONTEXT_WEIGHT * sums / (uses[:, None] + 1).astype("f4")


def _with_words(base: Table, words: list[str], guesses: np.ndarray) -> Table:
    """Each is its pieces with the other guesses at it, at a rare word's length."""
    is_emoji = np.array(list(map(everyday_texts.is_emoji, words)))[:, None]
    length = rare_entry_size(base.means()) * base.dim**0.5
    means = unit_rows(guesses + ~is_emoji * unit_rows(base.encode(words)) / 2)
    means *= length * np.where(is_emoji, 0.5, 1)  # An emoji seldom gives a text its subject.
    added = Vocabulary.of(words, np.full(len(words), base.vocabulary.counts.min()))
    rows, variances = len(base.codes) + np.arange(len(words)), base.variances[[-1] * len(words)]
    return base.with_rows(added, rows, rows[:0], means, variances)


def _with_pairs(table: Table, lesson: Lesson, count: int) -> Table:
    tokens = Tokens.of(lesson.real)
    rows = table.vocabulary.rows_of(tokens.vocabulary.words)
    words = common_pairs([Bags(rows[tokens.ids], tokens.sentences)], count, fewest_uses=3)
    variances = table.variances[words].min(axis=1)
    return replace(table, pairs=PairRows.of(words, np.zeros((len(words), table.dim)), variances))


def _train(
    weights: Weights,
    bags: Bags,
    targets: np.ndarray,
    table: Table,
    corpus: PackedCorpus,
    recipe: Recipe,
) -> None:
    own = {name: table.card["recipe"][name] for name in ("dim", "s0", "sharpness")}
    objective = objective_of(own | {"evenness": 1.0})  # Most articles are short.
    rows = table.vocabulary.rows_of(corpus.vocabulary.words)
    pairs = PairIndex(table.own_pairs.words, len(table.codes))
    passages = PassageSampler(corpus, rows, "auto", objective.shortest_context, 0, pairs)
    random, start = np.random.default_rng(0), replace(weights, rows=weights.rows.copy())
    order = np.concatenate([random.permutation(len(targets)) for _ in range(recipe.passes)])
    batches = np.array_split(order, len(order) // recipe.batch)
    with progress("Training", "steps", len(batches)) as advance:
        for step, texts in enumerate(batches):
            pace, batch = 1 - step / len(batches), bags.take(texts)
            gradient = _distilling_gradient(weights.pool(batch), targets[texts], recipe)
            weights.update(batch, gradient, pace * recipe.rate, 0.0)
            if step % recipe.every == 0:
                pooled = weights.pool(batch := objective.draw(passages, step))
                gradient = recipe.bocd_weight * objective.kernel_loss(pooled)[1]
                before = unit_rows(start.pool(batch)[:, :-1])
                gradient[:, :-1] += recipe.anchor * cosine_gradient(pooled[:, :-1], before)
                variance_rate = pace * objective.recipe.variance_rate
                weights.update(batch, gradient, pace * recipe.rate, variance_rate)
            advance(1)


def _distilling_gradient(pooled: np.ndarray, targets: np.ndarray, recipe: Recipe) -> np.ndarray:
    """Of 1 - cos(x, target), and of the texts' neighbours differing from the teacher's."""
    norms = np.linalg.norm(pooled[:, :-1], axis=1, keepdims=True).clip(1e-3)
    units, others = pooled[:, :-1] / norms, -9 * np.eye(len(pooled), dtype=np.float32)
    ours, theirs = (softmax(recipe.sharpness * (v @ v.T + others), 1) for v in (units, targets))
    pull = recipe.alike * (ours - theirs + (ours - theirs).T) @ units - targets
    across = pull - np.einsum("nd,nd->n", pull, units)[:, None] * units
    return np.pad(across / norms, ((0, 0), (0, 1)))


def main(
    wikipedia: Annotated[Path, Argument(help="The text that the base was trained on.")],
    out: Annotated[Path, Argument(help="The pipeline folder to write.")],
    base: str = BASE,
    bocd_weight: float = Recipe().bocd_weight,
    pairs: int = Recipe().pairs,
) -> None:
    """Teach the model of Wikipedia everyday English."""
    table, recipe = load_table(base), Recipe(bocd_weight=bocd_weight, pairs=pairs)
    with packed(wikipedia, {}, False, Workers()) as corpus:
        Cape(everyday_table(table, Lesson.of(table, recipe), corpus, recipe)).save(out)


app = application(main)

if __name__ == "__main__":
    app()
