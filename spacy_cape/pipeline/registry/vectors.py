"""The factory `cape_vectors`, and CAPE as a vocabulary's vectors."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from spacy.util import registry
from spacy.vocab import Vocab


@Language.factory(
    "cape_vectors",
    default_config={"model": "default", "dim": None, "set_vector": True},
    assigns=["doc._.cape_vector", "doc._.cape_variance", "doc._.cape_tone", "doc._.cape_lang"],
)
def make_cape_vectors(
    nlp: Language, name: str, model: str, dim: int | None, set_vector: bool
) -> Any:
    """Give Docs, Spans and Tokens CAPE's vectors, as `._.cape_vector` and `._.cape_variance`.

    Docs and Spans also get `._.cape_tone`, and Docs `._.cape_lang`.

    Args:
        model: The pipeline to copy the model from.
        dim: Keep only the first dimensions.
        set_vector: Also take over `.vector`, `.has_vector` and `.similarity`, and be the
            vocabulary's vectors if it has none.

    Returns:
        The component.

    Example:
        >>> _ = nlp.add_pipe("cape_vectors", config={"dim": 64})
        >>> nlp("Feral cats avoid people.").vector.shape
        (64,)
    """
    from ..vectors import CapeVectors

    return CapeVectors(nlp, name, model, dim, set_vector)


@registry.vectors("spacy-cape.Vectors.v1")
def create_vectors_v1(model: str | None = None) -> Callable[[Vocab], Any]:
    """A vocabulary's vectors: those of this model, or else of the pipeline's `cape_vectors`."""

    def create(vocab: Vocab) -> Any:
        from ..vocab_vectors import VocabVectors

        return VocabVectors(vocab, model)

    return create
