"""A short name for a sense: what kind of thing it is, and a word that it is used with."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from operator import itemgetter

import numpy as np

from .._util.vectors import unit_rows
from ..corpus.analysed import Analysed
from ..text.vectors import WordVectors

_COMMON_COUNT = 1000  # Most readers know a word that the model has seen so often.
_WORD_COST, _LEAST_WORTH = 0.04, 0.17
_STEM = 5  # letters
_CAPITALISED, _USUAL_SHARE = re.compile(r"(?<= )[A-Z]\w+(?: [A-Z]\w+)+"), 0.25


def keywords(
    texts: Sequence[str],
    topic: np.ndarray,
    vectors: WordVectors,
    unwanted: Collection[str],
    count: int,
    beside: str = "",
) -> list[str]:
    """The texts' most telling words: near the topic, often used, and no form of a word `beside`."""
    counts = Counter(word for text in texts for word in set(vectors.vocabulary.split(text)))
    words = sorted(w for w in counts if len(w) > 2 and w.isalpha() and w not in unwanted)
    common = Analysed.of(texts).shared_words
    words = [word for word in words if word in common or word in vectors.vocabulary.rows]
    worth = unit_rows(vectors.encode(words)) @ topic * _familiarity(words, vectors)
    worth *= np.array([counts[word] for word in words]) ** 0.3
    found, said = list[str](), vectors.vocabulary.split(beside)
    for word in (words[at] for at in np.argsort(-worth, kind="stable")):
        if len(found) < count and not any(_are_akin(word, other) for other in said + found):
            found.append(word)
    return found


def plainest(kinds: Sequence[str], topic: np.ndarray, vectors: WordVectors) -> str:
    """The one that is nearest to the topic, in few and familiar words, or "" if all are far."""
    split = [vectors.vocabulary.split(kind) for kind in kinds]
    familiar = np.array([_familiarity(words, vectors).min(initial=1) for words in split])
    worth = unit_rows(vectors.encode(kinds)) @ topic * familiar**2
    worth -= _WORD_COST * np.array(list(map(len, split)))
    return kinds[int(worth.argmax())] if worth.max(initial=0) >= _LEAST_WORTH else ""


def usual_name(word: re.Pattern[str], texts: Sequence[str]) -> str:
    """The run of capitalised words that the word is often in, such as Cold War, or else ""."""
    runs = (run[0] for text in texts for run in _CAPITALISED.finditer(text))
    name, count = max(
        Counter(filter(word.search, runs)).items(), key=itemgetter(1), default=("", 0)
    )
    return name if count >= max(len(texts) * _USUAL_SHARE, 2) else ""


def _are_akin(word: str, other: str) -> bool:
    shared = min(len(word), len(other), _STEM)
    return shared > 2 and word[:shared] == other[:shared]


def _familiarity(words: Sequence[str], vectors: WordVectors) -> np.ndarray:
    rows = vectors.vocabulary.rows_of(words)
    counts = np.where(rows >= 0, vectors.vocabulary.counts[rows], 0)
    return (np.log(counts + 10) / np.log(_COMMON_COUNT)).clip(max=1)
