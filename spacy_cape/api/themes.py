"""`Themes`: what a corpus is about, as named groups of its texts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from .._util.outputs import output_file
from .._util.settings import settled, spelled_out
from ..corpus.analysed import Analysed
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
from ..themes.model import STRAY, Placed, ThemeFit, likeliest
from ..themes.results import Theme
from ..themes.settings import MOST_THEMES, ThemeSettings
from ..trends.results import Trend
from ..trends.settings import Dating
from .base import FittedWithExamples
from .cape import Model
from .preparing import prepared
from .trends import Timeline


class NoTheme(CapeError, IndexError):
    pass


class Themes(FittedWithExamples):
    """A corpus's themes, largest first. Get them from `Themes.fit` or `Themes.load`.

    Example:
        >>> themes = Themes.fit(Path("assets/sample/texts.csv"))
        >>> sum(theme.size for theme in themes)
        40
    """

    def __init__(self, _fit: ThemeFit, _lang: str, _corpus: Analysed | None = None) -> None:
        self._fit, self._lang, self._corpus = _fit, _lang, _corpus

    def __repr__(self) -> str:
        return f"<Themes: {len(self)} in {len(self.assignments):,} texts>"

    def __len__(self) -> int:
        return len(self._fit.themes)

    def __iter__(self) -> Iterator[Theme]:
        return iter(self._fit.themes)

    def __getitem__(self, number: int) -> Theme:
        if isinstance(number, Integral) and number < 0:
            raise NoTheme(
                f"There is no theme {number}: -1 is what a text with no theme gets. Check for it "
                "first. The smallest theme is list(themes)[-1]."
            )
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
        corpus, cleaner, encoders, stop_words, lang = prepared(
            texts, model, encoder, ignore, chosen, n_themes or 1
        )
        fit = fit_themes(encoders, texts, corpus, cleaner, n_themes, stop_words, chosen["seed"])
        return cls(fit, lang, corpus)

    @property
    def set_aside(self) -> dict[str, Any]:
        """What is taken out of each text: `addresses`, `ignored`, `passages` and `templates`.

        Each of the last two is None if it was saved without `keep_texts`.
        """
        cleaner = self._fit.cleaner
        return {
            "addresses": cleaner.addresses,
            "ignored": list(cleaner.ignored),
            "templates": [template.text for template in cleaner.templates],
            "passages": [phrase.text for phrase in cleaner.phrases],
        }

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
        found = np.array([own.theme for own in placed(self, listed_texts(texts), True)], "i4")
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
        return self._fit.probabilities(self._read(listed_texts(texts)))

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
        return Themes(editing.named(self._fit, every), self._lang, self._corpus)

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
        corpus, stop_words = self._read(texts), stop_words_of(texts, self._lang)
        fit = editing.split(self._fit, number, texts, corpus, n_themes, stop_words)
        return Themes(fit, self._lang, corpus)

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
            timeline = Timeline.of(read_days(dates, chosen), len(texts), chosen["period"])
        names = None if groups is None else list(map(group_name, groups))
        if names is not None and len(names) != len(texts):
            raise CapeError(f"There are {len(names)} groups for {len(texts)} texts. Give each one.")
        write_page(self, texts, Path(path), {} if names is None else {"group": names}, timeline)

    def _read(self, texts: Sequence[str]) -> Analysed:
        return (self._corpus and self._corpus.find(texts)) or self._fit.read(texts)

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

    def _components(self, keep_texts: bool = False) -> dict[str, Archives]:
        return {FACTORY: theme_archives(self._fit, keep_texts)}


def fit_of(themes: Themes) -> ThemeFit:
    """What lies behind `Themes`."""
    return themes._fit


def placed(themes: Themes, texts: Sequence[str], apart: bool) -> list[Placed]:
    return themes._fit.placed(themes._read(texts), apart)


def having_read(themes: Themes, texts: Sequence[str]) -> Themes:
    """The same themes, for several jobs on these texts."""
    return Themes(themes._fit, themes.lang, themes._read(texts))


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
    from ..trends.finding import trends_in

    fit, corpus = themes._fit, themes._read(texts)
    if fit.cleaner.templates:  # Messages that fill one in differently are not copies.
        rows = np.flatnonzero(np.bincount(corpus.rows)[corpus.rows] > 1)
        filled = Analysed.of((texts[row] for row in rows), replace(fit.cleaner, templates=()))
        corpus = corpus.replaced(rows, filled)
    stop_words = stop_words_of(texts, themes.lang)
    return trends_in(texts, corpus, *timeline, fit.vectors, stop_words, seed)


def write_page(
    themes: Themes,
    texts: list[str],
    path: Path,
    groups: Mapping[str, Sequence[str]],
    timeline: Timeline | None,
    trends: Sequence[Trend] | None = None,
    other: str | None = None,
) -> None:
    from ..themes.page import page

    themes = having_read(themes, texts)
    if trends is None and timeline and len(timeline.periods.starts) > 1:
        trends = trends_beside(themes, texts, timeline)
    periods = timeline.periods if timeline else None
    html = page(themes._fit, texts, themes._read(texts), groups, periods, trends, other)
    with output_file(path) as file:
        file.write(html.encode(errors="replace"))


def _check_number(n_themes: int | None, least: int) -> None:
    if n_themes is not None:
        check_count("n_themes", n_themes, least)
        check_between("n_themes", n_themes, least, MOST_THEMES)
