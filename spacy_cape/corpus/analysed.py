"""The analysed corpus, which every step of a job reads, as spaCy's components read a Doc."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from .._kernels.bags import number_keys
from .._util.arrays import distinct
from .._util.workers import Workers
from ..text.privacy import FEWEST_TEXTS, IsPublic, shared
from ..text.vectors import TextVectors, Toned
from ..text.vocabulary import Bags, Vocabulary
from ..text.words import has_words, split_words
from .tokens import Tokens

OPENING_CHARS = 1000
_WIDEST_KEPT = 4096  # SCDV's vectors would fill the memory.
_BLOCK = 8192  # texts that are encoded at once


class _Encoded(NamedTuple):
    vectors: np.ndarray
    tones: np.ndarray
    done: np.ndarray  # whether each text's are worked out


@dataclass(frozen=True, eq=False)
class _Analyses:
    """Of some distinct texts. Each is made when it is first asked for, and never changes."""

    texts: list[str]
    rows: dict[str, int]  # of each text as it was given
    encoded: dict[object, _Encoded] = field(default_factory=dict)  # by the model's `encode`
    of_each: dict[object, np.ndarray] = field(default_factory=dict)  # see `Analysed.each`

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens.of(self.texts)

    def filled(self, model: TextVectors, rows: np.ndarray) -> _Encoded:
        """For every text, of which at least these are worked out."""
        if model.encode not in self.encoded:
            vectors, tones = (
                np.empty((size := len(self.texts), model.dim), "f4"),
                np.zeros(size, "f4"),
            )
            self.encoded.setdefault(model.encode, _Encoded(vectors, tones, np.zeros(size, bool)))
        found = self.encoded[model.encode]
        new = distinct(rows[~found.done[rows]])
        for block in np.split(new, range(_BLOCK, len(new), _BLOCK)) if len(new) else ():
            texts = [self.texts[row] for row in block.tolist()]
            if isinstance(model, Toned):
                tones = found.tones[block]
                found.vectors[block] = model.encode(texts, threads=None, tones=tones)
                found.tones[block] = tones
            else:
                found.vectors[block] = model.encode(texts)
            found.done[block] = True
        return found


@dataclass(frozen=True, eq=False)
class Analysed(Sequence[str]):
    """Texts, less what is set aside. Whatever is taken from one corpus shares its analyses."""

    _analyses: _Analyses
    rows: np.ndarray  # among the distinct texts
    results: dict[object, Any] = field(default_factory=dict)  # that a job needs more than once

    @classmethod
    def of(cls, texts: Iterable[str], clean: Callable[[list[str]], list[str]] = list) -> "Analysed":
        distinct = list(dict.fromkeys(texts := list(texts)))
        numbers: dict[str, int] = {}
        rows = [numbers.setdefault(text, len(numbers)) for text in clean(distinct)]
        analyses = _Analyses(list(numbers), dict(zip(distinct, rows, strict=True)))
        return cls(analyses, np.fromiter(map(analyses.rows.__getitem__, texts), np.intp))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, row: Any) -> Any:
        return self.take(row) if isinstance(row, slice) else self._analyses.texts[self.rows[row]]

    def __iter__(self) -> Iterator[str]:
        return map(self._analyses.texts.__getitem__, self.rows.tolist())

    def take(self, rows: np.ndarray | slice) -> "Analysed":
        return Analysed(self._analyses, self.rows[rows])

    def find(self, texts: Sequence[str]) -> "Analysed | None":
        """These texts, if all were given to `of`."""
        rows = list(map(self._analyses.rows.get, texts))
        if None in rows:
            return None
        return self if rows == self.rows.tolist() else Analysed(self._analyses, np.array(rows, int))

    def joined(self, offsets: np.ndarray) -> "Analysed":
        """With the texts from each offset to the next as one, which need not be tokenised."""
        texts, spans = list(self), pairwise(offsets.tolist())
        analyses = _Analyses(["".join(texts[start:end]) for start, end in spans], {})
        vars(analyses)["tokens"] = replace(self.tokens, documents=self.tokens.documents[offsets])
        return Analysed(analyses, np.arange(len(offsets) - 1))

    def replaced(self, rows: np.ndarray, others: "Analysed") -> "Analysed":
        """With other texts in these rows. What is known of the rest is kept."""
        old, new = self._analyses, others._analyses
        both = _Analyses(old.texts + new.texts, {})
        vars(both)["tokens"] = Tokens.joined([old.tokens, new.tokens])
        for model, (vectors, *rest) in old.encoded.items():
            longer = np.resize(vectors, (len(both.texts), vectors.shape[1]))
            both.encoded[model] = _Encoded(
                longer, *(np.pad(own, (0, len(new.texts))) for own in rest)
            )
        places = self.rows.copy()
        places[rows] = len(old.texts) + others.rows
        return Analysed(both, places)

    def batches(self, size: int) -> Iterator[tuple[slice, "Analysed"]]:
        for start in range(0, len(self), size):
            yield (rows := slice(start, start + size)), self.take(rows)

    def distinct(self) -> tuple["Analysed", np.ndarray]:
        """The first of each set of equal texts, and how many there are in each."""
        _, firsts, counts = np.unique(self.rows, return_index=True, return_counts=True)
        return self.take(np.sort(firsts)), counts[np.argsort(firsts)]

    @cached_property
    def tokens(self) -> Tokens:
        return self._analyses.tokens if self._is_whole else self._analyses.tokens.take(self.rows)

    @property
    def openings(self) -> "Analysed":
        """The first characters of each text."""
        if max(map(len, self), default=0) <= OPENING_CHARS:
            return self
        return Analysed.of(text[:OPENING_CHARS] for text in self)

    @cached_property
    def has_words(self) -> np.ndarray:
        return self.each(_have_words)

    @cached_property
    def lengths(self) -> np.ndarray:
        """In words."""
        return self._analyses.tokens.bags.lengths[self.rows]

    def each(self, analyse: Callable[..., np.ndarray], *arguments: object) -> np.ndarray:
        """A value for each text. If these are most of the texts, it is found for all, once."""
        analyses, key = self._analyses, (analyse, *arguments)
        if key not in analyses.of_each:
            if 2 * len(self) < len(analyses.texts):
                return analyse(self, *arguments)
            whole = Analysed(analyses, np.arange(len(analyses.texts)))
            analyses.of_each[key] = analyse(whole, *arguments)
        return analyses.of_each[key][self.rows]

    def vectors(self, encoder: TextVectors) -> np.ndarray:
        """They must not be written to."""
        if encoder.dim > _WIDEST_KEPT:
            return encoder.encode(list(self))
        vectors = self._analyses.filled(encoder, self.rows).vectors
        return vectors if self._is_whole else vectors[self.rows]

    def forget_vectors(self, encoder: TextVectors) -> None:
        """To free their memory. Any that are asked for again are worked out again."""
        self._analyses.encoded.pop(encoder.encode, None)

    def tones(self, model: TextVectors) -> np.ndarray:
        """They are all 0 under a model that has no tone."""
        if not (isinstance(model, Toned) and model.has_tone):
            return np.zeros(len(self), np.float32)
        return self._analyses.filled(model, self.rows).tones[self.rows]

    @cached_property
    def wordings(self) -> np.ndarray:
        """A hash of each text's words in order, without its numbers. It is 0 if none is left."""
        return self.each(Analysed._hashed_wordings)

    def _hashed_wordings(self) -> np.ndarray:
        words, random = self.tokens.vocabulary.words, np.random.default_rng(0)
        is_number = np.fromiter(map(_is_number, words), bool, len(words))
        numbers = np.where(is_number, -1, np.arange(len(words), dtype=np.int32))
        of_words, of_places = (
            random.integers(2**64, size=size, dtype=np.uint64)
            for size in (len(words), self.lengths.max(initial=0))
        )
        every = self.tokens.bags

        def hashed(texts: slice) -> np.ndarray:
            bags = every.between(texts).renumbered(numbers)
            places = Bags.spanning(0 * bags.lengths, bags.lengths).ids
            sums = np.append(np.uint64(0), (of_words[bags.ids] * of_places[places]).cumsum())
            return np.diff(sums[bags.offsets])

        return np.concatenate([of_words[:0], *Workers().in_blocks(hashed, len(self), _BLOCK)])

    @cached_property
    def copies(self) -> np.ndarray:
        """A number for each text, from 0, which all that have its wording share."""
        keys = np.where(self.wordings > 0, self.wordings, self.rows.astype(np.uint64))
        return number_keys(keys)[0]

    @cached_property
    def shared_words(self) -> set[str]:
        """Those that enough of the texts use to be nobody's own."""
        tokens = self.distinct()[0].tokens
        words = tokens.vocabulary
        return set(compress(words.words, shared(words, [tokens.bags], FEWEST_TEXTS)))

    def publicity(self, model: Vocabulary) -> IsPublic:
        """Whether a word or a phrase gives nothing of these texts away.

        That holds for what several of them use, and for what the model knows, unless it has the
        capital of a name.
        """

        def is_public(term: str) -> bool:
            if term in self.shared_words:
                return True
            rare = [word for word in split_words(term) if word not in self.shared_words]
            return not rare or (term == term.lower() and all(word in model.rows for word in rare))

        return is_public

    @property
    def _is_whole(self) -> bool:
        return np.array_equal(self.rows, np.arange(len(self._analyses.texts)))


def _have_words(texts: Analysed) -> np.ndarray:
    return np.fromiter(map(has_words, texts), bool, len(texts))


def _is_number(word: str) -> bool:
    """`3rd` and `x200` are numbers, and `mp3` is a word."""
    return not word.isalpha() and (
        word[0].isdigit() or 2 * sum(map(str.isdigit, word)) >= len(word)
    )
