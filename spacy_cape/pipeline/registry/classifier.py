"""The factory `cape_classifier`."""

from typing import Any

from spacy.language import Language


@Language.factory(
    "cape_classifier",
    default_config={"model": None, "names": None, "encoder": None, "multi_label": False},
    assigns=["doc.cats"],
    default_score_weights={"cats_score": 1.0, "cats_micro_f": None, "cats_macro_f": None},
)
def make_cape_classifier(
    nlp: Language,
    name: str,
    model: str | None,
    names: list[str] | dict[str, str] | None,
    encoder: Any,
    multi_label: bool,
) -> Any:
    """Give each Doc the probability of each label, as `doc.cats`.

    Args:
        model: The pipeline to copy a classifier from, or the CAPE model to start from. By default,
            this pipeline's own model, or else the bundled one.
        names: Classify at once by these labels, or by a dict of their descriptions.
        encoder: A second encoder: a sentence-transformers name or folder, or a registered function
            that gives an object with `encode(texts)`.
        multi_label: A text may have several labels, or none, as in `textcat_multilabel`.

    Returns:
        The component.

    Example:
        >>> _ = nlp.add_pipe("cape_classifier", config={"names": ["sport", "cooking"]})
        >>> nlp("Bake the bread.").cats["cooking"] > 0.5
        True
    """
    from ..classifier import CapeClassifier

    return CapeClassifier(nlp, name, model, names, encoder, multi_label)
