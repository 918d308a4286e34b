"""`Themes`: what a corpus is about, as named groups of its texts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from .._util.files import atomic_file
from .._util.settings import settled, spelled_out
from ..encoders.second import EncoderLike
from ..errors import CapeError, check_between, check_count
from ..readers.dates import read_days
from ..readers.records import Corpus
from ..readers.texts import listed_texts
from ..store.components import Archives, Files
from ..store.folders import SavedPipeline
from ..store.theme_fits import FACTORY, read_themes, theme_archives
from ..text.languages import stop_words_of
from ..themes import editing
from ..themes.model import STRAY, ThemeFit, likeliest
from ..themes.results import Theme
from ..themes.settings import MOST_THEMES, ThemeSettings
from ..trends.results import Trend
from ..trends.settings import Dating
from .base import Fitted
from .cape import Model
from .preparing import prepared
from .trends import Timeline, trends_of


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
        ignore: Iterable[str] = (),
        **settings: Unpack[ThemeSettings],
    ) -> "Themes":
        """Group texts by what they are about, and name each group.

        Args:
            texts: Texts, or the Path of a file or a folder.
            n_themes: How many. By default, as many as the texts show.
            model: A pipeline's folder or name, or a `Cape`.
            encoder: A second encoder beside CAPE: a sentence-transformers name or folder, or any
                object with `encode(texts)`.
            ignore: Words or phrases that must not shape or name a theme.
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
        _check_number(n_themes, 1)
        texts = listed_texts(texts)
        cleaner, encoders, stop_words, lang = prepared(
            texts, model, encoder, ignore, chosen, n_themes or 1
        )
        fit = fit_themes(encoders, texts, n_themes, stop_words, chosen["seed"], cleaner=cleaner)
        return cls(fit, lang)

    @property
    def set_aside(self) -> dict[str, Any]:
        """What is taken out of each text: `addresses`, `ignored`, `passages` and `templates`."""
        return self._fit.cleaner.to_json()

    @property
    def assignments(self) -> np.ndarray:
        """Each fitted text's theme, as its place in `list(themes)`; -1 for a text with no words."""
        return self._fit.assignments.copy()

    @property
    def lang(self) -> str:
        """The language code of the pipeline that `save` writes."""
        return self._lang

    def predict(self, texts: Corpus, other: int | None = None) -> np.ndarray:
        """Give each text its theme.

        Args:
            texts: Texts, or the Path of a file or a folder.
            other: The number for a text that is like no theme, such as -1. By default such a text
                gets the nearest.

        Returns:
            Each text's theme, as its place in `list(themes)`; -1 for a text with no words.

        Example:
            >>> themes = Themes.fit(["Bake the bread.", "Jupiter has moons."], n_themes=2)
            >>> themes[themes.predict(["Saturn has rings."])[0]].examples
            ('Jupiter has moons.',)
        """
        if other is None:
            return likeliest(self.predict_proba(texts))
        if isinstance(other, bool) or not isinstance(other, Integral):
            raise CapeError(f"other is {other!r}. Themes are numbers, so give one, such as -1.")
        found = np.array([own.theme for own in self._fit.placed(listed_texts(texts), True)], "i4")
        return np.where(found == STRAY, other, found)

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

    def rename(self, names: Mapping[int | str, str]) -> "Themes":
        """Give some themes other names. Themes that then share a name are merged.

        Args:
            names: The new name for each theme's number or name.

        Returns:
            New themes. These are unchanged.

        Example:
            >>> themes = Themes.fit(Path("assets/sample/texts.csv"), n_themes=4)
            >>> themes.rename({0: "Kitchen"})[0].name
            'Kitchen'
        """
        if not isinstance(names, Mapping):
            raise CapeError(f'names is {names!r:.40}. Give a dict, such as {{0: "Lost bags"}}.')
        every = [theme.name for theme in self]
        for key, name in names.items():
            if not isinstance(name, str) or not name.strip():
                raise CapeError(f"The new name of theme {key!r} is {name!r}. Give some words.")
            every[self._number(key)] = name
        return Themes(editing.named(self._fit, every), self._lang)

    def merge(self, themes: Iterable[int | str], name: str | None = None) -> "Themes":
        """Make one theme of several. Numbers change, since the largest themes come first.

        Args:
            themes: Their numbers or names.
            name: The new theme's. By default, the first one's.

        Returns:
            New themes. These are unchanged.

        Example:
            >>> themes = Themes.fit(Path("assets/sample/texts.csv"), n_themes=4)
            >>> [theme.size for theme in themes.merge([1, 2])]
            [20, 10, 10]
        """
        listed = isinstance(themes, Iterable) and not isinstance(themes, str)
        numbers = list(dict.fromkeys(map(self._number, themes))) if listed else []
        if len(numbers) < 2:
            raise CapeError(f"themes is {themes!r:.40}. Give two or more to merge, such as [1, 2].")
        return self.rename(dict.fromkeys(numbers, self[numbers[0]].name if name is None else name))

    def split(self, theme: int | str, texts: Corpus, n_themes: int | None = None) -> "Themes":
        """Divide one theme. Numbers change, since the largest themes come first.

        Args:
            theme: Its number or name.
            texts: The whole corpus. Sizes and `assignments` are then those of these texts.
            n_themes: Into how many. By default, as many as its texts show.

        Returns:
            New themes. These are unchanged.

        Example:
            >>> texts = Path("assets/sample/texts.csv")
            >>> len(Themes.fit(texts, n_themes=3).split(0, texts, n_themes=2))
            4
        """
        _check_number(n_themes, 2)
        number, texts = self._number(theme), listed_texts(texts)
        stop_words = stop_words_of(texts, self._lang)
        return Themes(editing.split(self._fit, number, texts, n_themes, stop_words), self._lang)

    @spelled_out
    def write_html(
        self,
        texts: Corpus,
        path: str | Path,
        groups: Iterable[Any] | None = None,
        dates: Iterable[Any] | None = None,
        **settings: Unpack[Dating],
    ) -> None:
        """Write one self-contained page, with the themes, their texts and a map.

        Args:
            texts: Texts, or the Path of a file or a folder. They need not be the fitted ones.
            path: The file.
            groups: Each text's group, to filter by.
            dates: Each text's date. The page then has each theme's line over time, and the trends.
            **settings

        Example:
            >>> texts = Path("assets/sample/texts.csv")
            >>> Themes.fit(texts).write_html(texts, "themes.html")
        """
        chosen, texts, timeline = settled(Dating, settings), listed_texts(texts), None
        if dates is not None:
            timeline = Timeline.of(
                read_days(dates, chosen["day_first"]), len(texts), chosen["period"]
            )
        names = None if groups is None else list(map(group_name, groups))
        if names is not None and len(names) != len(texts):
            raise CapeError(f"There are {len(names)} groups for {len(texts)} texts. Give each one.")
        write_page(self, texts, Path(path), names, timeline)

    def _number(self, key: object) -> int:
        names = [theme.name for theme in self]
        if isinstance(key, str) and key in names:
            return names.index(key)
        if isinstance(key, Integral) and not isinstance(key, bool) and 0 <= int(key) < len(names):
            return int(key)
        raise CapeError(
            f"There is no theme {key!r}. Give a number from 0 to {len(names) - 1}, or a whole "
            f"name, such as {names[0]!r}."
        )

    def _components(self) -> dict[str, Archives]:
        return {FACTORY: theme_archives(self._fit)}


def fit_of(themes: Themes) -> ThemeFit:
    """What lies behind `Themes`."""
    return themes._fit


def group_name(cell: Any) -> str:
    """A spreadsheet's 2 and a data frame's 2.0 are one group."""
    text = "" if cell is None else " ".join(str(cell).split())
    return (
        "(blank)"
        if text in ("", "nan", "<NA>")
        else text.removesuffix(".0" * isinstance(cell, float))
    )


def trends_beside(
    themes: Themes, texts: list[str], timeline: Timeline, seed: int = 0
) -> list[Trend]:
    """With the model and the cleaning of these themes."""
    fit, stop_words = themes._fit, stop_words_of(texts, themes.lang)
    return trends_of(texts, timeline, fit.cleaner, fit.vectors, stop_words, seed)


def write_page(
    themes: Themes,
    texts: list[str],
    path: Path,
    groups: Sequence[str] | None,
    timeline: Timeline | None,
    trends: Sequence[Trend] | None = None,
    other: str | None = None,
) -> None:
    from ..themes.page import page

    themes = Themes(themes._fit.remembering(texts), themes.lang)
    if trends is None and timeline and len(timeline.periods.starts) > 1:
        trends = trends_beside(themes, texts, timeline)
    html = page(themes._fit, texts, groups, timeline.periods if timeline else None, trends, other)
    with atomic_file(path) as file:
        file.write(html.encode(errors="replace"))


def _check_number(n_themes: int | None, least: int) -> None:
    if n_themes is not None:
        check_count("n_themes", n_themes, least)
        check_between("n_themes", n_themes, least, MOST_THEMES)
