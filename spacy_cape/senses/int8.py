"""The encoder in 8-bit arithmetic, by CTranslate2, which is about twice as fast on a CPU."""

from functools import cached_property
from typing import Any

import numpy as np

from .._util.cache import cache_folder
from .._util.files import atomic_folder
from ..errors import CapeError, require
from .encoder import TokenEncoder
from .pretrained import quietly


class Int8Encoder(TokenEncoder):
    @property
    def cache_name(self) -> str:
        return f"{self.fingerprint}-int8"

    def forward(self, batch: list[list[int]]) -> np.ndarray:
        return np.array(self._engine.forward_batch(batch).last_hidden_state)

    @cached_property
    def _engine(self) -> Any:
        engine, folder = require("ctranslate2", "int8"), cache_folder("int8") / self.fingerprint
        if not folder.exists():
            name = self.model.name_or_path
            with atomic_folder(folder, "converted encoder") as draft, quietly():
                converter = engine.converters.TransformersConverter(name)
                try:
                    converter.convert(str(draft), quantization="int8", force=True)
                except (ValueError, AttributeError) as error:
                    raise CapeError(
                        f"The encoder {name!r} cannot run in 8 bits. Leave out int8, or choose a "
                        "BERT, DistilBERT or RoBERTa."
                    ) from error
        threads = require("torch", "senses").get_num_threads()
        return engine.Encoder(str(folder), compute_type="int8", intra_threads=threads)
