"""spaCy's lists of stop words, chosen by the texts themselves."""

import runpy
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ..text.folding import fold
from ..text.words import split_words

_SAMPLED_TEXTS, _SAMPLED_CHARS = 300, 300
_LEAST_SHARE, _FEWEST_WORDS = 0.04, 5  # of the sample, for a list to be of its language


def stop_words_of(texts: Sequence[str], lang: str) -> frozenset[str]:
    """English, `lang`, and each other language that the texts are in. One model may serve many."""
    spread = (text[:_SAMPLED_CHARS] for text in texts[:: len(texts) // _SAMPLED_TEXTS + 1])
    uses, lists = Counter(split_words(" ".join(spread))), _lists()
    found = lists["en"] | lists.get(lang, frozenset())
    while True:
        new = ((uses.keys() & words - found, words) for words in lists.values())
        used, words = max(new, key=lambda pair: sum(uses[word] for word in pair[0]))
        if (
            len(used) < _FEWEST_WORDS
            or sum(map(uses.__getitem__, used)) < _LEAST_SHARE * uses.total()
        ):
            return found
        found |= words


def languages_folder() -> Path:
    package = find_spec("spacy")
    assert package and package.origin
    return Path(package.origin).parent / "lang"


def listed_stop_words(file: Path) -> set[str]:
    """The file is run alone, since importing all of spaCy's languages takes many seconds."""
    return runpy.run_path(str(file))["STOP_WORDS"]


@cache
def _lists() -> dict[str, frozenset[str]]:
    files = sorted(languages_folder().glob("*/stop_words.py"))
    return {file.parent.name: frozenset(map(fold, listed_stop_words(file))) for file in files}
