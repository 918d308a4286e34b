"""The senses found in a corpus, and their saved form."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .._util import archive
from .._util.arrays import check_numbers
from .._util.deflating import deflated, inflated
from .._util.vectors import unit_rows
from ..errors import CapeError, check_choice
from ..text.folding import fold
from ..text.senses import Sense
from ..text.vectors import WordVectors
from ..text.vocabulary import Vocabulary
from ..text.words import can_have_senses
from .encoder import Occurrences, TokenEncoder
from .light import Gists, LightTagger, Tag
from .settings import TAGGERS
from .spans import takes_a_tag

KIND = "sense inventory"
_FIELDS = ("ignored", "encoder", "encoder_fingerprint", "window", "tau")
# One that is at its default is not saved, so that a new field changes no fingerprint.
_DEFAULTS = {
    "tagger": "transformer",
    "credit": "",
    "names": {},
    "min_probability": 0,
    "known_as": "",
    "spares_names": False,
}
_CENTRE_LEVELS = 15  # on each side of zero: enough to find the nearest, and they compress by half


class SenseEntry(NamedTuple):
    """One of a word's senses, as `Senses.senses` lists them.

    Attributes:
        tag: How it is written in text, such as `bank$1`.
        name: A few words that say what it is. None for senses that were saved without names.
        share: Of the word's uses in the text that the senses were found in, from 0 to 1.
        examples: Some of those uses. There are none if only the glossary knows the sense.

    Example:
        >>> Senses.load().senses("bank")[0].tag
        'bank$0'
    """

    tag: str
    name: str | None
    share: float
    examples: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Inventory:
    vocabulary: Vocabulary  # `bank$0`, `bank$1`, and plain words that have one sense
    centres: np.ndarray  # of every entry, in float16 at unit length, or as `slimmed` gives them
    examples: dict[str, list[str]]
    ignored: list[str]
    encoder: str
    encoder_fingerprint: str
    window: int
    tau: float
    light: LightTagger | None = None
    tagger: str = "transformer"  # the one in use
    credit: str = ""  # for the examples and the names
    names: dict[str, str] = field(default_factory=dict)  # of the senses
    min_probability: float = 0
    known_as: str = ""  # its fingerprint, once the examples that this depends on are gone
    spares_names: bool = False  # Senses of one corpus lack the names that another has.

    def __post_init__(self) -> None:
        senses = sum(map(len, self.ambiguous.values()))
        rows = len(self.vocabulary) if self.has_every_centre else senses
        if self.centres.ndim != 2 or len(self.centres) != rows:
            raise ValueError("its centres do not fit its words")
        if self.has_every_centre:
            check_numbers("centres", self.centres, -1, -1)
        if len(self.examples) != senses or any(
            e not in self.vocabulary.rows for e in self.examples
        ):
            raise ValueError("its examples do not fit its senses")
        if self.names and self.names.keys() != self.examples.keys():
            raise ValueError("its names do not fit its senses")
        if self.tagger not in ("transformer", "light" if self.light else None):
            raise ValueError(f"it lacks its tagger, {self.tagger!r}")

    def __reduce__(self) -> tuple:
        vectors = partial(_itself, self.light.vectors if self.light else None)
        return Inventory.load, (self.to_archive().to_bytes(), vectors)

    def __deepcopy__(self, memo: dict) -> "Inventory":
        return self

    @cached_property
    def fingerprint(self) -> str:
        # Saved SCDV fits name their senses by it, so how it is taken must never change.
        meta = {**self._meta(), "examples": self.examples}
        return self.known_as or archive.Archive(KIND, meta, self._arrays()).digest()[:16]

    def without_texts(self) -> "Inventory":
        """Examples that have a credit are public, and stay."""
        none: dict[str, list[str]] = {entry: [] for entry in self.examples}
        return self if self.credit else replace(self, examples=none, known_as=self.fingerprint)

    @cached_property
    def ambiguous(self) -> dict[str, list[int]]:
        """For each word with several senses, their rows in order."""
        return _ambiguous(self.vocabulary)

    @property
    def has_every_centre(self) -> bool:
        return self.centres.dtype != np.int8

    @cached_property
    def forms(self) -> dict[str, str]:
        """The headword of each plural that has senses."""
        forms = self.light.contexts.forms if self.light else {}
        return {form: word for form, word in forms.items() if word in self.ambiguous}

    def headword(self, word: str) -> str:
        return self.light.contexts.headword(fold(word)) if self.light else fold(word)

    def senses_of(self, word: str) -> list[SenseEntry]:
        """Empty if it has only one."""
        rows = self.ambiguous.get(self.headword(word), [])
        counts, entries = self.vocabulary.counts[rows], [self.vocabulary.words[row] for row in rows]
        shares = (counts / max(counts.sum(), 1)).tolist()
        return [
            SenseEntry(
                str(Sense(fold(word), k)), self.names.get(e), shares[k], list(self.examples[e])
            )
            for k, e in enumerate(entries)
        ]

    def name_of(self, word: str, number: int) -> str | None:
        return self.names.get(f"{self.headword(word)}${number}")

    def sense_topics(self) -> tuple[Vocabulary, np.ndarray]:
        """Every tag of the light tagger, and the direction of the contexts that mark it."""
        assert self.light
        rules = {
            row: n for n, row in enumerate(r for rows in self.ambiguous.values() for r in rows)
        }
        tags = {
            str(Sense(word, number)): row
            for word in (*self.ambiguous, *self.forms)
            for number, row in enumerate(self.ambiguous[self.headword(word)])
        }
        rows = list(tags.values())
        entries = Vocabulary.of(
            list(tags), self.vocabulary.counts[rows], True, self.vocabulary.tokenizer
        )
        return entries, self.light.topics()[[rules[row] for row in rows]]

    def covers(self, word: str) -> bool:
        return self.headword(word) in self.ambiguous or self.headword(word) in self.vocabulary.rows

    def why_whole(self, word: str) -> str:
        """The reason that a word which has no senses is never tagged."""
        if fold(word) in self.ignored:
            return "is a stop word, and so too common to be given senses"
        if not can_have_senses(fold(word)):
            return "cannot have senses, which are for words of three letters or more"
        if self.covers(word):
            return "has one sense in this model"
        if self.light and self.light.capitals is not None:
            return "is not among the glossary's words that senses were sought for"
        return "is too rare in the text that these senses were found in"

    def tagged_by(self, tagger: str) -> "Inventory":
        check_choice("tagger", tagger, TAGGERS)
        if tagger == "light" and self.light is None:
            raise CapeError(
                "These senses were saved without a light tagger. Leave that setting out, or fit "
                "them again: python -m spacy cape fit-senses CORPUS OUT"
            )
        return (
            self if tagger in ("auto", self.tagger) else replace(self, tagger=tagger, known_as="")
        )

    def at_least(self, probability: float | None) -> "Inventory":
        """Senses that leave a less probable tag out. None keeps the saved choice."""
        least = self.min_probability if probability is None else probability
        if isinstance(least, bool) or not isinstance(least, Real) or not 0 <= least <= 1:
            raise CapeError(f"min_probability is {least!r}; use a number from 0 to 1.")
        if least and not (self.light and self.light.calibrated):
            raise CapeError(
                "These senses were saved without probabilities. Leave out min_probability, or fit "
                "them again: python -m spacy cape fit-senses CORPUS OUT"
            )
        if least and self.tagger != "light":
            raise CapeError(
                "Only the light tagger gives probabilities. Choose it, or set min_probability to 0."
            )
        return (
            self
            if least == self.min_probability
            else replace(self, min_probability=float(least), known_as="")
        )

    def load_encoder(self, gpu_id: int = -1) -> TokenEncoder:
        encoder = TokenEncoder.load(self.encoder, self.window, gpu_id, self.encoder_fingerprint)
        if (encoder.fingerprint, encoder.width) != (
            self.encoder_fingerprint,
            self.centres.shape[1],
        ):
            raise CapeError(
                f"The encoder {self.encoder!r} is not the one that these senses were fitted with. "
                "Restore it, or run: python -m spacy cape fit-senses CORPUS OUT"
            )
        return encoder

    def light_tags(self, texts: Sequence[str]) -> list[list[Tag]]:
        assert self.light
        return self.light.tags(
            texts, self.min_probability, self._gist if self.spares_names else None
        )

    @cached_property
    def _gist(self) -> Gists:
        entries = [self.vocabulary.words[row] for rows in self.ambiguous.values() for row in rows]

        @cache
        def gist(row: int) -> np.ndarray:
            """By its name and examples, without the word itself."""
            assert self.light
            word = re.compile(rf"\b{re.escape(entries[row][:-2])}[\w$]*", re.IGNORECASE)
            texts = [*self.examples[entries[row]], self.names.get(entries[row], "")]
            vectors = self.light.vectors.encode([word.sub(" ", text) for text in texts])
            return unit_rows(unit_rows(vectors).sum(axis=0))

        return gist

    def nearest(self, texts: Sequence[str], occurrences: Occurrences) -> list[list[Tag]]:
        """For each text, the sense whose centre is nearest to each ambiguous word."""
        tags: list[list[Tag]] = [[] for _ in texts]
        owners = occurrences.owners
        for at, word in enumerate(occurrences.words(texts)):
            if (centres := self.centres_by_word.get(self.forms.get(word, word))) is not None:
                start, end = occurrences.spans[at].tolist()
                if takes_a_tag(texts[owners[at]], end):
                    sense = int((centres @ occurrences.vectors[at]).argmax())
                    tags[owners[at]].append((start, end, sense, None))
        return tags

    def to_archive(self) -> archive.Archive:
        meta, arrays = self._meta(), dict[str, np.ndarray]()
        for name, texts in (("examples", self.examples), ("names", meta.pop("names", {}))):
            arrays |= deflated(name, np.frombuffer(json.dumps(texts).encode(), np.uint8))
        for name, array in self._arrays().items():
            arrays |= {name: array} if array.dtype == np.float16 else deflated(name, array)
        extra = None if self.tagger == "light" else "senses"
        return archive.Archive(KIND, meta, arrays, extra)

    @classmethod
    def load(cls, source: archive.Source, vectors_of: Callable[[str], WordVectors]) -> "Inventory":
        """`vectors_of` finds the light tagger's word vectors by their fingerprint."""

        def build(saved: archive.Archive) -> Inventory:
            meta, arrays = {**_DEFAULTS, **saved.meta}, inflated(saved.arrays)
            vocabulary, light = Vocabulary.from_arrays(arrays, True), None
            if "vectors" in meta:
                sizes = {word: len(rows) for word, rows in _ambiguous(vocabulary).items()}
                light = LightTagger.from_saved(vectors_of(meta["vectors"]), sizes, meta, arrays)
            for name in arrays.keys() & {"examples", "names"}:
                meta[name] = json.loads(arrays[name].tobytes())
            fields = {name: meta[name] for name in (*_FIELDS, *_DEFAULTS, "examples")}
            return cls(vocabulary, arrays["centres"], light=light, **fields)

        return archive.load(source, KIND, build)

    def _meta(self) -> dict[str, Any]:
        meta = {name: getattr(self, name) for name in _FIELDS}
        meta |= {n: v for n, usual in _DEFAULTS.items() if (v := getattr(self, n)) != usual}
        return meta | (self.light.meta if self.light else {})

    def _arrays(self) -> dict[str, np.ndarray]:
        light = self.light.arrays if self.light else {}
        return {"centres": self.centres, **self.vocabulary.arrays, **light}

    @cached_property
    def centres_by_word(self) -> dict[str, np.ndarray]:
        rows = [row for rows in self.ambiguous.values() for row in rows]
        senses = (self.centres[rows] if self.has_every_centre else self.centres).astype("f4")
        ends = np.cumsum([len(rows) for rows in self.ambiguous.values()], dtype=int)
        return dict(zip(self.ambiguous, np.split(senses, ends), strict=False))


def slimmed(centres: np.ndarray) -> np.ndarray:
    """One word's centres in 8 bits. A shift and a scale that they share leave the nearest as is."""
    differences = centres.astype(np.float32) - centres.mean(axis=0, dtype=np.float32)
    return np.rint(differences * (_CENTRE_LEVELS / np.abs(differences).max())).astype(np.int8)


def _ambiguous(vocabulary: Vocabulary) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, entry in enumerate(vocabulary.words):
        if sense := Sense.parse(entry):
            rows.setdefault(sense.word, []).append(row)
    return rows


def _itself(vectors: Any, fingerprint: str) -> WordVectors:
    return vectors
