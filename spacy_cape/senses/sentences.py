"""A transformer as a sentence encoder: CAPE's teacher, and a peer in the suites."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from .._util.cache import private_cache
from .._util.progress import log, progress
from .._util.workers import shards
from .encoder import TokenEncoder

_LONGEST = 256  # pieces
_BATCH_PIECES = {"cpu": 768, "cuda": 32768}
_SHARD_CHARS = 200_000


class SentenceEncoder:
    """As sentence-transformers runs one: the mean state of a text's first 256 pieces."""

    def __init__(self, encoder: TokenEncoder) -> None:
        self._encoder = encoder
        positions = getattr(encoder.model.config, "max_position_embeddings", _LONGEST + 2)
        self._longest = min(_LONGEST, positions - 2)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        encoder = self._encoder
        ids = encoder.tokenizer(list(texts), truncation=True, max_length=self._longest)["input_ids"]
        budget = _BATCH_PIECES.get(encoder.model.device.type, _BATCH_PIECES["cpu"])
        vectors = np.empty((len(texts), encoder.width), dtype=np.float32)
        by_length = sorted(range(len(ids)), key=lambda row: len(ids[row]))
        for batch in shards(by_length, lambda row: len(ids[row]), budget):
            for row, states in zip(batch, encoder.forward([ids[r] for r in batch]), strict=True):
                vectors[row] = states[: len(ids[row])].mean(axis=0)
        return vectors

    def encode_cached(self, texts: Sequence[str]) -> np.ndarray:
        """Each text is encoded once and for all, so an interrupted run loses little."""
        path = private_cache("sentences") / self._encoder.fingerprint
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(path, timeout=600)) as store:
                return self._encode_through(store, texts)
        except sqlite3.DatabaseError as error:
            log.warning("The cache %s cannot be used (%s). Delete it.", path, error)
            return np.vstack([self.encode(shard) for shard in shards(texts, len, _SHARD_CHARS)])

    def pieces(self) -> list[str]:
        """The tokenizer's pieces in its own order, with `##` before those that continue a word."""
        tokenizer = self._encoder.tokenizer
        special = set(tokenizer.all_special_tokens)
        tokens = [t for t, _ in sorted(tokenizer.get_vocab().items(), key=lambda item: item[1])]
        # Each family marks a word's start in its own way, and all agree on what they decode to.
        before = tokenizer.tokenize("a")
        decode = tokenizer.backend_tokenizer.decoder.decode
        after = (decode([*before, token])[1:] for token in tokens if token not in special)
        return [text[1:] if text.startswith(" ") else f"##{text}" for text in after]

    def _encode_through(self, store: sqlite3.Connection, texts: Sequence[str]) -> np.ndarray:
        store.execute("create table if not exists vectors (text primary key, vector)")
        query = "select vector from vectors where text = ?"
        new = [text for text in dict.fromkeys(texts) if not store.execute(query, [text]).fetchall()]
        with progress("Encoding", "texts", len(new)) as advance:
            for shard in shards(new, lambda text: len(text) + 20, _SHARD_CHARS):
                rows = list(zip(shard, map(np.ndarray.tobytes, self.encode(shard)), strict=True))
                store.executemany("insert or ignore into vectors values (?, ?)", rows)
                store.commit()
                advance(len(shard))
        vectors = np.empty((len(texts), self._encoder.width), dtype=np.float32)
        for row, text in enumerate(texts):
            vectors[row] = np.frombuffer(store.execute(query, [text]).fetchall()[0][0], np.float32)
        return vectors
