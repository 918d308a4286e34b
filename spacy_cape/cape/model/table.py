"""A finished model: a mean and a variance for each word, and nothing that changes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from statistics import mode
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from ..._kernels.pooling import PiecePooler, Pooler, RespellingPooler
from ..._kernels.products import RoughMatrix
from ..._kernels.quantising import quantised
from ..._kernels.reading import PairIndex, Reader
from ..._util import archive
from ..._util.arrays import aligned_empty, check_numbers
from ..._util.vectors import unit_rows
from ..._util.workers import Workers
from ...errors import CapeError, check_between, check_count
from ...text.vocabulary import Bags, Vocabulary
from .language import LanguageWatch, guessed_language
from .lexicon import Lexicon
from .lookup import Lookup
from .pairs import PairRows
from .pieces import Pieces
from .tone import Tone

KIND = "CAPE model"
_CHUNK_CHARS = 500_000
_BLOCK_ROWS = 1024
# By checksum, so that components that saved one table share one in memory too.
_loaded: "WeakValueDictionary[str, Table]" = WeakValueDictionary()


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    vocabulary: Vocabulary
    codes: np.ndarray  # int8; times the row's scale, they are its mean
    scales: np.ndarray
    log_variances: np.ndarray  # float16, with one column or one for each dimension
    openers: np.ndarray  # float16: log odds ratio of a new paragraph, for a sentence's first word
    hashed_size: float  # the size of each entry of an unknown word's hashed vector
    s0: float
    card: dict[str, Any] = field(default_factory=dict)  # how it was made
    pieces: Pieces | None = None  # what unknown words are made of, if the tokenizer has pieces
    piece_codes: np.ndarray | None = None  # a row for each of `pieces.own`
    piece_scales: np.ndarray | None = None
    pairs: PairRows | None = None
    tone: Tone | None = None
    lexicon: Lexicon | None = None

    @classmethod
    def of(
        cls,
        vocabulary: Vocabulary,
        means: np.ndarray,
        variances: np.ndarray,
        piece_means: np.ndarray | None = None,
        **rest: Any,
    ) -> "Table":
        if piece_means is not None:
            rest["piece_codes"], rest["piece_scales"] = quantised(piece_means)
        return cls(vocabulary, *quantised(means), np.log(variances).astype(np.float16), **rest)

    def __post_init__(self) -> None:
        # Kernels read these unchecked.
        words = len(self.vocabulary)
        shapes = (self.codes.shape, self.scales.shape, self.openers.shape)
        if (
            words == 0
            or self.codes.ndim != 2
            or shapes != ((words, self.dim), (words,), (words,))
            or self.log_variances.shape not in ((words, 1), (words, self.dim))
            or not self.codes.flags.c_contiguous
            or (self.codes.dtype, self.scales.dtype) != (np.int8, np.float32)
        ):
            raise ValueError("its arrays do not fit together")
        pieces, codes, scales = self._own_pieces
        if (
            (self.pieces is not None and not self.vocabulary.tokenizer.has_pieces)
            or pieces.words != words
            or (codes.shape, scales.shape) != ((pieces.own_count, self.dim), (pieces.own_count,))
            or not codes.flags.c_contiguous
            or (codes.dtype, scales.dtype) != (np.int8, np.float32)
        ):
            raise ValueError("its pieces do not fit its words")
        self.own_pairs.check(words, self.dim, self.log_variances.shape[1])
        if self.tone:
            self.tone.check(len(self.own_pairs))
        if self.lexicon and (
            self.pieces is None
            or self.lexicon.rows.max() >= min(words, len(self.tone.words) if self.tone else words)
        ):
            raise ValueError("its lexicon does not fit its words")

    def with_rows(
        self,
        added: Vocabulary,
        words: np.ndarray,
        pairs: np.ndarray,
        means: np.ndarray,
        variances: np.ndarray,
        unit: float = 1,
    ) -> "Table":
        """With more words after these, and with new values for some words and then some pairs.

        The `means` are in this `unit`.
        """
        arrays: dict[str, Any] = {
            name: _extended(getattr(self, name), len(added)) for name in _ARRAYS
        }
        arrays["codes"][words], arrays["scales"][words] = quantised(means[: len(words)])
        arrays["scales"][words] *= unit
        arrays["log_variances"][words] = np.log(variances[: len(words)])
        rest = unit * means[len(words) :], variances[len(words) :]
        return replace(
            self,
            vocabulary=self.vocabulary.joined(added),
            pieces=self.pieces and self.pieces.after(len(added)),
            pairs=self.pairs and self.pairs.changed(pairs, *rest),
            **arrays,
        )

    def transformed(self, matrix: np.ndarray, workers: Workers) -> "Table":
        """With every row times this matrix."""
        changes: dict[str, Any] = {}
        times = partial(_times, matrix=matrix, workers=workers)
        changes["codes"], changes["scales"] = times(self.codes, self.scales)
        if self.pieces:
            changes["piece_codes"], changes["piece_scales"] = times(*self._own_pieces[1:])
        if pairs := self.pairs:
            codes, scales = times(pairs.codes, pairs.scales)
            changes["pairs"] = replace(pairs, codes=codes, scales=scales)
        return replace(self, **changes)

    @cached_property
    def own_words(self) -> dict[str, int]:
        """Those that adapting took from the user's texts, with their rows."""
        rows = np.arange(self.card.get("base_words", len(self.codes)), len(self.codes))
        own = np.setdiff1d(rows, self._own_pieces[0].rows)
        return dict(zip(self.vocabulary.select(own).words, own.tolist(), strict=True))

    def without(self, words: Sequence[str]) -> "Table":
        """Without some of its `own_words`. Texts that have none of them keep their vectors."""
        dropped = np.sort([self.own_words[word] for word in words])
        kept = np.delete(np.arange(len(self.codes)), dropped)
        return replace(
            self,
            vocabulary=self.vocabulary.select(kept),
            pieces=self.pieces and self.pieces.without(dropped),
            **{name: getattr(self, name)[kept] for name in _ARRAYS},
        )

    def __reduce__(self) -> tuple:
        return Table.load, (self.to_archive().to_bytes(),)

    def __deepcopy__(self, memo: dict) -> "Table":
        return self

    @property
    def dim(self) -> int:
        return self.codes.shape[1]

    @property
    def lang(self) -> str:
        return self.card.get("lang", "en")

    @property
    def is_trained(self) -> bool:
        """Otherwise these are someone else's word vectors, with made-up variances."""
        return "recipe" in self.card

    def means(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.codes[rows] * self.scales[rows, None]

    def piece_means(self) -> np.ndarray:
        """The rows of `pieces.own`."""
        _, codes, scales = self._own_pieces
        return codes * scales[:, None]

    @cached_property
    def variances(self) -> np.ndarray:
        """One row for each word, and a last one for unknown words."""
        variances = np.exp(self.log_variances.astype(np.float32))
        return np.vstack([variances, variances[-max(len(variances) // 10, 1) :].mean(axis=0)])

    @cached_property
    def own_pairs(self) -> PairRows:
        """Which may be none."""
        return self.pairs or PairRows.none(self.dim, self.log_variances.shape[1])

    @cached_property
    def fingerprint(self) -> str:
        return replace(self, card={}).to_archive().digest()[:16]

    @cached_property
    def language(self) -> LanguageWatch:
        if self.lexicon:
            return LanguageWatch(self.lexicon.readable, self._main_language)
        return LanguageWatch([self.lang], partial(guessed_language, self.vocabulary))

    def _main_language(self, texts: Sequence[str]) -> str:
        return mode(self.languages(texts) or ["en"])

    @property
    def has_lexicon(self) -> bool:
        return self.lexicon is not None

    def expecting(self, lang: str) -> "Table":
        """With this language as a strong prior."""
        lexicon = self.lexicon and self.lexicon.expecting(lang)
        return self if lexicon is self.lexicon else replace(self, lexicon=lexicon)

    def languages(self, texts: Sequence[str]) -> list[str]:
        """Without a lexicon, each text is taken to be in the model's own."""
        if self.lexicon is None:
            return [self.lang] * len(texts)
        found = (self._reader(None).look_up(texts[own])[-1] for own in _chunks(texts))
        return [self.lexicon.codes[number] for numbers in found for number in numbers.tolist()]

    def language_numbers(self, vocabulary: Vocabulary, texts: Bags) -> np.ndarray:
        """Their places in the lexicon, for texts that are already ids of another vocabulary."""
        ids = texts.ids.astype(np.int32, copy=False)
        return self._reader(None).languages(vocabulary.spelling, ids, texts.offsets)

    def languages_in(self, vocabulary: Vocabulary, texts: Bags) -> np.ndarray:
        codes = self.lexicon.codes if self.lexicon else [self.lang]
        return np.array(codes)[self.language_numbers(vocabulary, texts)]

    @property
    def readable(self) -> list[str]:
        return self.lexicon.readable if self.lexicon else [self.lang]

    def glosses(self, words: Sequence[str], lang: str) -> list[list[str]]:
        """The English words that each word of this language is nearest to, or its parts are."""
        found, glosses = self.read(words, lang), [[] for _ in words]  # type: ignore[var-annotated]
        owners, english = found.words.owners[found.foreign].tolist(), self.vocabulary.words
        for owner, row in zip(owners, found.rows[found.foreign].tolist(), strict=True):
            glosses[owner].append(english[row])
        return glosses

    def encode(
        self,
        texts: Sequence[str],
        threads: int | None = 1,
        lang: str | None = None,
        tones: np.ndarray | None = None,
    ) -> np.ndarray:
        """The mean of each text's rows. It also fills any `tones`, to save a second reading."""
        out = np.empty((len(texts), self.dim), dtype=np.float32)
        self.language.see_texts(texts)
        pooler = self._pooler(lang)

        def fill(chunk: slice) -> None:
            pooler.pool(texts[chunk], out[chunk], None if tones is None else tones[chunk])

        chunks = _chunks(texts)
        for _ in Workers(threads).map(fill, chunks) if len(chunks) > 1 else map(fill, chunks):
            pass
        return out

    def encode_one(self, text: str, lang: str | None = None) -> np.ndarray:
        out = np.empty((1, self.dim), dtype=np.float32)
        self.language.see_texts((text,))
        self._pooler(lang).pool((text,), out)
        return out[0]

    def read(self, texts: Sequence[str], lang: str | None = None) -> Lookup:
        return Lookup.of(self._reader(lang).look_up(texts), self.lexicon)

    def known_bags(self, texts: Sequence[str]) -> Bags:
        """Each text's known words, with a foreign one as its nearest English word."""
        bags = self.read(texts).words
        return bags.only(bags.ids >= 0)

    def sizes(self, texts: Sequence[str]) -> np.ndarray:
        """How many rows each text's vector is the mean of."""
        found = self.read(texts)
        return found.words.lengths + found.paired.lengths

    @property
    def has_tone(self) -> bool:
        return self.tone is not None

    def tones(self, texts: Sequence[str], lang: str | None = None) -> np.ndarray:
        if self.tone is None:
            raise CapeError(
                "This model has no tone. Use the default model, or one that was adapted from it."
            )
        return np.concatenate([self._reader(lang).tone(texts[own]) for own in _chunks(texts)])

    def variance(self, texts: Sequence[str], lang: str | None = None) -> np.ndarray:
        """Each text's variance in each dimension."""
        variances = self._variance_of(self.read(texts, lang))
        return np.broadcast_to(variances, (len(texts), self.dim)).copy()

    def _variance_of(self, found: Lookup) -> np.ndarray:
        """S = Σσ² / n² for each text, and zero where there are no words."""
        words, pairs = found.words, found.paired
        sums = words.sums(self._summed_variances)
        sums += pairs.sums(self.own_pairs.variances) if len(pairs.ids) else 0
        sums /= np.maximum(words.lengths + pairs.lengths, 1).astype("f4")[:, None] ** 2
        return sums.astype(np.float32, copy=False)

    def cues(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each text's number of words, its variance, and the log odds that it opens a paragraph."""
        bags = (found := self.read(texts)).words
        first = np.append(bags.ids, -1)[bags.offsets[:-1]]
        opening = np.where((first >= 0) & (bags.lengths > 0), self.openers[first], 0)
        return bags.lengths, self._variance_of(found).mean(axis=1), opening.astype(np.float64)

    def most_similar(self, text: str, count: int) -> list[tuple[str, float]]:
        check_count("n", count)
        query = unit_rows(self.encode([text]))[0]
        if not query.any() or not len(self.known_bags([text]).ids):
            raise CapeError(
                f"{text!r:.60} is unknown: the model knows no word of it. Give another word, or "
                "adapt the model to texts that use it."
            )
        cosines = np.einsum("wd,d->w", self.codes, query) / self._code_norms
        own = set(self.vocabulary.split(text))
        nearest = np.argsort(-cosines, kind="stable")[: count + len(own)]
        named = ((self.vocabulary.words[row], float(cosines[row])) for row in nearest)
        return [(word, cosine) for word, cosine in named if word not in own][:count]

    def truncated(self, dim: int | None) -> "Table":
        """Only the first dimensions, or all of them for None."""
        if dim is None:
            return self
        check_count("dim", dim)
        check_between("dim", dim, 1, self.dim)
        if dim == self.dim:
            return self
        codes, log_variances = self.codes[:, :dim].copy(), self.log_variances[:, :dim].copy()
        piece_codes = None if self.piece_codes is None else self.piece_codes[:, :dim].copy()
        pairs = self.pairs and self.pairs.truncated(dim)
        return replace(
            self, codes=codes, log_variances=log_variances, piece_codes=piece_codes, pairs=pairs
        )

    def to_archive(self) -> archive.Archive:
        meta = {
            "word_rule": self.vocabulary.tokenizer.rule,
            "signature": self.hashed_size,
            "s0": self.s0,
            "card": self.card,
            "senses": self.vocabulary.senses,
        }
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        if self.pieces is not None:
            arrays |= self.pieces.arrays | {name: getattr(self, name) for name in _PIECE_ARRAYS}
        for part in (self.pairs, self.tone, self.lexicon):
            arrays |= part.arrays if part else {}
        return archive.Archive(KIND, meta, {**arrays, **self.vocabulary.arrays})

    @classmethod
    def from_archive(cls, saved: archive.Archive) -> "Table":
        words = Vocabulary.from_arrays(saved.arrays, saved.meta["senses"])
        if saved.meta["word_rule"] != (rule := words.tokenizer.rule):
            raise ValueError(f"its word rule is {saved.meta['word_rule']}, not {rule}")
        pieces = Pieces.from_arrays(saved.arrays, len(words))
        table = cls(
            words,
            **{name: saved.arrays[name] for name in _ARRAYS + (_PIECE_ARRAYS if pieces else ())},
            pieces=pieces,
            pairs=PairRows.from_arrays(saved.arrays),
            lexicon=Lexicon.from_arrays(saved.arrays),
            tone=Tone.from_arrays(saved.arrays),
            hashed_size=float(saved.meta["signature"]),
            s0=float(saved.meta["s0"]),
            card=dict(saved.meta["card"]),
        )
        for name in ("scales", "log_variances", "openers", "piece_scales"):
            if (array := getattr(table, name)) is not None:
                check_numbers(name, array, *array.shape)
        if not (table.dim and 0 < table.s0 < np.inf and 0 <= table.hashed_size < np.inf):
            raise ValueError("its width, s0 or size of hashed vectors is out of range")
        return table

    @classmethod
    def load(cls, source: archive.Source) -> "Table":
        table = archive.load(source, KIND, cls.from_archive)
        return _loaded.setdefault(archive.peek(source).get("sha256", ""), table)

    def _reader(self, lang: str | None) -> Reader:
        given = self.lexicon.number(lang) if self.lexicon and lang else -1
        if given not in self._readers:
            words, pairs = self.vocabulary.index, self._pair_index
            tone = self.tone.for_kernel if self.tone else None
            self._readers[given] = Reader(words, pairs, self.lexicon, given, tone)
        return self._readers[given]

    @cached_property
    def _readers(self) -> dict[int, Reader]:
        return {}

    def _pooler(self, lang: str | None) -> Pooler:
        if (lang := lang if self.lexicon else None) not in self._poolers:
            words = self._reader(lang), self.codes, self.scales, self.hashed_size
            pieces, codes, scales = self._own_pieces
            pairs = self.own_pairs.codes, self.own_pairs.scales
            self._poolers[lang] = (
                PiecePooler(*words, pieces.finder, (codes, scales), pairs)
                if self.vocabulary.tokenizer.has_pieces
                else RespellingPooler(*words, self.vocabulary.spelling)
            )
        return self._poolers[lang]

    @cached_property
    def _poolers(self) -> dict[str | None, Pooler]:
        return {}

    @cached_property
    def _pair_index(self) -> PairIndex:
        return PairIndex(self.own_pairs.words, len(self.codes))

    @cached_property
    def _own_pieces(self) -> tuple[Pieces, np.ndarray, np.ndarray]:
        pieces = self.pieces or Pieces.of([], self.vocabulary)
        if self.piece_codes is None or self.piece_scales is None:
            return pieces, np.zeros((0, self.dim), np.int8), np.zeros(0, np.float32)
        return pieces, self.piece_codes, self.piece_scales

    @cached_property
    def _summed_variances(self) -> np.ndarray:
        return self.variances.astype(self.vocabulary.tokenizer.summed_as, copy=False)

    @cached_property
    def _code_norms(self) -> np.ndarray:
        return np.sqrt(np.einsum("wd,wd->w", self.codes, self.codes, dtype=np.float32)).clip(1)


_ARRAYS = ("codes", "scales", "log_variances", "openers")
_PIECE_ARRAYS = ("piece_codes", "piece_scales")


def _extended(array: np.ndarray, more: int) -> np.ndarray:
    longer = aligned_empty((len(array) + more, *array.shape[1:]), array.dtype)
    longer[: len(array)], longer[len(array) :] = array, 0
    return longer


def _times(
    codes: np.ndarray, scales: np.ndarray, matrix: np.ndarray, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """Codes lose nothing in a rough product, so all rows get one linear map."""
    new_codes, factors = aligned_empty(codes.shape, codes.dtype), np.empty_like(scales)
    rough = RoughMatrix(matrix, _BLOCK_ROWS)

    def fill(rows: slice) -> None:
        new_codes[rows], factors[rows] = quantised(rough.after(codes[rows]))

    workers.in_blocks(fill, len(codes), _BLOCK_ROWS)
    return new_codes, scales * factors


def _chunks(texts: Iterable[str]) -> list[slice]:
    """Runs of texts, small enough to stay in the cache and to share out evenly."""
    sizes = np.fromiter(map(len, texts), np.int64)
    if len(sizes) <= 1:
        return [slice(len(sizes))]
    starts = np.flatnonzero(np.diff(np.cumsum(sizes + 32) // _CHUNK_CHARS, prepend=-1)).tolist()
    return list(map(slice, starts, [*starts[1:], len(sizes)]))
