"""What spaCy's entry points name.

spaCy imports this module whenever it builds any pipeline, so each function imports what it needs.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry
from thinc.api import Model


@Language.factory(
    "cape_vectors",
    default_config={"model": "default", "dim": None, "set_vector": True},
    assigns=["doc._.cape_vector", "doc._.cape_variance"],
)
def make_cape_vectors(
    nlp: Language, name: str, model: str, dim: int | None, set_vector: bool
) -> Any:
    from .vectors import CapeVectors

    return CapeVectors(name, model=model, dim=dim, set_vector=set_vector)


@Language.factory(
    "scdv_doc",
    default_config={"set_vector": True},
    assigns=["doc._.scdv", "doc._.scdv_topics"],
)
def make_scdv_doc(nlp: Language, name: str, set_vector: bool) -> Any:
    from .scdv import ScdvDoc

    return ScdvDoc(nlp, name, set_vector=set_vector)


@Language.factory(
    "cape_senses",
    default_config={"set_norm": False, "gpu_id": -1},
    assigns=["token._.cape_sense", "token._.cape_sense_text"],
)
def make_cape_senses(nlp: Language, name: str, set_norm: bool, gpu_id: int) -> Any:
    from .senses import CapeSenses

    return CapeSenses(nlp, name, set_norm=set_norm, gpu_id=gpu_id)


@Language.factory(
    "cape_segmenter",
    default_config={
        "model": None,
        "spans_key": "cape_segments",
        "granularity": 1.0,
        "n_segments": None,
        "min_chars": None,
        "max_chars": None,
        "min_length": None,
        "max_length": None,
        "length": None,
    },
    assigns=["doc.spans", "span._.cape_boundary"],
)
def make_cape_segmenter(
    nlp: Language,
    name: str,
    model: str | None,
    spans_key: str,
    granularity: float,
    n_segments: int | None,
    min_chars: int | None,
    max_chars: int | None,
    min_length: int | None,
    max_length: int | None,
    length: Callable[[str], float] | None,
) -> Any:
    from ..segment.limits import Limits
    from .segmenter import CapeSegmenter

    limits = Limits.of(
        n_segments=n_segments,
        min_chars=min_chars,
        max_chars=max_chars,
        min_length=min_length,
        max_length=max_length,
        length=length,
    )
    return CapeSegmenter(nlp, name, model, spans_key, granularity, limits)


@registry.architectures("spacy-cape.Cape.v1")
def build_cape_v1(
    dim: int | None = None,
    max_words: int | None = None,
    min_count: int | None = None,
    rate: float | None = None,
    variance_rate: float | None = None,
) -> Model:
    """The trainable table. A setting left as null takes the objective's default."""
    from ..cape.thinc_model import cape_layer

    return cape_layer(
        dim=dim, max_words=max_words, min_count=min_count, rate=rate, variance_rate=variance_rate
    )


@registry.losses("spacy-cape.ChangePointLoss.v1")
def build_change_point_loss_v1(
    objective: str = "rivals",
    m: int | None = None,
    run_length: float | None = None,
    s0: float | None = None,
    sharpness: float | None = None,
) -> Any:
    from ..cape.thinc_model import ChangePointLoss

    return ChangePointLoss(
        objective=objective, m=m, run_length=run_length, s0=s0, sharpness=sharpness
    )


@registry.architectures("spacy-cape.CapeFeatures.v1")
def build_cape_features_v1(model: str = "default") -> Model:
    """One row for each Doc, its CAPE vector, in the place of a text classifier's tok2vec."""
    from .features import cape_features

    return cape_features(model)


@registry.readers("spacy-cape.Passages.v1")
def read_passages_v1(
    path: Path | None,
    objective: str = "rivals",
    m: int | None = None,
    seed: int = 0,
    batch: int | None = None,
    steps: int = 1000,
    held_out: bool = False,
) -> Callable[[Language], Iterator[Example]]:
    from .passages import PassageReader

    return PassageReader(path, steps, held_out, objective=objective, m=m, seed=seed, batch=batch)


@registry.readers("spacy-cape.Documents.v1")
def read_documents_v1(path: Path | None, limit: int = 0) -> Callable[[Language], Iterator[Example]]:
    """Unlabelled examples from any file or folder that the commands read."""
    from ..corpus.reader import read_documents
    from ..corpus.records import Reading, corpus_path

    def read(nlp: Language) -> Iterator[Example]:
        for text in islice(read_documents(corpus_path(path), Reading()), limit or None):
            yield Example(nlp.make_doc(text), nlp.make_doc(text))

    return read
