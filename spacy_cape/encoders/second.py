"""The user's encoder beside CAPE: its output is checked, and it is known again after saving."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .._util import archive
from .._util.arrays import check_numbers
from .._util.progress import progress
from ..errors import CapeError
from ..text.vectors import Encoder
from ..text.words import has_words
from .pretrained import EXTRA, Pretrained

KIND = "record of an encoder"
EncoderLike = str | Path | Encoder
Role = Literal["encode", "encode_document", "encode_query"]  # as sentence-transformers names them
_BATCH = 128
_PROBES, _PROBE_CANDIDATES = 5, 200
_TOLERANCE = 0.005  # of a vector's length. Processors and batch sizes differ by far less.
_turn = threading.RLock()  # Hugging Face's tokenizers cannot be shared between threads.


@dataclass(frozen=True, eq=False)
class SecondEncoder:
    encoder: Encoder
    role: Role
    probes: dict[str, np.ndarray]  # a few of the job's texts, whose vectors identify the encoder

    @classmethod
    def of(cls, given: EncoderLike, texts: Sequence[str], role: Role = "encode") -> "SecondEncoder":
        """For a job on these texts, some of which have words."""
        encoder = _opened(given)
        first = dict.fromkeys(islice(filter(has_words, texts), _PROBE_CANDIDATES))
        shorter = sorted(first, key=len)[: max(len(first) // 2, _PROBES)]
        probes = shorter[:: -(-len(shorter) // _PROBES)]
        return cls(encoder, role, dict(zip(probes, _vectors(encoder, role, probes), strict=True)))

    @property
    def dim(self) -> int:
        return len(next(iter(self.probes.values())))

    @cached_property
    def fingerprint(self) -> str:
        return replace(self.to_archive(), meta={}).digest()[:16]

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        found = dict(self.probes)
        # Texts of one length make a batch with little padding.
        new = sorted((t for t in dict.fromkeys(texts) if t not in found and has_words(t)), key=len)
        with progress("Encoding", "texts", len(new)) as advance:
            while batch := new[-_BATCH:]:
                vectors = _vectors(self.encoder, self.role, batch, self.dim)
                found.update(zip(batch, vectors, strict=True))
                del new[-_BATCH:]
                advance(len(batch))
        blank = np.zeros(self.dim)
        return np.array([found.get(text, blank) for text in texts], "f4").reshape(-1, self.dim)

    def encode_query(self, texts: Sequence[str]) -> np.ndarray:
        return _vectors(self.encoder, "encode_query", list(texts), self.dim)

    def to_archive(self) -> archive.Archive:
        named = self.encoder if isinstance(self.encoder, Pretrained) else None
        meta = {
            "class": type(self.encoder).__name__,
            "name": named and named.name,
            "weights": named and named.weights,
            "role": self.role,
            "probes": list(self.probes),
        }
        vectors = np.array([*self.probes.values()])
        return archive.Archive(KIND, meta, {"vectors": vectors}, EXTRA if named else None)

    @classmethod
    def load(cls, source: archive.Source, given: EncoderLike | None) -> "SecondEncoder":
        """`given` is the user's own object again, or the new place of a named encoder."""

        def build(saved: archive.Archive) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
            meta = {key: saved.meta[key] for key in ("class", "name", "weights", "role", "probes")}
            check_numbers("vectors", saved.arrays["vectors"], max(len(meta["probes"]), 1), -1)
            return meta, dict(zip(meta["probes"], saved.arrays["vectors"], strict=True))

        meta, probes = archive.load(source, KIND, build)
        job = source.parent if isinstance(source, Path) else "This"
        if given is None and meta["name"] is None:
            raise CapeError(
                f"{job} was made with an encoder of your own, a {meta['class']}, which is not "
                "saved with it. Pass that again: load(FOLDER, encoder=...)."
            )
        encoder = _opened(meta["name"] if given is None else given)
        before, now = np.array([*probes.values()]), _vectors(encoder, meta["role"], list(probes))
        changed = isinstance(encoder, Pretrained) and meta["weights"] not in (None, encoder.weights)
        if changed or not _alike(before, now):
            raise CapeError(
                f"{job} was made with the encoder {meta['name'] or meta['class']}, and this one's "
                "weights have changed or are another's. Give the same one as encoder "
                "(--encoder), or make it again."
            )
        return cls(encoder, meta["role"], probes)


def _opened(given: EncoderLike) -> Encoder:
    if isinstance(given, str | Path):
        return Pretrained(given)
    if not callable(getattr(given, "encode", None)) or isinstance(given, type):
        raise CapeError(
            f"The encoder is {given!r:.60}. Give a sentence-transformers name or folder, or an "
            "object with a method encode(texts)."
        )
    return given


def _alike(before: np.ndarray, now: np.ndarray) -> bool:
    return before.shape == now.shape and bool(
        (np.linalg.norm(now - before, axis=1) <= _TOLERANCE * np.linalg.norm(before, axis=1)).all()
    )


def _vectors(encoder: Encoder, role: Role, texts: list[str], dim: int | None = None) -> np.ndarray:
    with _turn:
        result = getattr(encoder, role, encoder.encode)(texts)
    call = f"{type(encoder).__name__}.encode"
    try:
        vectors = np.asarray(result, dtype=np.float32).copy()
    except (TypeError, ValueError) as error:
        raise CapeError(
            f"{call} gave a {type(result).__name__} that is no table of numbers. Return a dense "
            "array with a row for each text."
        ) from error
    if vectors.ndim != 2 or vectors.shape != (len(texts), dim or max(vectors.shape[1], 1)):
        raise CapeError(
            f"{call} gave the shape {vectors.shape} for {len(texts)} texts. Return a row for each "
            "text, always of the same width."
        )
    if len(bad := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise CapeError(f"{call} gave NaN or infinity for {texts[bad[0]]!r:.60}. Return numbers.")
    return vectors
