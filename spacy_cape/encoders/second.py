"""The user's encoder beside CAPE: its output is checked, and it is known again after saving."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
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
_PROBES = [
    "The parcel came two days late, and the box was wet!",
    "How do I reset my password?",
    "Jupiter has 95 moons, of which four are large.",
    "Das Zimmer war ruhig, aber zu klein.",
    "great food, friendly staff",
]
_TOLERANCE = 0.005  # of a vector's length. Processors and batch sizes differ by far less.
_turn = threading.RLock()  # Hugging Face's tokenizers cannot be shared between threads.


@dataclass(frozen=True, eq=False)
class SecondEncoder:
    encoder: Encoder
    role: Role
    probed: np.ndarray  # the vectors of _PROBES, by which the encoder is known again
    fingerprint: str

    @classmethod
    def of(cls, given: EncoderLike, texts: Sequence[str], role: Role = "encode") -> "SecondEncoder":
        """For a job on these texts, some of which have words."""
        encoder = _opened(given)
        probed = _probed(
            encoder, role, lambda: _vectors(encoder, role, [next(filter(has_words, texts))])
        )
        return cls(encoder, role, probed, fingerprint_of_probes(probed))

    @property
    def dim(self) -> int:
        return self.probed.shape[1]

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        found: dict[str, np.ndarray] = {}
        # Texts of one length make a batch with little padding.
        new = sorted(filter(has_words, dict.fromkeys(texts)), key=len)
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
            "reads_whole": bool(named and named.reads_whole),
            "role": self.role,
            "probes": _PROBES[: len(self.probed)],
            "fingerprint": self.fingerprint,
        }
        return archive.Archive(KIND, meta, {"vectors": self.probed}, EXTRA if named else None)

    @classmethod
    def restored(
        cls, meta: dict[str, Any], before: np.ndarray, given: EncoderLike | None, job: object
    ) -> "SecondEncoder":
        """`given` is the user's own object again, or the new place of a named encoder."""
        if given is None and meta["name"] is None:
            raise CapeError(
                f"{job} was made with an encoder of your own, a {meta['class']}, which is not "
                "saved with it. Pass that again: load(FOLDER, encoder=...)."
            )
        encoder = _opened(meta["name"] if given is None else given, meta["reads_whole"])
        now = _vectors(encoder, meta["role"], meta["probes"]) if len(before) else before
        changed = isinstance(encoder, Pretrained) and meta["weights"] not in (None, encoder.weights)
        if changed or not _alike(before, now):
            raise CapeError(
                f"{job} was made with the encoder {meta['name'] or meta['class']}, and this one's "
                "weights have changed or are another's. Give the same one as encoder "
                "(--encoder), or make it again."
            )
        if meta["probes"] != _PROBES:  # They may be the user's own texts, which are let go.
            before = _probed(encoder, meta["role"], lambda: now)
        return cls(encoder, meta["role"], before, meta["fingerprint"])


def checked_record(saved: archive.Archive) -> tuple[dict[str, Any], np.ndarray]:
    names = "class", "name", "weights", "reads_whole", "role", "probes", "fingerprint"
    check_numbers("vectors", saved.arrays["vectors"], len(saved.meta["probes"]), -1)
    return {name: saved.meta[name] for name in names}, saved.arrays["vectors"]


def _probed(encoder: Encoder, role: Role, others: Callable[[], np.ndarray]) -> np.ndarray:
    try:
        return _vectors(encoder, role, _PROBES)
    except LookupError:  # It looks up vectors that were made beforehand, and has none for these.
        return others()[:0]


def fingerprint_of_probes(probed: np.ndarray) -> str:
    return archive.Archive(KIND, {}, {"vectors": probed}).digest()[:16]


def _opened(given: EncoderLike, reads_whole: bool = True) -> Encoder:
    if isinstance(given, str | Path):
        return Pretrained(given, reads_whole)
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
    with _turn:  # A tokenizer refuses a lone surrogate.
        result = getattr(encoder, role, encoder.encode)(
            [t.encode(errors="replace").decode() for t in texts]
        )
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
