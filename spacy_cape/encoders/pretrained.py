"""A sentence-transformers model, by its name or folder."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import chain, pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..errors import CapeError, require
from ..senses.pretrained import fingerprint_of, quietly, summary

EXTRA = "encoders"
_SPECIAL_TOKENS = 4  # that an encoder may add to a text


class Pretrained:
    def __init__(self, name: str | Path, reads_whole: bool = True) -> None:
        """Unless `reads_whole`, it reads only as much of a text as the encoder takes at once."""
        self.reads_whole = reads_whole
        self.name = str(Path(name).resolve() if Path(name).is_dir() else name)
        library = require("sentence_transformers", EXTRA, f"The encoder {str(name)!r}")
        try:
            with quietly():
                self._model = library.SentenceTransformer(
                    self.name, device="cpu", trust_remote_code=False
                )
        except Exception as error:  # Each architecture and file format has errors of its own.
            raise CapeError(
                f"The encoder {self.name!r} could not be loaded ({summary(error)}). Give the name "
                "of a sentence-transformers model, or a folder that holds one."
            ) from error
        # In the type that it was saved in, its vectors would differ from processor to processor.
        self.weights = fingerprint_of(self._model.float())

    def __reduce__(self) -> tuple:
        return Pretrained, (self.name, self.reads_whole)

    def encode(self, texts: list[str]) -> np.ndarray:
        return self._through(self._model.encode, texts)

    def encode_document(self, texts: list[str]) -> np.ndarray:
        return self._through(self._model.encode_document, texts)

    def encode_query(self, texts: list[str]) -> np.ndarray:
        return self._through(self._model.encode_query, texts)

    def _through(self, encode: Callable[..., np.ndarray], texts: list[str]) -> np.ndarray:
        """A text that is too long for the encoder gets the mean of its windows, by their sizes."""
        windows = list(map(self._windows, texts))
        vectors = encode(list(chain(*windows)), show_progress_bar=False)
        counts = list(map(len, windows))
        sizes = np.array([len(window) or 1 for window in chain(*windows)], np.float32)[:, None]
        starts = np.cumsum([0, *counts[:-1]])
        means = np.add.reduceat(vectors * sizes, starts) / np.add.reduceat(sizes, starts)
        return np.where(np.array(counts)[:, None] > 1, means, vectors[starts])

    def _windows(self, text: str) -> list[str]:
        room = max((self._model.max_seq_length or np.inf) - _SPECIAL_TOKENS, 1)
        if not self.reads_whole or len(text.encode()) <= room:
            return [text]
        with quietly():
            tokens = self._model.tokenizer(
                text, add_special_tokens=False, return_offsets_mapping=True
            )
        starts = [start for start, _ in tokens["offset_mapping"]]
        count = -(-len(starts) // int(room))
        cuts = [0, *(starts[n * len(starts) // count] for n in range(1, count)), len(text)]
        return [text[start:end] for start, end in pairwise(cuts)]


@lru_cache(maxsize=2)
def cross_encoder(name: str) -> Any:
    library = require("sentence_transformers", EXTRA, f"The reranker {name!r}")
    try:
        with quietly():
            model = library.CrossEncoder(name, device="cpu", trust_remote_code=False).float()
    except Exception as error:  # Each architecture and file format has errors of its own.
        raise CapeError(
            f"The reranker {name!r} could not be loaded ({summary(error)}). Give the name of a "
            "cross-encoder, such as cross-encoder/ms-marco-MiniLM-L6-v2, or its folder."
        ) from error
    return SimpleNamespace(predict=partial(model.predict, show_progress_bar=False))
