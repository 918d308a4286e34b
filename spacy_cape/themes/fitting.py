"""Finding themes: learn a rule from a sample, divide the large themes, and describe them all."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._util.progress import counted
from .._util.vectors import unit_rows
from .._util.workers import Workers
from ..corpus.cleaning import Cleaner
from ..corpus.languages import CorpusLanguages
from ..corpus.sealing import digest
from ..encoders.joined import Joined
from ..errors import CapeError, LanguageWarning, warn
from ..text.vectors import TextVectors
from .clustering import unthreaded
from .describing import Material, described
from .editing import Branch, Leaf, arranged, branches, divided
from .figures import LeafSums, measured
from .learning import TextSample, fit_rule
from .model import LazilyUnadapted, Likeness, ThemeFit, Unlearnt
from .results import Theme
from .rules import Discriminant
from .tuning import TUNING, ThemeTuning

_SAMPLE, _KEPT_POINTS, _COMPARED = 10_000, 4000, 1000
_FEWEST_COPIES, _BLOCK = 10, 1024
_LONG_REVIEW = 60  # words. Longer ones weigh both sides, so only their sub-themes take one.
_PART_SAMPLE, _PART_TEXTS = 1000, 30  # of a theme that is divided, and for each of its parts
_PART_NUMBERS = (3, 4, 6)


def fit_themes(
    encoders: Sequence[TextVectors],
    material: Material,
    cleaner: Cleaner,
    count: int | None,
    seed: int,
    opinions: bool = False,
    ratings: np.ndarray | None = None,
    start: Unlearnt | None = None,
    tuning: ThemeTuning = TUNING,
) -> ThemeFit:
    """The `cleaner` made the corpus of the texts. The `ratings` are counted, and shape nothing.

    Copies of a text count towards a theme's size and name, and do not move its bounds.
    """
    corpus = material.corpus
    languages = CorpusLanguages.of(corpus, encoders[0])
    # A second encoder may know them, and a corpus that is mostly in them has only its own words.
    sets_apart = len(encoders) == 1 and bool(languages.lacking.mean() < 0.5)
    if (apart := languages.lacking & sets_apart).any():
        named = (f"{code} ({count:,})" for code, count in languages.counted(apart))
        warn(
            f"{counted(apart.sum(), 'texts')} in a language that the model lacks got no theme: "
            f"{', '.join(named)}. To learn one, use: train CORPUS OUT --from multilingual",
            LanguageWarning,
        )
    distinct, copies = corpus.take(np.flatnonzero(~apart)).distinct()
    vectors = Joined.fit(encoders, distinct, tuning.encoder_share)
    sample = TextSample.of(vectors, distinct, _SAMPLE, seed)
    if count and count > len(sample.texts):
        raise CapeError(
            f"n_themes is {count}, and only {len(sample.texts)} of the texts differ in their "
            "words. Ask for fewer themes, or leave the number out."
        )
    often = copies >= max(_FEWEST_COPIES, tuning.own_theme * len(corpus))
    common = distinct.take(np.flatnonzero(often & distinct.has_words))
    are_long = bool(np.median(sample.texts.lengths) > _LONG_REVIEW)
    by_side = opinions and not are_long
    rule, general = fit_rule(
        *(sample.inputs, count, sample.likely_numbers, seed, tuning, by_side),
        subjects=sample.subject_words(vectors, material.stop_words) if by_side else None,
        common=None if count else vectors.of(common),
    )
    themes = tuple(Theme("", general=bool(side)) for side in general)
    likeness = _likeness(unit_rows(sample.inputs.vectors), tuning.unlike)
    digests = [digest([text]) for text in common]
    fit = ThemeFit(cleaner, vectors, rule, (), themes, np.zeros(0, "i4"), likeness, digests)
    fit = replace(fit, sets_apart=sets_apart, opinions=opinions)
    if start:
        fit = replace(fit, unadapted=LazilyUnadapted(start, vectors, sample.texts[:_KEPT_POINTS]))
    fit = _with_subthemes(
        _verdicts_joined(fit, general), sample, opinions and are_long, seed, tuning
    )
    return finished(fit, material, ratings, tuning)


def finished(
    fit: ThemeFit, material: Material, ratings: np.ndarray | None, tuning: ThemeTuning = TUNING
) -> ThemeFit:
    """With the figures and assignments of these texts, the largest first, and all described."""
    placed = fit.placed(material.corpus)
    sums = LeafSums.of(len(fit.parents), placed.leaves, placed.tones, ratings)
    fit = replace(fit, themes=measured(fit.themes, sums, fit.has_tone), assignments=placed.themes)
    fit, numbers = arranged(fit, branches(fit))
    leaves = np.append(numbers, -1).astype(np.int32)[placed.leaves]
    fit = described(fit, material, leaves, tuning)
    fit.noted(material.corpus, leaves, placed.confidences, placed.tones, apart=False)
    return fit


def _verdicts_joined(fit: ThemeFit, general: np.ndarray) -> ThemeFit:
    """Into one theme for each side."""
    tree = [branch for branch in branches(fit) if not branch.theme.general]
    for side in np.unique(general[general != 0]):
        theme = Theme("", general=True)
        tree.append(Branch(theme, [Leaf(theme, np.flatnonzero(general == side).tolist())]))
    return arranged(fit, tree)[0]


def _with_subthemes(
    fit: ThemeFit, sample: TextSample, by_side: bool, seed: int, tuning: ThemeTuning
) -> ThemeFit:
    blocks = (sample.inputs[at : at + _BLOCK] for at in range(0, len(sample.inputs), _BLOCK))
    found = np.concatenate([fit.scores(own).argmax(axis=1) for own in blocks])
    members = {n: np.flatnonzero(found == n)[:_PART_SAMPLE] for n in range(len(fit.themes))}
    large = [
        n
        for n, rows in members.items()
        if len(rows) >= 3 * _PART_TEXTS and not fit.themes[n].general
    ]

    def rule_within(number: int) -> Discriminant:
        texts = sample.inputs[members[number]]
        return fit_rule(texts, None, part_numbers, seed, tuning, by_side)[0]

    with unthreaded():
        rules = Workers().each(rule_within, large)
    for number, rule in zip(large, rules, strict=True):
        fit = divided(fit, number, rule, keeps_parent=True)
    return fit


def part_numbers(points: int) -> list[int]:
    return [n for n in _PART_NUMBERS if n * _PART_TEXTS <= points] or [min(2, points)]


def split(
    fit: ThemeFit,
    number: int,
    material: Material,
    parts: int | None,
    ratings: np.ndarray | None,
    keeps_parent: bool,
) -> ThemeFit:
    """Figures and assignments are then those of these texts."""
    inside = material.corpus.take(np.flatnonzero(fit.placed(material.corpus).themes == number))
    sample = TextSample.of(fit.vectors, inside.distinct()[0], _SAMPLE, 0)
    if len(sample.texts) < (parts or 2):
        raise CapeError(
            f"The theme {fit.themes[number].name!r} cannot be split in {parts or 2}, since only "
            f"{len(sample.texts)} of these texts have it and differ in their words. Give "
            "more texts."
        )
    wanted = parts or (2 if len(sample.texts) < 4 else None)
    rule = fit_rule(sample.inputs, wanted, sample.likely_numbers, 0, TUNING)[0]
    return finished(divided(fit, number, rule, keeps_parent), material, ratings)


def _likeness(points: np.ndarray, unlike: float) -> Likeness:
    kept = Likeness(points[:_KEPT_POINTS].astype(np.float16), 0.0)
    return kept._replace(least=unlike * float(np.median(kept.of(points[-_COMPARED:]))))
