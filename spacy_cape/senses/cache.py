"""Shards kept on disk, so that a second pass or an interrupted run costs nothing."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Iterator

import numpy as np

from .._util import archive
from .._util.cache import private_cache
from .._util.progress import log, progress
from .._util.workers import shards
from ..errors import CapeError
from .encoder import Occurrences, TokenEncoder

SHARD_CHARS = 200_000
Arrays = dict[str, np.ndarray]


def text_shards(texts: Iterable[str]) -> Iterator[list[str]]:
    return shards(texts, lambda text: len(text) + 1, SHARD_CHARS)


def encoded_shards(
    texts: Iterable[str], encoder: TokenEncoder, ignored: Collection[str], title: str = "Encoding"
) -> Iterator[tuple[list[str], Occurrences]]:
    with progress(title, "texts", len(texts) if isinstance(texts, list) else None) as advance:
        for shard in text_shards(texts):
            yield shard, encode_cached(shard, encoder, ignored)
            advance(len(shard))


def encode_cached(
    texts: list[str], encoder: TokenEncoder, ignored: Collection[str], keep: bool = True
) -> Occurrences:
    def encode() -> Arrays:
        return encoder.encode(texts, ignored)._asdict()

    key = [encoder.room, sorted(ignored), texts]
    return Occurrences(**cached("encoded", encoder.cache_name, key, encode, keep))


def cached(
    kind: str, maker: str, key: object, make: Callable[[], Arrays], keep: bool = True
) -> Arrays:
    path = private_cache(kind) / maker / hashlib.sha256(json.dumps(key).encode()).hexdigest()
    if path.exists():
        try:
            return archive.load(path, f"{kind} shard", lambda saved: saved.arrays)
        except CapeError:
            log.warning("%s is damaged; those texts are %s again.", path, kind)
    arrays = make()
    if keep:
        archive.Archive(f"{kind} shard", {}, arrays).write(path)
    return arrays
