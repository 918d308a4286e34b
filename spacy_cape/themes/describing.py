"""Each theme's name, keywords and typical texts, and whether it is about any one thing."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain, count

import numpy as np

from .._util.vectors import mean_cosine
from ..text.keywords import NAME_TERMS, distinct_names, keywords, share_with
from .model import ThemeFit, centred
from .results import Theme, theme
from .tuning import ThemeTuning

MIXED = "mixed"
_KEYWORDS, _EXAMPLES, _CHECKED = 10, 3, 400


def described(
    fit: ThemeFit,
    texts: Sequence[str],
    numbers: Iterable[int],
    stop_words: Collection[str],
    tuning: ThemeTuning,
) -> tuple[Theme, ...]:
    """These themes, each as it differs from the others. `texts` are those of `fit.assignments`."""
    shuffled = np.random.default_rng(0).permutation(len(texts))
    own = fit.assignments[shuffled]
    groups = [[texts[row] for row in shuffled[own == number].tolist()] for number in numbers]
    cleaned = list(map(fit.cleaner, groups))
    words = keywords(cleaned, stop_words, _KEYWORDS)
    cohesions, examples = zip(
        *(_typical(fit, *pair) for pair in zip(groups, cleaned, strict=True)), strict=True
    )
    named = [
        share_with(keys[:NAME_TERMS], group[:_CHECKED]) if keys else 1
        for keys, group in zip(words, cleaned, strict=True)
    ]
    loose = np.array(cohesions) < tuning.loose * np.median(cohesions)
    mixed = (np.array(named) < tuning.named_share * (1 + loose)).tolist()
    vague = chain([MIXED], (f"{MIXED} {number}" for number in count(2)))
    names = zip(distinct_names(words, "theme"), mixed, strict=True)
    shown = [next(vague) if is_mixed else name for name, is_mixed in names]
    fields = zip(shown, words, map(len, groups), examples, mixed, strict=True)
    return tuple(theme(*values) for values in fields)


def _typical(fit: ThemeFit, texts: list[str], cleaned: list[str]) -> tuple[float, list[str]]:
    """The mean cosine of two of the texts, and those that are nearest to their mean."""
    rows: dict[str, int] = {}
    copies = np.array([rows.setdefault(text, len(rows)) for text in cleaned], dtype=np.intp)
    _, first, counts = np.unique(copies, return_index=True, return_counts=True)
    points = centred(fit.vectors.encode(list(rows)), fit.rule.centre)
    total = counts @ points
    order = np.argsort(-points @ total, kind="stable")[:_EXAMPLES]
    return float(mean_cosine(total, len(texts))), [texts[row] for row in first[order].tolist()]
