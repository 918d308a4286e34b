"""From labels as people type them to numbered classes."""

import re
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
_WHOLE_NUMBER = re.compile(r"^(-?\d+)\.0+$")  # as pandas writes a column that has blanks
_FEWEST_IDS = 30
_ID = re.compile(r"\D{0,12}\d[\da-f-]*", re.IGNORECASE)


def is_missing(label: Any) -> bool:
    """None, NaN, pandas' NA or a blank string."""
    if isinstance(label, str):
        return not label.strip()
    return label is None or str(label) in ("nan", "<NA>", "NaT")


def label_key(label: Any) -> str:
    """Labels with one key are one class."""
    whole = int(label) if isinstance(label, float) and label.is_integer() else label
    key = " ".join(unicodedata.normalize("NFC", str(whole)).casefold().split())
    return _WHOLE_NUMBER.sub(r"\1", key)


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
        readings = "; ".join(merged)
        warn(f"Case, spacing and a final .0 make no difference to a label, so it reads {readings}.")
    try:
        classes = sorted(chosen.values())
    except TypeError:
        classes = sorted(chosen.values(), key=str)
    numbers = {label_key(label): number for number, label in enumerate(classes)}
    targets = [-1 if is_missing(label) else numbers[label_key(label)] for label in given]
    return classes, np.array(targets, dtype=np.int64)


def numbered_lists(labels: Iterable[Any]) -> tuple[list[Any], np.ndarray, np.ndarray]:
    """The classes; which texts are labelled; and for each text, a one for each of its classes."""
    labels = labels.toarray() if hasattr(labels, "toarray") else labels
    rows = [
        row.tolist() if isinstance(row, np.ndarray) else row for row in _iterable(labels, "labels")
    ]
    for number, row in enumerate(rows):
        if not isinstance(row, list | tuple | set | frozenset) and not is_missing(row):
            raise CapeError(
                f"Item {number} of the labels is {row!r:.40}. With multi_label, give each text a "
                "list: [] if it has no label, and None if it is unlabelled."
            )
    rows = _from_indicators(rows) or rows
    lists = [[] if is_missing(row) else list(row) for row in rows]
    classes, targets = numbered([label for row in lists for label in row])
    if not classes:
        raise CapeError("No text has a label. Label some texts, or classify by names.")
    truth, owners = (
        np.zeros((len(rows), len(classes))),
        np.repeat(range(len(rows)), list(map(len, lists))),
    )
    truth[owners[targets >= 0], targets[targets >= 0]] = 1
    return classes, np.array([not is_missing(row) for row in rows], dtype=bool), truth


def _from_indicators(rows: list[Any]) -> list[Any] | None:
    """scikit-learn's matrix of ones and zeros has a class for each column, named by its number."""
    given = [row for row in rows if not is_missing(row)]
    if not given or {len(row) for row in given} != {len(given[0])} or len(given[0]) < 2:
        return None
    if not all(
        isinstance(row, list | tuple) and all(cell in (0, 1) for cell in row) for row in given
    ):
        return None
    return [row if is_missing(row) else np.flatnonzero(row).tolist() for row in rows]


def check_classes(classes: list[Any], targets: np.ndarray, has_book: bool = False) -> None:
    """Refuse labels that nothing can be learnt from, and warn of those that have one example."""
    if len(classes) < 2 or not len(targets):
        found = f"The only label is {classes[0]!r}" if classes else "No text has a label"
        raise CapeError(f"{found}. Label texts of two classes or more, or classify by names.")
    counts = np.bincount(targets, minlength=len(classes))
    if empty := list(compress(classes, counts == 0)) * (not has_book):
        raise CapeError(f"No text with the label {_some(empty)} has words. Label one that has.")
    lone = list(compress(classes, counts == 1))
    numbers = sum(bool(_ID.fullmatch(str(label))) for label in lone)
    if len(lone) > max(_MOST_LONE_LABELS, len(classes) / 2) or numbers >= max(
        _FEWEST_IDS, len(classes) / 2
    ):
        raise CapeError(
            f"{len(lone):,} labels are each used once ({_some(lone)}), so they look like ids or "
            "texts. Give each text's category."
        )
    if lone and not has_book:
        warn(
            f"There is only one example of {_some(lone)}. Such a class is learnt roughly, and "
            "cross-validation leaves it out. Label a few more, or correct the spelling."
        )


def described(names: Names, fewest: int = 2) -> dict[Any, str]:
    """Each name, and the text that stands for it."""
    listed = _listed(list(names) if isinstance(names, Mapping) else names, "names")
    if len(listed) < fewest or any(map(is_missing, listed)):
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


def with_code_book(classes: list[Any], names: Names) -> tuple[list[Any], list[str]]:
    """The classes, then the codes that have no example; and the text that stands for each."""
    book = {label_key(name): (name, text) for name, text in described(names, 1).items()}
    keys = set(map(label_key, classes))
    if classes and keys.isdisjoint(book):
        raise CapeError(
            f"The labels are {_some(classes)}, and the code book has none of them: it has "
            f"{_some(name for name, _ in book.values())}. Spell them alike."
        )
    every = [*classes, *(name for key, (name, _) in book.items() if key not in keys)]
    own = (book.get(label_key(name), (name, str(name).replace("_", " "))) for name in every)
    return every, [text if any(map(str.isalpha, text)) else "" for _, text in own]


def _iterable(labels: Iterable[Any], what: str) -> Iterable[Any]:
    if (
        isinstance(labels, str | bytes | Mapping)
        or not isinstance(labels, Iterable)
        or hasattr(labels, "columns")
    ):
        raise CapeError(f"The {what} must be a list, not a {type(labels).__name__}.")
    return labels


def _listed(labels: Iterable[Any], what: str) -> list[Any]:
    listed = [one.item() if isinstance(one, np.generic) else one for one in _iterable(labels, what)]
    for number, label in enumerate(listed):
        if not isinstance(label, Hashable):
            raise CapeError(
                f"Item {number} of the {what} is {label!r:.40}. Give one value, such as a string "
                "or a number: a text has one class, unless multi_label is true."
            )
    return listed


def _usual(spellings: Counter) -> Any:
    ((label, _),) = spellings.most_common(1)
    return label.strip() if type(label) is str else label


def _some(labels: Iterable[Any]) -> str:
    shown = [f"{label!r:.40}" for label in labels]
    more = f" and {len(shown) - _SHOWN:,} more" if len(shown) > _SHOWN else ""
    return ", ".join(shown[:_SHOWN]) + more
