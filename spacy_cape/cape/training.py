"""Training a new model on a packed corpus."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._util.vectors import principal_axes
from ..corpus.packed import PackedCorpus
from ..corpus.passages import Passages
from ..errors import CapeError
from ..text.vocabulary import Vocabulary
from .finishing import finish
from .recipe import Recipe
from .table import Table
from .trainer import Machine, run
from .weights import Weights, rarity

_PASSAGES_A_SENTENCE = {"rivals": 3, "paper": 10}
_FEWEST_PASSAGES, _MOST_PASSAGES = 20_000, 50_000_000
_WHITENING = 0.4  # 0.5 would make the teacher's axes all alike in size.


class Teacher(NamedTuple):
    """A sentence encoder whose vectors of single words are where training starts."""

    name: str
    encode: Callable[[Sequence[str]], np.ndarray]


class Plan(NamedTuple):
    vocabulary: Vocabulary
    passages: Passages
    recipe: Recipe  # with the length of training filled in


def plan(corpus: PackedCorpus, recipe: Recipe) -> Plan:
    size = min(recipe.max_words, int((corpus.vocabulary.counts >= recipe.min_count).sum()))
    rows = np.arange(len(corpus.vocabulary), dtype=np.int32)
    rows[size:] = -1
    passages = Passages(corpus, rows, recipe.context, recipe.shortest_context, recipe.seed)
    if size < 2:
        raise CapeError(
            f"The corpus has {size} word(s) that occur {recipe.min_count} times or more. "
            "Give more text."
        )
    if recipe.passages is None:
        wanted = _PASSAGES_A_SENTENCE[recipe.objective] * passages.sentences
        recipe = replace(recipe, passages=min(max(wanted, _FEWEST_PASSAGES), _MOST_PASSAGES))
    return Plan(corpus.vocabulary.select(np.arange(size)), passages, recipe)


def train(
    corpus: PackedCorpus, recipe: Recipe, machine: Machine, teacher: Teacher | None = None
) -> Table:
    vocabulary, passages, recipe = plan(corpus, recipe)
    if teacher is None:
        weights = run(Weights.random(vocabulary, recipe), passages, recipe, machine, "random")
        return finish(weights, vocabulary, passages, recipe)
    taught = _taught_means(teacher, vocabulary, recipe.dim)
    weights = run(Weights.of(taught, None, recipe), passages, recipe, machine, teacher.name)
    weights.means[:] += recipe.anchor * taught
    return finish(weights, vocabulary, passages, recipe, teacher=teacher.name)


def _taught_means(teacher: Teacher, vocabulary: Vocabulary, dim: int) -> np.ndarray:
    """The teacher's vectors: centred, partly whitened, and shrunk for common words."""
    vectors, weights = teacher.encode(vocabulary.words), rarity(vocabulary.counts)
    if dim > vectors.shape[1]:
        raise CapeError(f"dim is {dim}, and the teacher has only {vectors.shape[1]}. Lower --dim.")
    use = (vocabulary.counts * weights / (vocabulary.counts @ weights)).astype(np.float32)
    vectors -= use @ vectors
    sizes, axes = principal_axes(vectors * np.sqrt(use)[:, None])
    # Layer normalisation leaves an axis with no variance, which must not be blown up.
    floor = max(sizes[len(sizes) * 4 // 5], 1e-4 * sizes[0])
    vectors = vectors @ (axes[:, :dim] * sizes[:dim].clip(floor) ** -_WHITENING)
    return vectors * (weights / np.sqrt(np.square(vectors).mean()))[:, None]
