"""`Themes`: what a corpus is about, as named groups of its texts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Unpack

import numpy as np

from .._util.files import atomic_file
from .._util.settings import settled, spelled_out
from ..encoders.second import EncoderLike
from ..errors import CapeError, check_between, check_count
from ..readers.records import Corpus
from ..readers.texts import listed_texts
from ..store.components import Archives, Files
from ..store.folders import SavedPipeline
from ..store.theme_fits import FACTORY, read_themes, theme_archives
from ..text.languages import stop_words_of
from ..text.words import has_words
from ..themes.model import ThemeFit, likeliest
from ..themes.results import Theme
from ..themes.settings import MOST_THEMES, ThemeSettings
from .base import Fitted, second_encoders
from .cape import Cape, Model, table_of


class Themes(Fitted):
    """A corpus's themes, largest first. Get them from `Themes.fit` or `Themes.load`.

    Example:
        >>> themes = Themes.fit(Path("assets/sample/texts.csv"))
        >>> sum(theme.size for theme in themes)
        40
    """

    def __init__(self, _fit: ThemeFit, _lang: str) -> None:
        self._fit, self._lang = _fit, _lang

    def __repr__(self) -> str:
        return f"<Themes: {len(self)} in {len(self.assignments):,} texts>"

    def __len__(self) -> int:
        return len(self._fit.themes)

    def __iter__(self) -> Iterator[Theme]:
        return iter(self._fit.themes)

    def __getitem__(self, number: int) -> Theme:
        return self._fit.themes[number]

    @classmethod
    def load(cls, model: str | Path, encoder: EncoderLike | None = None) -> "Themes":
        """Open saved themes.

        Args:
            model: The folder or name of a pipeline that has `cape_themes`.
            encoder: The object that it was made with, or the new folder of a named encoder.

        Returns:
            The themes.

        Example:
            >>> Themes.fit(Path("assets/sample/texts.csv"), n_themes=4).save("my_themes")
            >>> Themes.load("my_themes")
            <Themes: 4 in 40 texts>
        """
        pipeline = SavedPipeline.find(model)
        for component in pipeline.made_by(FACTORY):
            return cls(read_themes(Files(component.folder), encoder), pipeline.lang)
        raise CapeError(
            f"{model} holds no themes. Make them with: spacy cape themes INPUT OUT --save FOLDER"
        )

    @classmethod
    @spelled_out
    def fit(
        cls,
        texts: Corpus,
        n_themes: int | None = None,
        model: Model = "default",
        *,
        encoder: EncoderLike | None = None,
        **settings: Unpack[ThemeSettings],
    ) -> "Themes":
        """Group texts by what they are about, and name each group.

        Args:
            texts: Texts, or the Path of a file or a folder.
            n_themes: How many. By default, as many as the texts show.
            model: A pipeline's folder or name, or a `Cape`.
            encoder: A second encoder beside CAPE: a sentence-transformers name or folder, or any
                object with `encode(texts)`.
            **settings

        Returns:
            The themes.

        Example:
            >>> texts = ["Bake the bread.", "Knead the dough.", "Jupiter has moons.", "?"]
            >>> Themes.fit(texts, n_themes=2).assignments.tolist()
            [0, 0, 1, -1]
        """
        from ..themes.fitting import fit_themes

        chosen = settled(ThemeSettings, settings)
        if n_themes is not None:
            check_count("n_themes", n_themes)
            check_between("n_themes", n_themes, 1, MOST_THEMES)
        cape, texts = Cape(table_of(model)), listed_texts(texts)
        if not any(map(has_words, texts)):
            raise CapeError("The texts have no words. Check the file, and its text column.")
        second = second_encoders(encoder, texts)
        if chosen["adapt"]:  # Threads would race, and a seed would no longer fix the themes.
            cape = cape.adapt(dict.fromkeys(texts).keys(), threads=1, seed=chosen["seed"])
        stop_words = stop_words_of(texts, cape.lang)
        fit = fit_themes([table_of(cape), *second], texts, n_themes, stop_words, chosen["seed"])
        return cls(fit, cape.lang)

    @property
    def assignments(self) -> np.ndarray:
        """Each fitted text's theme, as its place in `list(themes)`; -1 for a text with no words."""
        return self._fit.assignments.copy()

    @property
    def lang(self) -> str:
        """The language code of the pipeline that `save` writes."""
        return self._lang

    def predict(self, texts: Corpus) -> np.ndarray:
        """Give each text its theme.

        Args:
            texts: Texts, or the Path of a file or a folder.

        Returns:
            Each text's theme, as its place in `list(themes)`; -1 for a text with no words.

        Example:
            >>> themes = Themes.fit(["Bake the bread.", "Jupiter has moons."], n_themes=2)
            >>> themes[themes.predict(["Saturn has rings."])[0]].examples
            ('Jupiter has moons.',)
        """
        return likeliest(self.predict_proba(texts))

    def predict_proba(self, texts: Corpus) -> np.ndarray:
        """Say how clearly each text belongs to each theme.

        Args:
            texts: Texts, or the Path of a file or a folder.

        Returns:
            An array of shape (texts, themes): the share of the fitted texts nearest to each text
            that are expected to have each theme. A row sums to 1, or to 0 if there are no words.

        Example:
            >>> themes = Themes.fit(Path("assets/sample/texts.csv"), n_themes=4)
            >>> themes.predict_proba(["Bake the bread."]).shape
            (1, 4)
        """
        return self._fit.probabilities(listed_texts(texts))

    def write_html(self, texts: Corpus, path: str | Path) -> None:
        """Write one self-contained page, with the themes and a map of these texts.

        Args:
            texts: Texts, or the Path of a file or a folder. They need not be the fitted ones.
            path: The file.

        Example:
            >>> texts = Path("assets/sample/texts.csv")
            >>> Themes.fit(texts).write_html(texts, "themes.html")
        """
        from ..themes.page import page

        html = page(self._fit, listed_texts(texts))
        with atomic_file(Path(path)) as file:
            file.write(html.encode(errors="replace"))

    def _components(self) -> dict[str, Archives]:
        return {FACTORY: theme_archives(self._fit)}


def fit_of(themes: Themes) -> ThemeFit:
    """What lies behind `Themes`."""
    return themes._fit
