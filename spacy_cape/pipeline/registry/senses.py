"""The factory `cape_senses`."""

from typing import Any

from spacy.language import Language


@Language.factory(
    "cape_senses",
    default_config={
        "model": None,
        "tagger": "auto",
        "set_norm": False,
        "gpu_id": -1,
        "min_probability": None,
    },
    assigns=[
        "token._.cape_sense",
        "token._.cape_sense_text",
        "token._.cape_sense_name",
        "token._.cape_sense_probability",
    ],
)
def make_cape_senses(
    nlp: Language,
    name: str,
    model: str | None,
    tagger: str,
    set_norm: bool,
    gpu_id: int,
    min_probability: float | None,
) -> Any:
    """Tag words with their senses, as `token._.cape_sense` and `._.cape_sense_text`.

    A tagged token also has `._.cape_sense_name` and `._.cape_sense_probability`.

    Args:
        model: A pipeline to copy the senses from. By default, the bundled ones.
        tagger: light, transformer, or auto for the one that the senses were saved with.
        set_norm: Also write `word$k` into `token.norm_`.
        gpu_id: The GPU that the transformer runs on; -1 is the CPU.
        min_probability: A word is left untagged if its sense is less probable than this.

    Returns:
        The component.

    Example:
        >>> _ = nlp.add_pipe("cape_senses")
        >>> nlp("They fished from the river bank.")[5]._.cape_sense_text
        'bank$1'
    """
    from ..senses import CapeSenses

    return CapeSenses(nlp, name, model, tagger, set_norm, gpu_id, min_probability)
