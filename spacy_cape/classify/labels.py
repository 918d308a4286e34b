"""From labels as people type them to numbered classes."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import compress
from typing import Any

import numpy as np

from ..errors import CapeError, warn

Names = Iterable[Any] | Mapping[Any, str]
_MOST_LONE_LABELS = 200
_SHOWN = 5


def is_missing(label: Any) -> bool:
    """None, NaN, pandas' NA or a blank string."""
    if isinstance(label, str):
        return not label.strip()
    return label is None or str(label) in ("nan", "<NA>", "NaT")


def label_key(label: Any) -> str:
    """Labels with one key are one class."""
    whole = int(label) if isinstance(label, float) and label.is_integer() else label
    return " ".join(unicodedata.normalize("NFC", str(whole)).casefold().split())


def numbered(labels: Iterable[Any]) -> tuple[list[Any], np.ndarray]:
    """The classes in order, each in its commonest spelling; and each label's class, or -1."""
    given = _listed(labels, "labels")
    spellings: dict[str, Counter] = defaultdict(Counter)
    for label in given:
        if not is_missing(label):
            spellings[label_key(label)][label] += 1
    chosen = {key: _usual(found) for key, found in spellings.items()}
    if merged := [
        f"{_some(spellings[key])} as {label!r}"
        for key, label in chosen.items()
        if list(spellings[key]) != [label]
    ]:
        warn(f"Case and spacing make no difference to a label, so it reads {'; '.join(merged)}.")
    try:
        classes = sorted(chosen.values())
    except TypeError:
        classes = sorted(chosen.values(), key=str)
    numbers = {label_key(label): number for number, label in enumerate(classes)}
    targets = [-1 if is_missing(label) else numbers[label_key(label)] for label in given]
    return classes, np.array(targets, dtype=np.int64)


def check_classes(classes: list[Any], targets: np.ndarray) -> None:
    """Refuse labels that nothing can be learnt from, and warn of those that have one example."""
    if len(classes) < 2:
        found = f"The only label is {classes[0]!r}" if classes else "No text has a label"
        raise CapeError(f"{found}. Label texts of two classes or more, or classify by names.")
    counts = np.bincount(targets, minlength=len(classes))
    if empty := list(compress(classes, counts == 0)):
        raise CapeError(f"No text with the label {_some(empty)} has words. Label one that has.")
    lone = list(compress(classes, counts == 1))
    if len(lone) > max(_MOST_LONE_LABELS, 0.9 * len(classes)):
        raise CapeError(
            f"{len(lone):,} labels are each used once ({_some(lone)}), so they look like ids or "
            "texts. Give each text's category."
        )
    if lone:
        warn(
            f"There is only one example of {_some(lone)}. Such a class is learnt roughly, and "
            "cross-validation leaves it out. Label a few more, or correct the spelling."
        )


def described(names: Names) -> dict[Any, str]:
    """Each name, and the text that stands for it."""
    listed = _listed(list(names) if isinstance(names, Mapping) else names, "names")
    if len(listed) < 2 or any(map(is_missing, listed)):
        raise CapeError(f"The names are {listed!r:.80}. Give two or more, and no blank one.")
    keys = Counter(map(label_key, listed))
    if twice := [name for name in listed if keys[label_key(name)] > 1]:
        raise CapeError(f"The names {_some(twice)} are one label. Give each name once.")
    texts = {}
    for name in listed:
        description = names[name] if isinstance(names, Mapping) else ""
        if not isinstance(description, str):
            raise CapeError(f"The description of {name!r} is {description!r:.40}. Give a str.")
        own = name.replace("_", " ") if isinstance(name, str) else ""
        texts[name] = f"{own} {description}"
    return texts


def _listed(labels: Iterable[Any], what: str) -> list[Any]:
    if (
        isinstance(labels, str | bytes | Mapping)
        or not isinstance(labels, Iterable)
        or hasattr(labels, "columns")
    ):
        raise CapeError(f"The {what} must be a list, not a {type(labels).__name__}.")
    listed = [label.item() if isinstance(label, np.generic) else label for label in labels]
    for number, label in enumerate(listed):
        if not isinstance(label, Hashable):
            raise CapeError(
                f"Item {number} of the {what} is {label!r:.40}. Give one value, such as a string "
                "or a number: a text has one class."
            )
    return listed


def _usual(spellings: Counter) -> Any:
    ((label, _),) = spellings.most_common(1)
    return label.strip() if type(label) is str else label


def _some(labels: Iterable[Any]) -> str:
    shown = [f"{label!r:.40}" for label in labels]
    more = f" and {len(shown) - _SHOWN:,} more" if len(shown) > _SHOWN else ""
    return ", ".join(shown[:_SHOWN]) + more
