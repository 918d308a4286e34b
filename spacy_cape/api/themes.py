"""`Themes`: what a corpus is about, as named groups of its texts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

import numpy as np

from .._util.outputs import output_file
from .._util.periods import Timeline
from .._util.settings import settled, spelled_out
from ..cape.adapting.undoing import undo_of, undone
from ..cape.model.table import Table
from ..corpus.analysed import Analysed
from ..encoders.second import EncoderLike
from ..errors import CapeError, check_between, check_count
from ..readers.dates import read_days
from ..readers.ratings import read_ratings
from ..readers.records import Corpus
from ..readers.texts import listed_texts
from ..store.components import Archives, Files
from ..store.folders import SavedPipeline
from ..store.theme_fits import FACTORY, read_themes, theme_archives
from ..text.languages import stop_words_of
from ..themes import editing
from ..themes.model import STRAY, Placed, ThemeFit, Unlearnt
from ..themes.results import Theme, ThemeChange
from ..themes.settings import MOST_THEMES, ThemeSettings
from ..trends.results import Trend
from ..trends.settings import Dating
from .base import FittedWithExamples
from .cape import Model, table_of
from .preparing import prepared

if TYPE_CHECKING:
    from ..themes.describing import Material
    from ..themes.page import Extras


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
        ratings: Iterable[Any] | None = None,
        encoder: EncoderLike | None = None,
        ignore: Iterable[str] = (),
        **settings: Unpack[ThemeSettings],
    ) -> "Themes":
        """Group texts by what they are about, and name each group.

        Args:
            texts: Texts, or the Path of a file or a folder.
            n_themes: How many. By default, as many as the texts show.
            model: A pipeline's folder or name, or a `Cape`.
            ratings: A number or None for each text, such as its stars. They give each theme its
                `rating` and `impact`, and do not shape it.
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
        from ..themes.describing import Material
        from ..themes.fitting import fit_themes

        chosen = settled(ThemeSettings, settings)
        _check_number(n_themes, 1)
        texts = listed_texts(texts)
        stars = read_ratings(ratings, len(texts))
        ready = prepared(texts, model, encoder, ignore, chosen, n_themes or 1)
        material = Material(texts, ready.corpus, ready.stop_words)
        undo = chosen["adapt"] and undo_of(cast(Table, ready.encoders[0]), table_of(model))
        fit = fit_themes(
            *(ready.encoders, material, ready.cleaner, n_themes, chosen["seed"], ready.opinions),
            ratings=stars,
            start=Unlearnt(undo, table_of(model)) if undo else None,
        )
        return cls(fit, ready.lang, ready.corpus)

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
        if other is not None and (isinstance(other, bool) or not isinstance(other, Integral)):
            raise CapeError(f"other is {other!r}. Themes are numbers, so give one, such as -1.")
        found = placed(self, listed_texts(texts), other is not None).themes
        return found if other is None else np.where(found == STRAY, other, found)

    def predict_subthemes(self, texts: Corpus) -> np.ndarray:
        """Give each text its sub-theme.

        Args:
            texts: Texts, or the Path of a file or a folder.

        Returns:
            Its place in the `subthemes` of each text's theme; -1 if there are none.

        Example:
            >>> themes = Themes.fit(["Bake the bread.", "Jupiter has moons."], n_themes=2)
            >>> both = themes.merge([0, 1])
            >>> both[0].subthemes[both.predict_subthemes(["Saturn has rings."])[0]].examples
            ('Jupiter has moons.',)
        """
        found, parents = placed(self, listed_texts(texts), False), self._fit.parents
        parts = np.arange(len(parents)) - parents.searchsorted(parents)
        return np.append(np.where(np.bincount(parents)[parents] > 1, parts, -1), -1)[found.leaves]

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

    def rename(self, names: Mapping[Any, str]) -> "Themes":
        """Give some themes other names. Themes that then share a name are merged.

        Args:
            names: The new name for each theme's number or name. For a sub-theme, the key is a pair
                of that and its place in `subthemes`.

        Returns:
            New themes. These are unchanged.

        Example:
            >>> themes = Themes.fit(Path("assets/sample/texts.csv"), n_themes=4)
            >>> themes.rename({0: "Kitchen"})[0].name
            'Kitchen'
        """
        if not isinstance(names, Mapping):
            raise CapeError(f'names is {names!r:.40}. Give a dict, such as {{0: "Lost bags"}}.')
        for key, name in names.items():
            if not isinstance(name, str) or not name.strip():
                raise CapeError(f"The new name of theme {key!r} is {name!r}. Give some words.")
        keyed = {self._key(key): name for key, name in names.items()}
        return Themes(editing.named(self._fit, keyed), self._lang, self._corpus)

    def merge(self, themes: Iterable[int | str], name: str | None = None) -> "Themes":
        """Make one theme of several, which stay as its sub-themes. Numbers change.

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

    def split(
        self,
        theme: int | str,
        texts: Corpus,
        n_themes: int | None = None,
        *,
        keep_parent: bool = False,
        ratings: Iterable[Any] | None = None,
    ) -> "Themes":
        """Divide one theme. Numbers change, since the largest themes come first.

        Args:
            theme: Its number or name.
            texts: The whole corpus. Figures and `assignments` are then those of these texts.
            n_themes: Into how many. By default, as many as its texts show.
            keep_parent: Keep the theme, and make the parts its sub-themes.
            ratings: A number or None for each text.

        Returns:
            New themes. These are unchanged.

        Example:
            >>> texts = Path("assets/sample/texts.csv")
            >>> len(Themes.fit(texts, n_themes=3).split(0, texts, n_themes=2))
            4
        """
        from ..themes.fitting import split

        _check_number(n_themes, 2)
        number, material = self._number(theme), self._material(texts)
        stars = read_ratings(ratings, len(material.texts))
        fit = split(self._fit, number, material, n_themes, stars, keep_parent)
        return Themes(fit, self._lang, material.corpus)

    def extend(self, texts: Corpus, ratings: Iterable[Any] | None = None) -> "Themes":
        """Add a theme for each group of these texts that fits none. The others stay as they are.

        Args:
            texts: Later texts, such as all of this month's.
            ratings: A number or None for each text.

        Returns:
            New themes, in which those that were added come last and are `new`.

        Example:
            >>> lines = Path("assets/sample/inbox.csv").read_text().splitlines()
            >>> themes = Themes.fit(Path("assets/sample/texts.csv"), n_themes=4)
            >>> [theme.new for theme in themes.extend([n for n in lines if "heater" in n])]
            [False, False, False, False, True]
        """
        from ..themes.extending import extended

        material = self._material(texts)
        stars, kept = read_ratings(ratings, len(material.texts)), self._fit.unadapted
        table = cast(Table, self._fit.vectors.encoders[0])
        start = Unlearnt(kept.undo, undone(table, kept.undo)) if kept else None
        fit = extended(self._fit, material, stars, start)
        return Themes(fit, self._lang, material.corpus)

    def compare(
        self,
        texts: Corpus,
        baseline: Corpus,
        ratings: Iterable[Any] | None = None,
        baseline_ratings: Iterable[Any] | None = None,
    ) -> list[ThemeChange]:
        """Say how each theme's share and rating differ from those in earlier texts.

        Args:
            texts: Texts, or the Path of a file or a folder.
            baseline: The earlier ones.
            ratings: A number or None for each text.
            baseline_ratings: The same for the baseline.

        Returns:
            One for each theme, in order. Those with a `probability` over 0.5 have changed.

        Example:
            >>> texts = Path("assets/sample/texts.csv")
            >>> [c.probability > 0.5 for c in Themes.fit(texts, n_themes=2).compare(texts, texts)]
            [False, False]
        """
        from ..themes.figures import LeafSums, compared

        def sums(corpus: Corpus, given: Iterable[Any] | None) -> LeafSums:
            found = placed(self, listed_texts(corpus), False)
            stars = read_ratings(given, len(found.leaves))
            return LeafSums.of(len(self._fit.parents), found.leaves, found.tones, stars)

        before, now = sums(baseline, baseline_ratings), sums(texts, ratings)
        return list(compared(self._fit.themes, before, now))

    @spelled_out
    def write_html(
        self,
        texts: Corpus,
        path: str | Path,
        groups: Iterable[Any] | None = None,
        dates: Iterable[Any] | None = None,
        *,
        ratings: Iterable[Any] | None = None,
        changes: Sequence[ThemeChange] | None = None,
        title: str = "Themes",
        **settings: Unpack[Dating],
    ) -> None:
        """Write one self-contained page, with the findings, the themes, their texts and a map.

        Args:
            texts: Texts, or the Path of a file or a folder. They need not be the fitted ones.
            path: The file.
            groups: Each text's group, to filter by.
            dates: Each text's date. The page then has each theme's line over time, and the trends.
            ratings: A number or None for each text.
            changes: What `compare` gave for these texts.
            title: The page's.
            **settings

        Example:
            >>> texts = Path("assets/sample/texts.csv")
            >>> Themes.fit(texts).write_html(texts, "themes.html")
        """
        from ..themes.page import Extras

        chosen, texts, timeline = settled(Dating, settings), listed_texts(texts), None
        if dates is not None:
            timeline = Timeline.of(read_days(dates, chosen), len(texts), chosen["period"])
        names = None if groups is None else list(map(group_name, groups))
        if names is not None and len(names) != len(texts):
            raise CapeError(f"There are {len(names)} groups for {len(texts)} texts. Give each one.")
        if changes is not None and [own.name for own in changes] != [own.name for own in self]:
            raise CapeError(
                "The changes are of other themes. Give what these themes' compare gave."
            )
        groupings = {} if names is None else {"group": names}
        extras = Extras(title, groupings, timeline, read_ratings(ratings, len(texts)), changes)
        write_page(self, texts, Path(path), extras)

    def _read(self, texts: Sequence[str]) -> Analysed:
        return (self._corpus and self._corpus.find(texts)) or self._fit.read(texts)

    def _material(self, texts: Corpus) -> "Material":
        from ..themes.describing import Material

        listed = listed_texts(texts)
        return Material(listed, self._read(listed), stop_words_of(listed, self._lang))

    def _key(self, key: object) -> int | tuple[int, int]:
        if not (isinstance(key, tuple) and len(key) == 2):
            return self._number(key)
        if key[1] not in range(count := len(self[number := self._number(key[0])].subthemes)):
            raise CapeError(f"Theme {number} has no sub-theme {key[1]!r}. It has {count}, from 0.")
        return number, key[1]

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


def placed(themes: Themes, texts: Sequence[str], apart: bool) -> Placed:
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
    themes: Themes, texts: list[str], timeline: Timeline, ratings: np.ndarray | None, seed: int = 0
) -> list[Trend]:
    """With the model and the cleaning of these themes."""
    from ..trends.finding import trends_in

    fit, corpus = themes._fit, themes._read(texts)
    if fit.cleaner.templates:  # Messages that fill one in differently are not copies.
        rows = np.flatnonzero(np.bincount(corpus.rows)[corpus.rows] > 1)
        filled = Analysed.of((texts[row] for row in rows), replace(fit.cleaner, templates=()))
        corpus = corpus.replaced(rows, filled)
    stop_words = stop_words_of(texts, themes.lang)
    return trends_in(texts, corpus, timeline, fit.vectors, stop_words, seed, ratings, fit.opinions)


def write_page(themes: Themes, texts: list[str], path: Path, extras: "Extras") -> None:
    from ..themes.page import page

    themes, timeline = having_read(themes, texts), extras.timeline
    if extras.trends is None and timeline and len(timeline.periods.starts) > 1:
        extras = extras._replace(trends=trends_beside(themes, texts, timeline, extras.ratings))
    html = page(themes._fit, texts, themes._read(texts), extras)
    with output_file(path) as file:
        file.write(html.encode(errors="replace"))


def _check_number(n_themes: int | None, least: int) -> None:
    if n_themes is not None:
        check_count("n_themes", n_themes, least)
        check_between("n_themes", n_themes, least, MOST_THEMES)
