"""A theme's name: the phrase of its texts that best stands for them all."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .._util.vectors import centred, unit_rows
from ..corpus.keywords import Usage
from ..text.privacy import FEWEST_TEXTS, IsPublic
from ..text.vectors import TextVectors, Toned

_PHRASES, _WORDS = 60, 12  # the most telling of each, which are tried
_USE = 0.06  # in cosine, what a name gains if e times as many texts use it
_PHRASE = 0.24  # and if it is more than one word
_RARE_PHRASE = 0.15  # A phrase loses this if only two texts use it.
_SIDED = 0.5  # the mean tone of a theme that is plainly praise
_TONE, _ENOUGH_TONE = 0.4, 0.2  # It gains this times its tone on the theme's side, up to that.


@dataclass(frozen=True, eq=False)
class Namer:
    usage: Usage  # with bridges
    model: TextVectors
    is_public: IsPublic

    def names(
        self, groups: Sequence[int], among: tuple[np.ndarray, int], centre: np.ndarray
    ) -> Iterator[str]:
        """For these groups as one, the best first. `among` counts them with their rivals, whose
        mean direction is `centre`."""
        usage, terms = self.usage, self.usage.terms
        ranked = usage.ranked(inside := usage.counts(groups), among)
        is_phrase, counts = terms.is_phrase[ranked], inside[0]
        tried = np.r_[
            ranked[is_phrase & (counts[ranked] > 1)][:_PHRASES], ranked[~is_phrase][:_WORDS]
        ]
        spellings = {term: own for term in tried.tolist() if (own := terms.spelling(term))}
        if not spellings:
            return
        tried, phrases = np.array(list(spellings)), list(spellings.values())
        texts = usage.sample.take(np.concatenate([usage.groups[group] for group in groups]))
        middle = unit_rows(centred(texts.vectors(self.model), centre).sum(axis=0))
        scores = centred(self.model.encode(phrases), centre) @ middle + _USE * np.log(counts[tried])
        scores += terms.is_phrase[tried] * (_PHRASE - _RARE_PHRASE * (counts[tried] < FEWEST_TEXTS))
        if isinstance(self.model, Toned) and self.model.has_tone:
            side = np.clip(texts.tones(self.model).mean() / _SIDED, -1, 1)
            scores += _TONE * (side * self.model.tones(phrases)).clip(max=_ENOUGH_TONE)
        for term in tried[np.argsort(-scores, kind="stable")].tolist():
            if self.is_public(name := usage.as_written({term: spellings[term]}, groups)[0]):
                yield name


def first_unused(names: Iterator[str], taken: Collection[str]) -> str:
    """Nor may it be a taken name in the plural, or in other letters."""
    keys = set(map(_key, taken))
    return next(name for name in names if _key(name) not in keys)


def _key(name: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in name.casefold().split())
