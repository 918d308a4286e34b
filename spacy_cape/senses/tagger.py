"""Rewriting shards of text with `word$k`, as a job that can be sent to a worker."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from .._util import archive
from .._util.files import cache_folder
from .._util.progress import log
from ..errors import CapeError
from .cache import encode_cached, text_shards
from .encoder import Encoder
from .inventory import Inventory

_KIND = "tagged shard"


class Tagger:
    """Tagged shards are cached, so that an interrupted run goes on where it stopped."""

    def __init__(self, inventory: Inventory, gpu_id: int = -1) -> None:
        self.inventory, self.gpu_id = inventory, gpu_id

    def __getstate__(self) -> dict[str, Any]:
        return {"inventory": self.inventory, "gpu_id": self.gpu_id}

    @cached_property
    def encoder(self) -> Encoder:
        return self.inventory.load_encoder(self.gpu_id)

    def __call__(self, texts: list[str]) -> list[str]:
        key = hashlib.sha256(json.dumps(texts).encode()).hexdigest()
        path = cache_folder("tagged") / self.inventory.fingerprint / key
        if path.exists():
            try:
                return archive.load(path, _KIND, lambda saved: _from_json(saved.arrays["texts"]))
            except CapeError:
                log.warning("%s is damaged; tagging those texts again.", path)
        ignored = frozenset(self.inventory.ignored)
        tagged = self.inventory.rewrite(texts, encode_cached(texts, self.encoder, ignored, False))
        saved = np.frombuffer(json.dumps(tagged).encode(), dtype=np.uint8)
        archive.Archive(_KIND, {}, {"texts": saved}).write(path)
        return tagged

    def stream(self, texts: Iterable[str]) -> Iterator[str]:
        for shard in text_shards(texts):
            yield from self(shard)


def _from_json(data: np.ndarray) -> list[str]:
    return json.loads(data.tobytes())
