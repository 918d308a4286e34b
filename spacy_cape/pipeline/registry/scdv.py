"""The factory `scdv_doc`."""

from typing import Any

from spacy.language import Language


@Language.factory(
    "scdv_doc",
    default_config={"model": None, "set_vector": True},
    assigns=["doc._.scdv", "doc._.scdv_topics"],
)
def make_scdv_doc(nlp: Language, name: str, model: str | None, set_vector: bool) -> Any:
    """Give Docs, Spans and Tokens sparse vectors, as `._.scdv` and `._.scdv_topics`.

    Args:
        model: The pipeline to copy the fit from. By default, the bundled fit that goes with this
            pipeline's `cape_vectors`; a model of your own needs a fit of its own.
        set_vector: Also take over `.vector`, `.has_vector` and `.similarity`.

    Returns:
        The component.

    Example:
        >>> _ = nlp.add_pipe("scdv_doc")
        >>> nlp("Bake the bread.")._.scdv_topics.shape
        (60,)
    """
    from ..scdv import ScdvDoc

    return ScdvDoc(nlp, name, model, set_vector)
