"""Starting from a sentence encoder, and not from random vectors."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..._util.vectors import principal_axes, rarity, unit_rows
from ...corpus.packed import PackedCorpus
from ...corpus.spans import draw_spans, span_texts
from ...errors import CapeError
from ...text.vocabulary import Bags, Vocabulary, running_total
from ..model.pieces import CONTINUES, Pieces
from ..model.weights import rare_entry_size
from .pieces import chosen_pieces
from .regression import distil

_SPANS_A_SENTENCE, _MOST_SPANS = 6, 50_000
_WHITENING = 0.3  # 0.5 would make the teacher's axes all alike in size.
_AXIS_TEXTS = 50_000
_CONTINUING_LENGTH = 0.4  # against a word's, so that a word of many pieces is not much longer


class Teacher(NamedTuple):
    name: str
    encode: Callable[[Sequence[str]], np.ndarray]
    pieces: Callable[[], list[str]]  # its tokenizer's, spelled as `Pieces` spells them


class Taught(NamedTuple):
    """What a teacher gives. A rare word's entries are about 1."""

    teacher: str
    means: np.ndarray
    pieces: Pieces | None
    piece_means: np.ndarray


def taught_by(
    teacher: Teacher,
    corpus: PackedCorpus,
    vocabulary: Vocabulary,
    dim: int | None,
    spans: int | None,
    seed: int,
    whitening: float = _WHITENING,
) -> Taught:
    """Each word and piece starts as the teacher has it alone, and is then distilled on spans.

    `vocabulary` has some of the corpus's words. The others are what trains the pieces.
    """
    spellings = (
        chosen_pieces(teacher.pieces(), corpus.vocabulary)
        if vocabulary.tokenizer.has_pieces
        else []
    )
    pieces = Pieces.of(spellings, vocabulary)
    rows_of_words = _rows_of_words(corpus.vocabulary, vocabulary, pieces)
    alone = _centred(teacher.encode([*vocabulary.words, *(p.lstrip("#") for p in pieces.own)]))
    if dim is not None and dim > alone.shape[1]:
        raise CapeError(f"dim is {dim}, and the teacher has only {alone.shape[1]}. Lower --dim.")
    if spans is None:
        spans = min(_SPANS_A_SENTENCE * (len(corpus.sentences) - 1), _MOST_SPANS)
    drawn = draw_spans(corpus, spans, seed)
    targets = alone[:0]
    if spans:
        targets = _centred(teacher.encode(span_texts(drawn, corpus.vocabulary.words)))
    sample = targets if len(targets) > 4 * alone.shape[1] else alone
    projection = _projection(sample, dim, whitening)
    alone, targets = unit_rows(alone @ projection), unit_rows(targets @ projection)

    lengths = _first_lengths(corpus.vocabulary, pieces, rows_of_words)
    rows = alone * (lengths[:, None] * alone.shape[1] ** 0.5)
    if spans:
        words = np.arange(len(vocabulary) + 1)  # Each is also a span of its own.
        bags = drawn.expanded(rows_of_words)
        ids, offsets = (
            np.append(bags.ids, words[:-1]),
            np.append(bags.offsets, len(bags.ids) + words[1:]),
        )
        targets = np.vstack([targets, alone[: len(vocabulary)]])
        rows = distil(rows, Bags(ids.astype(np.int32), offsets), targets, seed)
    means, piece_means = np.split(
        rows / rare_entry_size(rows[: len(vocabulary)]), [len(vocabulary)]
    )
    return Taught(teacher.name, means, pieces if spellings else None, piece_means)


def _rows_of_words(everything: Vocabulary, vocabulary: Vocabulary, pieces: Pieces) -> Bags:
    """For each word of the corpus: its own row, or else those of its pieces."""
    places = vocabulary.rows_of(everything.words)
    others = np.flatnonzero(places < 0)
    places[others] = pieces.words + np.arange(len(others))
    rest = pieces.split([everything.words[row] for row in others.tolist()])
    lengths = np.append(np.ones(pieces.words, dtype=np.int64), rest.lengths)
    ids = np.append(np.arange(pieces.words, dtype=np.int32), rest.ids)
    return Bags(ids, running_total(lengths)).take(places)


def _first_lengths(everything: Vocabulary, pieces: Pieces, rows_of_words: Bags) -> np.ndarray:
    """Near 1 for what is rare, and less for what is common."""
    uses = np.repeat(everything.counts, rows_of_words.lengths)
    lengths = rarity(np.bincount(rows_of_words.ids, uses, pieces.words + pieces.own_count))
    continuing = np.array([piece.startswith(CONTINUES) for piece in pieces.own], dtype=bool)
    lengths[pieces.words :][continuing] *= _CONTINUING_LENGTH
    return lengths


def _centred(vectors: np.ndarray) -> np.ndarray:
    vectors = unit_rows(vectors)
    vectors -= vectors.mean(axis=0)
    return vectors


def _projection(vectors: np.ndarray, dim: int | None, whitening: float) -> np.ndarray:
    """To the first principal axes, partly whitened."""
    sizes, axes = principal_axes(vectors[:_AXIS_TEXTS])
    # Layer normalisation leaves an axis with no variance, which must not be blown up.
    floor = max(sizes[len(sizes) * 4 // 5], 1e-4 * sizes[0], np.float32(1e-12))
    return axes[:, :dim] * sizes[:dim].clip(floor) ** np.float32(-whitening)
