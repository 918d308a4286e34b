"""The factory `cape_senses`."""

from typing import Any

from spacy.language import Language


@Language.factory(
    "cape_senses",
    default_config={"set_norm": False, "gpu_id": -1},
    assigns=["token._.cape_sense", "token._.cape_sense_text"],
)
def make_cape_senses(nlp: Language, name: str, set_norm: bool, gpu_id: int) -> Any:
    """Tag words with their senses, as `token._.cape_sense` and `._.cape_sense_text`.

    Args:
        set_norm: Also write `word$k` into `token.norm_`.
        gpu_id: The GPU that the encoder runs on; -1 is the CPU.

    Returns:
        The component.

    Example:
        >>> import spacy
        >>> senses.save("senses")
        >>> _ = nlp.add_pipe("cape_senses", source=spacy.load("senses"))
        >>> nlp("A planet.")._.cape_sense_text
        'A planet$....'
    """
    from ..senses import CapeSenses

    return CapeSenses(nlp, name, set_norm, gpu_id)
