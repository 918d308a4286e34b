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


@cache
def _lists() -> dict[str, frozenset[str]]:
    """Each file is run alone, since importing all of spaCy's languages takes many seconds."""
    package = find_spec("spacy")
    assert package and package.origin
    files = sorted(Path(package.origin).parent.glob("lang/*/stop_words.py"))
    return {
        file.parent.name: frozenset(map(fold, runpy.run_path(str(file))["STOP_WORDS"]))
        for file in files
    }
