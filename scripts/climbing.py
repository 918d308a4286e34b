"""Coordinate ascent over a named tuple of constants."""

from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Any, TypeVar

from spacy_cape._util.progress import log

T = TypeVar("T")
_STEPS = (1.5, 1.2, 1.1)


def climb(
    worth: Callable[[T], float],
    best: T,
    names: Iterable[str],
    shares: Collection[str],
    least_gain: float,
) -> T:
    """In ever smaller steps, over values of two significant figures.

    The `shares` move by their odds, so they stay under one. A gain under `least_gain` is chance.
    """
    worth, names = cache(worth), list(names)
    for step in _STEPS:
        before = None
        while best != before:
            before = best
            for name, factor in ((n, f) for n in names for f in (step, 1 / step)):
                moved = _moved(best, name, factor, name in shares)
                while worth(moved) > worth(best) + least_gain:
                    best, moved = moved, _moved(moved, name, factor, name in shares)
        log.info("Steps of %s reached a merit of %.2f.", step, worth(best))
    return best


def _moved(tuning: Any, name: str, factor: float, is_share: bool) -> Any:
    value = getattr(tuning, name)
    if isinstance(value, tuple):  # Only the ratios of such weights decide, so the first moves.
        return tuning._replace(**{name: (float(f"{value[0] * factor:.2g}"), *value[1:])})
    moved = value * (factor / (1 - value + value * factor) if is_share else factor)
    rounded = max(round(moved), 1) if isinstance(value, int) else float(f"{moved:.2g}")
    return tuning._replace(**{name: rounded})
