"""Each theme's name, keywords and typical texts, and whether it is about any one thing."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain, count
from typing import cast

import numpy as np

from .._util.vectors import mean_cosine
from ..corpus.analysed import Analysed
from ..corpus.keywords import NAME_TERMS, distinct_names, keywords, share_with
from ..corpus.languages import CorpusLanguages
from ..text.vectors import WordVectors
from .model import ThemeFit, centred
from .results import Theme
from .tuning import ThemeTuning

MIXED = "mixed"
_KEYWORDS, _EXAMPLES, _CHECKED, _COMPARED = 10, 3, 400, 5000


def described(
    fit: ThemeFit,
    texts: Sequence[str],
    corpus: Analysed,
    numbers: Iterable[int],
    stop_words: Collection[str],
    tuning: ThemeTuning,
) -> tuple[tuple[Theme, ...], frozenset[str]]:
    """These themes, each as it differs from the others, and all the keywords that are private.

    The texts and their corpus are those of `fit.assignments`.
    """
    shuffled = np.random.default_rng(0).permutation(len(texts))
    groups = [shuffled[fit.assignments[shuffled] == number] for number in numbers]
    is_public = corpus.publicity(cast(WordVectors, fit.vectors.encoders[0]).vocabulary)
    languages = CorpusLanguages.of(corpus, fit.vectors.encoders[0])
    naming = languages.for_naming(groups)
    every = keywords(corpus, naming, {*stop_words, *languages.stop_words()}, _KEYWORDS)
    public = [list(filter(is_public, own)) for own in every]
    # A name is saved, so it has private words only if there are no others.
    words = [some or own for some, own in zip(public, every, strict=True)]
    cohesions, typical = zip(*(_typical(fit, corpus, rows) for rows in groups), strict=True)
    examples = [tuple(texts[row] for row in rows) for rows in typical]
    named = [
        share_with(keys[:NAME_TERMS], corpus.take(rows[:_CHECKED])) if keys else 1
        for keys, rows in zip(words, naming, strict=True)
    ]
    loose = np.array(cohesions) < tuning.loose * np.median(cohesions)
    mixed = (np.array(named) < tuning.named_share * (1 + loose)).tolist()
    vague = chain([MIXED], (f"{MIXED} {number}" for number in count(2)))
    names = zip(distinct_names(words, "theme"), mixed, strict=True)
    shown = [next(vague) if is_mixed else name for name, is_mixed in names]
    fields = zip(shown, map(tuple, every), map(len, groups), examples, mixed, strict=True)
    private = {word for own in every for word in own}.difference(*public)
    return tuple(Theme(*values) for values in fields), fit.private | private


def _typical(fit: ThemeFit, corpus: Analysed, rows: np.ndarray) -> tuple[float, list[int]]:
    """The mean cosine of two of these texts, and the rows of those nearest to their mean."""
    rows = rows[:_COMPARED]
    _, firsts, counts = np.unique(corpus.rows[rows], return_index=True, return_counts=True)
    points = centred(fit.vectors.of(corpus.take(rows[firsts])), fit.rule.centre)
    total = counts.astype(np.float32) @ points
    order = np.argsort(-points @ total, kind="stable")[:_EXAMPLES]
    return float(mean_cosine(total, len(rows))), rows[firsts[order]].tolist()
