"""Rewriting shards of text with `word$k`, as a job that can be sent to a worker."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .cache import cached, encode_cached, text_shards
from .encoder import TokenEncoder
from .inventory import Inventory
from .light import Tag


class Tagger:
    """A transformer's tagged shards are cached, so that a run goes on where it was stopped."""

    def __init__(self, inventory: Inventory, gpu_id: int = -1) -> None:
        self.inventory, self.gpu_id = inventory, gpu_id

    def __getstate__(self) -> dict[str, Any]:
        return {"inventory": self.inventory, "gpu_id": self.gpu_id}

    @cached_property
    def encoder(self) -> TokenEncoder:
        return self.inventory.load_encoder(self.gpu_id)

    def __call__(self, texts: list[str]) -> list[str]:
        inventory = self.inventory
        if inventory.light and inventory.tagger == "light":
            return rewritten(texts, inventory.light_tags(texts))

        def tag() -> dict[str, np.ndarray]:
            found = encode_cached(texts, self.encoder, frozenset(inventory.ignored), keep=False)
            tagged = rewritten(texts, inventory.nearest(texts, found))
            return {"texts": np.frombuffer(json.dumps(tagged).encode(), dtype=np.uint8)}

        return json.loads(cached("tagged", inventory.fingerprint, texts, tag)["texts"].tobytes())

    def stream(self, texts: Iterable[str]) -> Iterator[str]:
        for shard in text_shards(texts):
            yield from self(shard)


def rewritten(texts: Sequence[str], tags: Sequence[Sequence[Tag]]) -> list[str]:
    """The texts with `$k` after each tagged word, and nothing else changed."""
    done = []
    for text, own in zip(texts, tags, strict=True):
        parts, at = [], 0
        for _, end, number, _ in own:
            parts.append(f"{text[at:end]}${number}")
            at = end
        done.append("".join([*parts, text[at:]]))
    return done
