"""The layers, losses and readers that `spacy train` finds in a config."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry
from thinc.api import Model


@registry.architectures("spacy-cape.Cape.v1")
def build_cape_v1(
    dim: int | None = None,
    max_words: int | None = None,
    min_count: int | None = None,
    rate: float | None = None,
    variance_rate: float | None = None,
    max_pairs: int | None = None,
) -> Model:
    """The trainable table. A setting left as null takes the objective's default."""
    from ...cape.training.thinc_model import cape_layer

    return cape_layer(
        dim=dim,
        max_words=max_words,
        min_count=min_count,
        rate=rate,
        variance_rate=variance_rate,
        max_pairs=max_pairs,
    )


@registry.losses("spacy-cape.ChangePointLoss.v2")
def build_change_point_loss_v2(
    objective: str = "bocd",
    m: int | None = None,
    run_length: float | None = None,
    s0: float | None = None,
    sharpness: float | None = None,
) -> Any:
    """By default, the log loss of BOCD's posterior."""
    from ...cape.training.thinc_model import ChangePointLoss

    return ChangePointLoss(
        objective=objective, m=m, run_length=run_length, s0=s0, sharpness=sharpness
    )


@registry.architectures("spacy-cape.CapeFeatures.v1")
def build_cape_features_v1(model: str = "default") -> Model:
    """One row for each Doc, its CAPE vector, in the place of a text classifier's tok2vec."""
    from ..features import cape_features

    return cape_features(model)


@registry.readers("spacy-cape.Passages.v2")
def read_passages_v2(
    path: Path | None,
    objective: str = "bocd",
    m: int | None = None,
    seed: int = 0,
    batch: int | None = None,
    steps: int = 1000,
    held_out: bool = False,
    adapt: str | None = None,
    purpose: Literal["topics", "search"] = "topics",
) -> Callable[[Language], Iterator[Example]]:
    """The passages of ChangePointLoss.v2, for a new model or for adapting the one named."""
    from ..training import PassageReader, PassageSource

    source = PassageSource(path, adapt, purpose)
    return PassageReader(source, steps, held_out, objective=objective, m=m, seed=seed, batch=batch)


@registry.readers("spacy-cape.Documents.v1")
def read_documents_v1(path: Path | None, limit: int = 0) -> Callable[[Language], Iterator[Example]]:
    """Unlabelled examples from any file or folder that the commands read."""
    from ...readers.reader import read_documents
    from ...readers.records import Reading, corpus_path

    def read(nlp: Language) -> Iterator[Example]:
        for text in islice(read_documents(corpus_path(path), Reading()), limit or None):
            yield Example(nlp.make_doc(text), nlp.make_doc(text))

    return read
