"""Clustering opinions: complaints apart from praise, and bare verdicts apart from both."""

from collections.abc import Callable

import numpy as np
import scipy.sparse

from .._util.vectors import unit_rows
from .clustering import Clusters, cluster, neighbour_graph, walk_over
from .tuning import ThemeTuning

_FEWEST = 5  # texts, for a theme of their own
_FEWEST_SUBJECTS = 3  # themes, of a number that is given
_TOP_WORDS, _FEW_WORDS, _CLEAR_TONE = 3, 2, 0.4
_GENERAL_PARTS, _GENERAL_TEXTS = 6, 30
_LEAST_GENERAL = 0.01  # of one side's texts


def sided_clusters(
    points: np.ndarray,
    tones: np.ndarray,
    subjects: scipy.sparse.csr_array | None,
    count: int | None,
    numbers_for: Callable[[int], list[int]],
    seed: int,
    tuning: ThemeTuning,
) -> tuple[Clusters, np.ndarray, np.ndarray] | None:
    """With each cluster's side, 1 for praise or -1, and whether it is of bare verdicts.

    Without the texts' `subject_words`, none is. `numbers_for` gives the numbers of clusters to try
    for so many of the points. The result is None if one side has too few.
    """

    def grouped(rows: np.ndarray, numbers: list[int]) -> list[np.ndarray]:
        own = unit_rows(points[rows] - points[rows].mean(axis=0))
        labels = cluster(own, numbers, seed, tuning).labels
        return [rows[labels == label] for label in np.unique(labels)]

    walk = walk_over(neighbour_graph(points, min(tuning.neighbours, len(points) // 4 + 1)))
    # A text that only states a fact is on the side of those that are like it.
    praises = tones + tuning.neighbours_tone * (walk @ tones) > tuning.least_praise
    sides = {side: np.flatnonzero(praises == (side > 0)) for side in (-1, 1)}
    if min(map(len, sides.values())) < _FEWEST or count == 1:
        return None
    groups: list[tuple[np.ndarray, int, bool]] = []
    shares = np.ones(len(points)) if subjects is None else subjects.sum(axis=1)
    for side, rows in reversed(list(sides.items())):
        bare = shares[rows] <= tuning.bare_text
        fits = _FEWEST <= bare.sum() <= len(rows) - _FEWEST and bare.mean() >= _LEAST_GENERAL
        if fits and (count is None or count > _FEWEST_SUBJECTS):
            # Verdicts lie in several places, such as thanks and "nice", which no one plane bounds.
            parts = min(_GENERAL_PARTS, bare.sum() // _GENERAL_TEXTS + 1)
            groups += [(own, side, True) for own in grouped(rows[bare], [parts])]
            sides[side], count = rows[~bare], count and count - 1
    counts = _shared_out(count, *map(len, sides.values())) if count else (0, 0)
    for (side, rows), wanted in zip(sides.items(), counts, strict=True):
        if wanted > len(rows):
            return None
        for own in grouped(rows, [wanted] if wanted else numbers_for(len(rows))):
            is_verdict = not count and side * tones[own].mean() > _CLEAR_TONE
            is_bare = is_verdict and subjects is not None and _share_nothing(subjects[own], tuning)
            groups.append((own, side, bool(is_bare)))
    labels = np.empty(len(points), np.intp)
    for label, (rows, _, _) in enumerate(groups):
        labels[rows] = label
    _, signs, general = zip(*groups, strict=True)
    return Clusters(labels, walk @ np.eye(len(groups))[labels]), np.array(signs), np.array(general)


def _share_nothing(subjects: scipy.sparse.csr_array, tuning: ThemeTuning) -> bool:
    """Whether these are short texts with no common subject, as misspelt verdicts are."""
    uses = subjects > 0
    covered = uses[:, np.argsort(-uses.sum(axis=0))[:_TOP_WORDS]].sum(axis=1) > 0
    return bool(np.median(uses.sum(axis=1)) <= _FEW_WORDS and covered.mean() < tuning.bare_theme)


def _shared_out(count: int, complaints: int, praise: int) -> tuple[int, int]:
    first = int(np.clip(round(count * complaints / (complaints + praise)), 1, count - 1))
    return first, count - first
