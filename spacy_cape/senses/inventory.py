"""The senses found in a corpus, and tagging text with them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from .._util import archive
from ..errors import CapeError
from ..text.folding import fold
from ..text.senses import Sense
from ..text.vocabulary import Vocabulary
from .encoder import Encoder, Occurrences

KIND = "sense inventory"
Tag = tuple[int, int, int]  # a word's start and end, and its sense
_FIELDS = ("examples", "ignored", "encoder", "encoder_fingerprint", "window", "tau")
_WOULD_READ_AS_A_PRICE = re.compile(r"\$|[.,]\d")


@dataclass(frozen=True, eq=False, repr=False)
class Inventory:
    vocabulary: Vocabulary  # `bank$0`, `bank$1`, and plain words that have one sense
    centres: np.ndarray  # float16, at unit length
    examples: dict[str, list[str]]
    ignored: list[str]
    encoder: str
    encoder_fingerprint: str
    window: int
    tau: float

    def __reduce__(self) -> tuple:
        return Inventory.load, (self.to_archive().to_bytes(),)

    def __deepcopy__(self, memo: dict) -> "Inventory":
        return self

    @cached_property
    def fingerprint(self) -> str:
        return self.to_archive().digest()[:16]

    @cached_property
    def ambiguous(self) -> dict[str, list[int]]:
        """For each word with several senses, their rows in order."""
        rows: dict[str, list[int]] = {}
        for row, entry in enumerate(self.vocabulary.words):
            if sense := Sense.parse(entry):
                rows.setdefault(sense.word, []).append(row)
        return rows

    def senses_of(self, word: str) -> dict[str, list[str]]:
        """Example sentences for each of a word's senses. Empty if it has only one."""
        entries = (self.vocabulary.words[row] for row in self.ambiguous.get(fold(word), []))
        return {entry: self.examples[entry] for entry in entries}

    def load_encoder(self, gpu_id: int = -1) -> Encoder:
        encoder = Encoder.load(self.encoder, self.window, gpu_id, self.encoder_fingerprint)
        if encoder.fingerprint != self.encoder_fingerprint:
            raise CapeError(
                f"The encoder {self.encoder!r} is not the one that these senses were fitted with. "
                "Restore it, or run: python -m spacy cape fit-senses CORPUS OUT"
            )
        return encoder

    def tags(self, texts: Sequence[str], occurrences: Occurrences) -> list[list[Tag]]:
        """For each text, the nearest sense of each ambiguous word."""
        tags: list[list[Tag]] = [[] for _ in texts]
        owners = occurrences.owners
        for at, word in enumerate(occurrences.words(texts)):
            if (centres := self._centres_by_word.get(word)) is not None:
                start, end = occurrences.spans[at].tolist()
                if not _WOULD_READ_AS_A_PRICE.match(texts[owners[at]], end):
                    sense = int((centres @ occurrences.vectors[at]).argmax())
                    tags[owners[at]].append((start, end, sense))
        return tags

    def rewrite(self, texts: Sequence[str], occurrences: Occurrences) -> list[str]:
        """The texts with `$k` after each ambiguous word, and nothing else changed."""
        rewritten = []
        for text, tags in zip(texts, self.tags(texts, occurrences), strict=True):
            parts: list[str] = []
            at = 0
            for start, end, number in tags:
                parts += text[at:start], str(Sense(text[start:end], number))
                at = end
            rewritten.append("".join([*parts, text[at:]]))
        return rewritten

    def to_archive(self) -> archive.Archive:
        meta = {name: getattr(self, name) for name in _FIELDS}
        return archive.Archive(
            KIND, meta, {"centres": self.centres, **self.vocabulary.arrays}, "senses"
        )

    @classmethod
    def load(cls, source: Path | bytes) -> "Inventory":
        def build(saved: archive.Archive) -> Inventory:
            fields = {name: saved.meta[name] for name in _FIELDS}
            return cls(
                Vocabulary.from_arrays(saved.arrays, True), saved.arrays["centres"], **fields
            )

        return archive.load(source, KIND, build)

    @cached_property
    def _centres_by_word(self) -> dict[str, np.ndarray]:
        return {word: self.centres[rows].astype("f4") for word, rows in self.ambiguous.items()}
