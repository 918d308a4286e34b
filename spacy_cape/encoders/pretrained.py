"""A sentence-transformers model, by its name or folder."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..errors import CapeError, require, warn
from ..senses.pretrained import fingerprint_of, quietly, summary

EXTRA = "encoders"


class Pretrained:
    def __init__(self, name: str | Path) -> None:
        self.name = str(Path(name).resolve() if Path(name).is_dir() else name)
        library = require("sentence_transformers", EXTRA, f"The encoder {str(name)!r}")
        try:
            with quietly():
                self._model = library.SentenceTransformer(self.name, device="cpu")
        except Exception as error:  # Each architecture and file format has errors of its own.
            raise CapeError(
                f"The encoder {self.name!r} could not be loaded ({summary(error)}). Give the name "
                "of a sentence-transformers model, or a folder that holds one."
            ) from error
        self.weights, self._said_it_cuts = fingerprint_of(self._model), False

    def __reduce__(self) -> tuple:
        return Pretrained, (self.name,)

    def encode(self, texts: list[str]) -> np.ndarray:
        return self._through(self._model.encode, texts)

    def encode_document(self, texts: list[str]) -> np.ndarray:
        return self._through(self._model.encode_document, texts)

    def encode_query(self, texts: list[str]) -> np.ndarray:
        return self._through(self._model.encode_query, texts)

    def _through(self, encode: Callable[..., np.ndarray], texts: list[str]) -> np.ndarray:
        limit = self._model.max_seq_length or np.inf
        if not self._said_it_cuts and len(longest := max(texts, key=len)) > limit:
            with quietly():
                self._said_it_cuts = len(self._model.tokenizer.tokenize(longest)) > limit
            if self._said_it_cuts:
                warn(
                    f"The encoder reads only the first {limit} sub-words of a text, and some are "
                    "longer. CAPE and the keywords still read them whole."
                )
        return encode(texts, show_progress_bar=False)
