"""The `cape_themes` component."""

from spacy.language import Language
from spacy.tokens import Doc

from ..api.themes import Themes, fit_of
from ..encoders.second import EncoderLike
from ..errors import CapeError
from ..store.components import Archives, Files
from ..store.theme_fits import read_themes, theme_archives
from .component import Component, set_extension

set_extension("cape_theme", Doc, default=None)
set_extension("cape_theme_scores", Doc, default=None)


class CapeThemes(Component):
    """Gives each Doc one of some fitted `Themes`, which are its `themes`."""

    def __init__(
        self, nlp: Language, name: str, model: str | None, encoder: EncoderLike | None
    ) -> None:
        super().__init__(nlp, name, model)
        self._encoder = encoder
        self._themes: Themes | None = None

    @property
    def themes(self) -> Themes:
        if self._themes is None:
            if self._source is None:
                raise CapeError(
                    f"{self.name} has no themes. Make them with Themes.fit(texts).save(FOLDER), "
                    'and add the component with config={"model": FOLDER}.'
                )
            self._themes = Themes.load(self._source, self._encoder)
        return self._themes

    def __call__(self, doc: Doc) -> Doc:
        probabilities = self.themes.predict_proba([doc.text])[0].tolist()
        scores = {theme.name: p for theme, p in zip(self.themes, probabilities, strict=True)}
        doc._.cape_theme = max(scores, key=scores.__getitem__) if any(probabilities) else None
        doc._.cape_theme_scores = scores
        return doc

    def _archives(self) -> Archives:
        return theme_archives(fit_of(self.themes))

    def _restore(self, files: Files) -> None:
        self._themes = Themes(read_themes(files, self._encoder), self.lang)
