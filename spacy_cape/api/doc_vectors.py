"""What a saved pipeline's `doc.vector` would give, without starting spaCy."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .._util.vectors import unit_rows
from ..errors import CapeError
from ..store.folders import SavedPipeline
from ..store.tables import component_table
from .cape import Cape

if TYPE_CHECKING:
    from .scdv import Scdv


@dataclass(frozen=True)
class DocVectors:
    """A job from texts to dense rows, which can be sent to a worker."""

    model: "Cape | Scdv"
    normalize: bool

    @classmethod
    def of(cls, model: str | Path, dim: int | None, normalize: bool) -> "DocVectors":
        found = SavedPipeline.find(model).made_by("cape_vectors", "scdv_doc")
        running = [component for component in found if not component.disabled]
        if found and not running:
            raise CapeError(
                f"{model} has {found[0].folder.name} disabled, so it gives no vectors of ours. "
                "Take that name out of `disabled` in its config.cfg."
            )
        owners = [c for c in running if c.settings.get("set_vector", True)] or running
        if not owners:
            return cls(Cape.load(model, dim=dim), normalize)
        if owners[0].settings["factory"] == "cape_vectors":
            return cls(Cape(component_table(owners[0])).truncated(dim), normalize)
        if dim is not None:
            raise CapeError(f"--dim shortens CAPE vectors, and {model} gives SCDV. Leave it out.")
        from .scdv import saved_scdv

        return cls(saved_scdv(model, owners[0]), normalize)

    @property
    def runs_a_transformer(self) -> bool:
        senses = None if isinstance(self.model, Cape) else self.model.senses
        return senses is not None and senses.tagger == "transformer"

    def __call__(self, texts: list[str]) -> np.ndarray:
        if isinstance(self.model, Cape):
            return self.model.encode(texts, normalize=self.normalize, threads=1)
        vectors = self.model.encode(texts).toarray()
        return unit_rows(vectors) if self.normalize else vectors
