"""The factory `cape_themes`."""

from typing import Any

from spacy.language import Language


@Language.factory(
    "cape_themes",
    default_config={"model": None, "encoder": None},
    assigns=["doc._.cape_theme", "doc._.cape_theme_scores"],
)
def make_cape_themes(nlp: Language, name: str, model: str | None, encoder: Any) -> Any:
    """Give each Doc its theme's name in `._.cape_theme`, and all in `._.cape_theme_scores`.

    Args:
        model: The pipeline to copy the themes from, as `Themes.save` writes it.
        encoder: For themes that were found with an object of your own, a registered function that
            gives it. For a named encoder, its new folder.

    Returns:
        The component.

    Example:
        >>> Themes.fit(["Bread.", "A planet."], n_themes=2).save("my_themes")
        >>> _ = nlp.add_pipe("cape_themes", config={"model": "my_themes"})
        >>> nlp("Saturn has rings.")._.cape_theme
        'planet'
    """
    from ..themes import CapeThemes

    return CapeThemes(nlp, name, model, encoder)
