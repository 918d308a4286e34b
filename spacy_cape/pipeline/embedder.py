"""What `embed` does to one shard of texts, as a job that can be sent to a worker."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._util.vectors import unit_rows
from ..cape.table import Table
from ..errors import CapeError
from ..scdv.model import Scdv
from ..senses.tagger import Tagger
from . import folders


@dataclass(frozen=True)
class Embedder:
    """Gives what the pipeline's `doc.vector` would, without making Docs."""

    model: Table | Scdv
    tagger: Tagger | None
    normalize: bool

    @classmethod
    def of(cls, model: str | Path, dim: int | None, normalize: bool) -> "Embedder":
        found = folders.components(model, "cape_vectors", "scdv_doc")
        owners = [component for component in found if component.settings.get("set_vector")] or found
        if not owners or owners[-1].settings["factory"] == "cape_vectors":
            table = (
                Table.load(owners[-1].folder / folders.TABLE_FILE)
                if owners
                else folders.load_table(model)
            )
            return cls(table.truncated(dim), None, normalize)
        if dim is not None:
            raise CapeError(f"--dim shortens CAPE vectors, and {model} gives SCDV. Leave it out.")
        fit = owners[-1].scdv()
        tagger = Tagger(folders.load_senses(model)) if fit.senses else None
        if tagger and tagger.inventory.fingerprint != fit.senses:
            raise CapeError(
                f"The SCDV fit in {model} was made over other senses than those beside it. Fit it "
                f"again: python -m spacy cape fit-scdv CORPUS OUT --vectors senses --model {model}"
            )
        return cls(fit, tagger, normalize)

    @property
    def width(self) -> int:
        return self.model.width if isinstance(self.model, Scdv) else self.model.dim

    def __call__(self, texts: list[str]) -> np.ndarray:
        if isinstance(self.model, Scdv):
            vectors = self.model.dense(self.tagger(texts) if self.tagger else texts)
        else:
            vectors = self.model.encode(texts)
        return unit_rows(vectors) if self.normalize else vectors
