"""Each theme's name, keywords and typical texts, and whether it is about any one thing."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import NamedTuple, cast

import numpy as np

from .._util.vectors import centred, mean_cosine, unit_rows
from ..corpus.analysed import Analysed
from ..corpus.keywords import NAME_TERMS, Usage, share_with
from ..corpus.languages import CorpusLanguages
from ..text.vectors import WordVectors
from .model import ThemeFit
from .naming import Namer, first_unused
from .results import Theme
from .tuning import ThemeTuning

MIXED = "mixed"
_KEYWORDS, _EXAMPLES, _CHECKED, _COMPARED = 10, 3, 400, 2000


class Material(NamedTuple):
    """What themes are described from."""

    texts: Sequence[str]
    corpus: Analysed
    stop_words: Collection[str]


def described(
    fit: ThemeFit, material: Material, leaves: np.ndarray, tuning: ThemeTuning
) -> ThemeFit:
    """With each theme and sub-theme that has no name yet described, as it differs from its
    siblings. `leaves` are those of the texts."""
    shuffled = np.random.default_rng(0).permutation(len(leaves))
    leaves, parents = leaves[shuffled], np.append(fit.parents, -1)[leaves[shuffled]]
    describer, themes = _Describer(fit, material, tuning), fit.themes
    if not all(theme.name for theme in themes):
        groups = [shuffled[parents == number] for number in range(len(themes))]
        (themes,) = describer.families([themes], groups, [theme.name for theme in themes])
    divided = [n for n, own in enumerate(themes) if not all(part.name for part in own.subthemes)]
    if divided:
        groups = [shuffled[leaves == n] for n in np.flatnonzero(np.isin(fit.parents, divided))]
        taken = [own.name for theme in themes for own in (theme, *theme.subthemes)]
        found = describer.families([themes[n].subthemes for n in divided], groups, taken)
        parts = dict(zip(divided, found, strict=True))
        themes = tuple(
            replace(t, subthemes=parts.get(n, t.subthemes)) for n, t in enumerate(themes)
        )
    return replace(fit, themes=themes, private=fit.private | describer.private)


class _Describer:
    def __init__(self, fit: ThemeFit, material: Material, tuning: ThemeTuning) -> None:
        self._fit, self._tuning, self._model = fit, tuning, fit.vectors.encoders[0]
        self._texts, self._corpus, stop_words = material
        self._languages = CorpusLanguages.of(self._corpus, self._model)
        self._stop_words = {*stop_words, *self._languages.stop_words()}
        self._is_public = self._corpus.publicity(cast(WordVectors, self._model).vocabulary)
        self.private: set[str] = set()  # keywords

    def families(
        self, families: list[tuple[Theme, ...]], groups: list[np.ndarray], taken: list[str]
    ) -> Iterator[tuple[Theme, ...]]:
        """`groups` are the rows of all their members. No name is one of those `taken`."""
        naming, end = self._languages.for_naming(groups), 0
        words = Usage.of(self._corpus, naming, self._stop_words)
        phrases = words.with_bridges()
        namer = Namer(phrases, self._model, self._is_public)
        for family in families:
            numbers = range(end, end := end + len(family))
            rivals = phrases.sample.take(np.concatenate([phrases.groups[n] for n in numbers]))
            centre = unit_rows(rivals.vectors(self._model)).mean(axis=0) * (len(family) > 1)
            among_words, among_phrases = words.counts(numbers), phrases.counts(numbers)
            cohesions, typical = zip(*(self._typical(groups[n]) for n in numbers), strict=True)
            loose = np.array(cohesions) < self._tuning.loose * np.median(cohesions)
            found = list(family)
            for at, n in ((at, n) for at, n in enumerate(numbers) if not family[at].name):
                keys = words.keywords(words.ranked(words.counts([n]), among_words), [n], _KEYWORDS)
                mixed = not family[at].general and self._is_mixed(keys, naming[n], loose[at])
                names = _vague() if mixed else namer.names([n], among_phrases, centre)
                taken.append(first_unused(chain(names, _numbered(keys, at + 1)), taken))
                self.private |= {word for word in keys if not self._is_public(word)}
                found[at] = replace(
                    family[at],
                    name=taken[-1],
                    keywords=tuple(keys),
                    examples=typical[at],
                    mixed=mixed,
                )
            yield tuple(found)

    def _is_mixed(self, keywords: list[str], rows: np.ndarray, is_loose: bool) -> bool:
        share = share_with(keywords[:NAME_TERMS], self._corpus.take(rows[:_CHECKED]))
        return bool(keywords and share < self._tuning.named_share * (1 + is_loose))

    def _typical(self, rows: np.ndarray) -> tuple[float, tuple[str, ...]]:
        """The mean cosine of two of these texts, and those that are nearest to their mean."""
        rows, corpus = rows[:_COMPARED], self._corpus
        _, firsts, counts = np.unique(corpus.copies[rows], return_index=True, return_counts=True)
        points = centred(self._fit.vectors.of(corpus.take(rows[firsts])), self._fit.rule.centre)
        total = counts.astype(np.float32) @ points
        best = rows[firsts[np.argsort(-points @ total, kind="stable")[:_EXAMPLES]]]
        return float(mean_cosine(total, len(rows))), tuple(self._texts[n] for n in best.tolist())


def _vague() -> Iterator[str]:
    return chain([MIXED], (f"{MIXED} {number}" for number in count(2)))


def _numbered(keywords: list[str], first: int) -> Iterator[str]:
    """A name is saved, so it is a private word only if there is no other."""
    return chain(keywords, (f"theme {number}" for number in count(first)))
