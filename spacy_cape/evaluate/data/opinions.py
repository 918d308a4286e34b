"""Texts that are known to complain or to praise."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ...text.mojibake import repaired
from .coded import opinions
from .labelled import files, labelled, named_rows

TONE_SETS = ("cr", "airline-sentiment", "uber", "hotel", "phone")
_PRAISE = {"1": True, "0": False, "positive": True, "negative": False}


@cache
def polarities(name: str, lang: str = "en") -> tuple[list[str], np.ndarray]:
    """The texts, and whether each one praises. Neutral and mixed ones are left out."""
    if name == "uber":
        rated = ((repaired(row["content"]), int(row["score"])) for row in uber_reviews())
        rows = [(text, "1" if stars > 3 else "0") for text, stars in rated if stars != 3]
    elif name in ("cr", "airline-sentiment"):
        data = labelled(name)
        labels = np.append(data.train_labels, data.test_labels).tolist()
        rows = list(zip(data.train + data.test, labels, strict=True))
    else:
        judged = (row for part in ("train", "dev", "test") for row in opinions(name, lang, part))
        rows = [(text, " ".join({own.lower() for _, own in every})) for text, every in judged]
    kept = [(text, _PRAISE[label]) for text, label in rows if label in _PRAISE]
    return [text for text, _ in kept], np.array([praises for _, praises in kept])


def uber_reviews() -> list[dict[str, str]]:
    return named_rows(files("uber", "*.csv")[0])


class Reviews(NamedTuple):
    texts: np.ndarray
    stars: np.ndarray
    days: np.ndarray


def monthly_reviews() -> dict[str, Reviews]:
    """Uber's, as its export has them."""
    rows = uber_reviews()
    days = np.array(["-".join(row["at"][:10].split("-")[::-1]) for row in rows], "M8[D]")
    texts, stars = (np.array([row[name] for row in rows], object) for name in ("content", "score"))
    months = days.astype("M8[M]")
    every = texts, stars.astype(float), days
    return {
        str(own): Reviews(*(part[months == own] for part in every)) for own in np.unique(months)
    }
