"""From trained weights to a table that is ready to use."""

from typing import Any

import numpy as np
import scipy.sparse
from scipy.linalg import orthogonal_procrustes

from ...corpus.packed import PackedCorpus
from ...corpus.sampling import PassageSampler
from ...text.senses import Sense
from ...text.vocabulary import Vocabulary
from ..distilling.teacher import Taught
from ..model.pairs import PairRows
from ..model.table import Table
from ..model.weights import Weights, rare_entry_size
from ..objectives.base import Objective
from .piece_learning import learn_pieces

_OPENER_PRIOR = 20  # sentences
_HASHED_SHARE = 0.5  # of a rare word's length, in the hashed vector beside pieces
_PAIR_SHARE = 0.5  # At their full length, pairs learnt with no teacher blur a text's topic.
_BLOCK_PARAGRAPHS = 1_000_000


def finish(
    weights: Weights,
    vocabulary: Vocabulary,
    pair_words: np.ndarray,
    passages: PassageSampler,
    objective: Objective,
    taught: Taught | None = None,
) -> Table:
    rows, paired = weights.means, range(len(vocabulary), len(weights.rows))
    if taught:
        rows = _with_teacher(rows, taught, objective.recipe.anchor)
    is_pair = np.isin(np.arange(len(rows)), paired)
    rows, hashed_size = objective.finished_means(rows, is_pair, passages)
    means, pair_means, piece_means = np.split(rows, [paired.start, paired.stop])
    pieces = taught.pieces if taught else None
    variances, pair_variances = np.split(weights.variances, [paired.start])
    openers = _openers(passages.corpus, passages.rows, len(vocabulary))
    if vocabulary.senses:
        plain, mix = _plain_forms(vocabulary)
        vocabulary, pieces = vocabulary.joined(plain), pieces and pieces.after(len(plain))
        means, variances, openers = (
            np.concatenate([rows, (mix @ rows.astype("f4")).astype(rows.dtype)])
            for rows in (means, variances, openers)
        )
    card = describe(passages.corpus, objective) | ({"teacher": taught.teacher} if taught else {})
    s0 = float(objective.recipe.s0)
    rest: dict[str, Any] = {"openers": openers, "hashed_size": hashed_size, "s0": s0, "card": card}
    if paired:
        share = 1 if taught else _PAIR_SHARE
        rest["pairs"] = PairRows.of(pair_words, share * pair_means, pair_variances)
    if vocabulary.tokenizer.has_pieces:
        if pieces is None:
            pieces, piece_means = learn_pieces(vocabulary, means)
        rest |= {
            "hashed_size": hashed_entry_size(means),
            "pieces": pieces,
            "piece_means": piece_means,
        }
    return Table.of(vocabulary, means, variances, **rest)


def hashed_entry_size(means: np.ndarray) -> float:
    return _HASHED_SHARE * rare_entry_size(means)


def _with_teacher(trained: np.ndarray, taught: Taught, anchor: float) -> np.ndarray:
    """The words with some of their start added back, the pairs, and the pieces at their scale."""
    start, (trained, pairs) = taught.means, np.split(trained, [len(taught.means)])
    if taught.pieces is None:  # Under word rule 1, a resumed run may be on other axes.
        start = start @ orthogonal_procrustes(start, trained)[0]
    means = trained + np.float32(anchor) * start
    return np.vstack([means, pairs, taught.piece_means * np.float32(rare_entry_size(means))])


def describe(corpus: PackedCorpus, objective: Objective) -> dict[str, Any]:
    """The card's account of a run."""
    sizes = {"words": len(corpus.words), "documents": len(corpus.documents) - 1}
    return {
        "recipe": dict(vars(objective.recipe)),
        "corpus": {**sizes, "digest": corpus.digest[:16]},
    }


def _plain_forms(vocabulary: Vocabulary) -> tuple[Vocabulary, scipy.sparse.csr_array]:
    """Words seen only with a sense, and the mix of senses that serves them in untagged text."""
    plain: dict[str, int] = {}
    senses = {row: sense for row, w in enumerate(vocabulary.words) if (sense := Sense.parse(w))}
    rows = [row for row, sense in senses.items() if sense.word not in vocabulary.rows]
    owners = np.array([plain.setdefault(senses[row].word, len(plain)) for row in rows], int)
    counts = np.bincount(owners, vocabulary.counts[rows], len(plain))
    shares = (vocabulary.counts[rows] / counts[owners]).astype(np.float32)
    mix = scipy.sparse.csr_array((shares, (owners, rows)), shape=(len(plain), len(vocabulary)))
    return Vocabulary.of(list(plain), counts, True), mix


def _openers(corpus: PackedCorpus, rows: np.ndarray, size: int) -> np.ndarray:
    """Each word as an opener: how it shifts the log odds of a new paragraph, if it comes first."""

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
