"""Encoded shards kept on disk, so that a second pass or an interrupted run costs nothing."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator

from .._util import archive
from .._util.files import cache_folder
from .._util.progress import log, progress
from .._util.workers import shards
from ..errors import CapeError
from .encoder import Encoder, Occurrences

SHARD_CHARS = 200_000
_KIND = "encoded shard"


def text_shards(texts: Iterable[str]) -> Iterator[list[str]]:
    return shards(texts, lambda text: len(text) + 1, SHARD_CHARS)


def encoded_shards(
    texts: Iterable[str], encoder: Encoder, ignored: Collection[str], title: str = "Encoding"
) -> Iterator[tuple[list[str], Occurrences]]:
    with progress(title, "texts", len(texts) if isinstance(texts, list) else None) as advance:
        for shard in text_shards(texts):
            yield shard, encode_cached(shard, encoder, ignored)
            advance(len(shard))


def encode_cached(
    texts: list[str], encoder: Encoder, ignored: Collection[str], keep: bool = True
) -> Occurrences:
    key = json.dumps([encoder.room, sorted(ignored), texts])
    path = cache_folder("encoded") / encoder.fingerprint / hashlib.sha256(key.encode()).hexdigest()
    if path.exists():
        try:
            return archive.load(path, _KIND, lambda saved: Occurrences(**saved.arrays))
        except CapeError:
            log.warning("%s is damaged; encoding those texts again.", path)
    occurrences = encoder.encode(texts, ignored)
    if keep:
        archive.Archive(_KIND, {}, occurrences._asdict()).write(path)
    return occurrences
