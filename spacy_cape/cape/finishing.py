"""From trained weights to a table that is ready to use."""

from typing import Any

import numpy as np
import scipy.sparse

from .._util.archive import plain_settings
from .._util.vectors import principal_axes, unit_rows
from ..corpus.packed import PackedCorpus
from ..corpus.passages import Passages
from ..text.vocabulary import Vocabulary
from .recipe import Recipe
from .table import Table
from .weights import Weights

_SIGNATURE = 1.3  # times the size of the rarest words' entries
_COMMON_WORDS = 1000
_AXIS_PASSAGES = 10_000
_OPENER_PRIOR = 20  # sentences
_BLOCK_PARAGRAPHS = 1_000_000


def finish(
    weights: Weights, vocabulary: Vocabulary, passages: Passages, recipe: Recipe, **card: Any
) -> Table:
    means, signature = weights.means, 0.0
    # The paper's variances are tied to their axes, and its vectors are left as it defines them.
    if recipe.objective == "rivals":
        means = _without_band_means(means)
        sentences = passages.pairs(0, _AXIS_PASSAGES, 2, 0.0, recipe.evenness)
        means = means @ principal_axes(unit_rows(sentences.sums(means)))[1]
        signature = _SIGNATURE * rare_entry_size(means)
    variances = weights.variances
    openers = _openers(passages.corpus, passages.rows, len(vocabulary))
    if vocabulary.senses:
        plain, mix = _plain_forms(vocabulary)
        vocabulary = vocabulary.joined(plain)
        means, variances, openers = (
            np.concatenate([rows, (mix @ rows.astype("f4")).astype(rows.dtype)])
            for rows in (means, variances, openers)
        )
    card = describe(passages.corpus, recipe, **card)
    rest = {"openers": openers, "signature": signature, "s0": float(recipe.s0), "card": card}
    return Table.of(vocabulary, means, variances, **rest)


def describe(corpus: PackedCorpus, recipe: Recipe, **card: Any) -> dict[str, Any]:
    sizes = {"words": len(corpus.words), "documents": len(corpus.documents) - 1}
    return {
        "recipe": plain_settings(recipe),
        "corpus": {**sizes, "digest": corpus.digest[:16]},
        **card,
    }


def rare_entry_size(means: np.ndarray) -> float:
    """The root mean square of the last tenth of the rows."""
    return float(np.sqrt(np.square(means[-max(len(means) // 10, 1) :]).mean()))


def _without_band_means(means: np.ndarray) -> np.ndarray:
    """Centre each octave of ranks. Rare words share a direction that says only they are rare."""
    means, start = means.copy(), _COMMON_WORDS
    while start + _COMMON_WORDS <= len(means):
        end = 2 * start if 2 * start + _COMMON_WORDS <= len(means) else len(means)
        means[start:end] -= means[start:end].mean(axis=0)
        start = end
    return means


def _plain_forms(vocabulary: Vocabulary) -> tuple[Vocabulary, scipy.sparse.csr_array]:
    """Words seen only with a sense, and the mix of senses that serves them in untagged text."""
    plain: dict[str, int] = {}
    rows = [r for r, w in enumerate(vocabulary.words) if "$" in w and w[:-2] not in vocabulary.rows]
    owners = np.array([plain.setdefault(vocabulary.words[r][:-2], len(plain)) for r in rows], int)
    counts = np.bincount(owners, vocabulary.counts[rows], len(plain))
    shares = (vocabulary.counts[rows] / counts[owners]).astype(np.float32)
    mix = scipy.sparse.csr_array((shares, (owners, rows)), shape=(len(plain), len(vocabulary)))
    return Vocabulary.of(list(plain), counts, True), mix


def _openers(corpus: PackedCorpus, rows: np.ndarray, size: int) -> np.ndarray:
    """By how much each word, as a sentence's first, shifts the log odds of a new paragraph."""

    def first_words(sentences: np.ndarray) -> np.ndarray:
        found = rows[corpus.words[corpus.sentences[sentences]]]
        return np.bincount(found[found >= 0], minlength=size)

    leads = first_words(corpus.paragraphs[corpus.documents[:-1]])
    opening, total = -leads, -leads
    for start in range(0, len(corpus.paragraphs) - 1, _BLOCK_PARAGRAPHS):
        paragraphs = corpus.paragraphs[start : start + _BLOCK_PARAGRAPHS + 1]
        opening = opening + first_words(paragraphs[:-1])
        total = total + first_words(np.arange(paragraphs[0], paragraphs[-1]))
    usual = (opening.sum() + 1) / (total.sum() + 2)
    share = (opening + _OPENER_PRIOR * usual) / (total + _OPENER_PRIOR)
    return np.log(share / (1 - share) * (1 - usual) / usual).astype(np.float16)
