"""New themes: dense groups of new texts that have next to none of the fitted texts among them.

The groups are sought under the model as it was before adapting. Adapting sets the fitted texts a
little apart from each other, so that every dense spot would seem to be new.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._util.vectors import centred, unit_rows
from ..corpus.neighbours import nearest
from ..errors import CapeError
from .describing import Material, described
from .figures import LeafSums, measured
from .learning import TextSample
from .model import ThemeFit, Unadapted, Unlearnt
from .results import Theme
from .rules import Addition, Discriminant, Inputs
from .tuning import TUNING

_SAMPLE, _MOST_SEEDS = 20_000, 2000
_DRAWING = (8, 25)  # A centre moves to the mean of so many texts nearest to it,
_SHIFTS, _POOL = 3, 300  # so often. So many around it are weighed.
_FEWEST = 5
_FITS_THEME, _FITS_LEAF = 0.65, 0.7  # A group at such a cosine with one is only more of that.
_OLD_SHARE = 0.1  # the fitted texts' share of a new theme, as a part of their share of all
_MARGIN = 4.0  # in log odds, beyond the number of places that are tried
# So many texts with at most one fitted text, this tight and this far from every sub-theme, need
# only these log odds.
_LARGE, _TIGHT, _APART, _SOME_ODDS = 20, 0.65, 0.6, 4.5
_REACH = 0.45  # of a new theme, as a part of its core's mean score
_RISE = 2.5  # Its share of the new texts is so many times that of the fitted ones.
_SHARPNESS = 30.0


def extended(
    fit: ThemeFit, material: Material, ratings: np.ndarray | None, start: Unlearnt | None
) -> ThemeFit:
    """The other themes keep their numbers, names and figures."""
    if (likeness := fit.likeness) is None:
        raise CapeError("These themes have nothing to tell new texts by. Fit them again.")
    corpus, old = material.corpus, likeness.points.astype(np.float32)
    fit = replace(fit, themes=tuple(replace(theme, new=False) for theme in fit.themes))
    distinct = corpus.take(np.flatnonzero(fit.placeable(corpus))).distinct()[0]
    if len((sample := TextSample.of(fit.vectors, distinct, _SAMPLE, 0)).texts) < _FEWEST:
        return fit
    adapted = plain = np.vstack([old, unit_rows(sample.inputs.vectors)])
    if start and fit.unadapted:
        plain = np.vstack([fit.unadapted.points, start.points(fit.vectors, sample.texts)])
    leaves = fit.scores(Inputs(old, np.zeros(len(old)))).argmax(axis=1)
    points = centred(plain, plain[: len(old)].mean(axis=0))
    cores = list(_new_groups(points, leaves, fit.parents[leaves]))
    if not (rule := _rule_for(cores, adapted, len(old), fit.rule.centre)):
        return fit
    # Some of their texts are kept, so that they are no strays, and are not new again next month.
    members = np.flatnonzero((rule.scores(sample.inputs) > 0).any(axis=1))
    kept = np.r_[: len(old), len(old) + members[:: len(sample.texts) // len(old) + 1]]
    grown = replace(
        fit,
        edits=(*fit.edits, Addition(rule)),
        themes=(*fit.themes, *[Theme("", new=True)] * len(rule.biases)),
        likeness=likeness._replace(points=adapted[kept].astype(np.float16)),
        unadapted=start and Unadapted(start.undo, plain[kept].astype(np.float16)),
    )
    placed = grown.placed(corpus)
    sums = LeafSums.of(len(grown.parents), placed.leaves, placed.tones, ratings)
    new = measured(grown.themes, sums, fit.has_tone)[len(fit.themes) :]
    return described(replace(grown, themes=(*fit.themes, *new)), material, placed.leaves, TUNING)


def _new_groups(points: np.ndarray, leaves: np.ndarray, themes: np.ndarray) -> Iterator[np.ndarray]:
    """The rows of each one's core. The first points are old, and have these leaves and themes."""
    is_new = np.arange(len(points)) >= len(leaves)
    rows, share = np.flatnonzero(is_new), float(is_new.mean())
    near = nearest(points[rows], points, min(_DRAWING[0], len(points)))
    seeds = rows[np.argsort(-is_new[near].sum(axis=1), kind="stable")[:_MOST_SEEDS]]
    centres = np.vstack([_shifted(points[seeds], points, count) for count in _DRAWING])

    def fit_of(centres: np.ndarray, owners: np.ndarray) -> np.ndarray:
        sums = np.eye(owners.max() + 1, dtype="f4")[owners].T @ points[~is_new]
        return (centres @ unit_rows(sums).T).max(axis=1)

    centres = centres[
        (fit_of(centres, themes) < _FITS_THEME) & (fit_of(centres, leaves) < _FITS_LEAF)
    ]
    are_apart = fit_of(centres, leaves) < _APART
    if not len(centres):
        return
    pools = nearest(centres, points, min(_POOL, len(points)))
    gains = _gains(is_new[pools], share).max(axis=1)
    needed, free = np.log(len(points) / _DRAWING[0]) + _MARGIN, is_new.copy()
    for at in np.argsort(-gains)[: (gains > _SOME_ODDS).sum()]:
        own = _gains(free[pool := pools[at]], share)
        core, rest = pool[: own.argmax() + 1], pool[own.argmax() + 1 :]
        # If complaints have grown, so has each kind. A new subject outgrows those that are near it.
        around = max(share, (is_new[rest].sum() + 1) / (len(rest) + 2))
        stands_out, inner = _gains(free[core], around)[-1], pool[:_LARGE]
        is_tight = len(core) >= _LARGE and (points[inner] @ centres[at]).min() > _TIGHT
        is_plain = (
            is_tight and are_apart[at] and (~free[inner]).sum() <= 1 and own.max() > _SOME_ODDS
        )
        if stands_out > (_MARGIN if is_plain else needed):
            yield core[free[core]]
            cosines = points @ centres[at]
            free[cosines >= _TIGHT * cosines[core].mean()] = free[core] = False


def _shifted(centres: np.ndarray, points: np.ndarray, count: int) -> np.ndarray:
    """Towards dense spots, whether their texts are old or new."""
    for _ in range(_SHIFTS):
        near = np.unique(np.sort(nearest(centres, points, min(count, len(points))), axis=1), axis=0)
        centres = unit_rows(np.array([points[own].sum(axis=0) for own in near]))
    return centres


def _gains(are_new: np.ndarray, share: float) -> np.ndarray:
    """The log likelihood ratio that the first so many of some ranked texts are a new theme."""
    old = _OLD_SHARE * (1 - share)
    gains = np.cumsum(np.where(are_new, np.log((1 - old) / share), np.log(_OLD_SHARE)), axis=-1)
    gains[..., : _FEWEST - 1] = -np.inf
    return gains


def _rule_for(
    cores: list[np.ndarray], vectors: np.ndarray, old: int, centre: np.ndarray
) -> Discriminant | None:
    """Each theme reaches as far as its texts are like its core, and are mostly new."""
    points, dim, columns = centred(vectors, centre), len(centre), []
    # What all texts vary in says little, as in the rule of the other themes.
    spread = dim * points.T @ points / len(points) + TUNING.shrinkage * np.eye(dim)
    for core in cores:
        direction = unit_rows(np.linalg.solve(spread, points[core].mean(axis=0)))
        scores = points @ direction
        order: np.ndarray = np.argsort(-scores)
        olds, news = np.cumsum(order < old) / old, np.cumsum(order >= old) / (len(points) - old)
        near = scores[order] >= _REACH * scores[core[:_LARGE]].mean()
        last = np.flatnonzero(near & (news >= _RISE * olds))[-1:].sum()
        if last + 1 >= len(core) / 2:
            columns.append(np.append(direction, -scores[order[last : last + 2]].mean()))
    if not columns:
        return None
    both = _SHARPNESS * np.array(columns).T
    return Discriminant(centre, both[:-1], both[-1], np.zeros(len(columns)))
