"""The word rules, which training and inference share, and which are part of the saved format.

Text is NFKC-normalised and case-folded. A word is a run of letters and digits with their
combining marks. In scripts written without spaces, each pair of neighbouring characters is a
word, and so is each Chinese character.

Rule 2 adds emoji and the likes of `C++`, and folds more. See also `reading.py`.
"""

import numpy as np

from .characters import character_kinds
from .folding import folded_bytes
from .reading import word_buffer, written_words
from .senses import Sense

WORD_RULE = 2  # for new corpora and models
MAX_SENSES = 10  # A sense is one digit.


def split_words(text: str, senses: bool = False, rule: int = WORD_RULE) -> list[str]:
    """The words that need no vocabulary to find. `Vocabulary.split` gives a model's own."""
    data, spans = _spans_of(text, senses, rule)
    return [data[start:end].lower().decode() for start, end in spans.tolist()]


def longest_word(text: str) -> int:
    """The length of the longest word, in bytes."""
    _, spans = _spans_of(text, senses=False, rule=1)
    return int((spans[:, 1] - spans[:, 0]).max(initial=0))


def can_have_senses(word: str) -> bool:
    """Whether `word$1` reads back as a sense of this folded word, and not as a price."""
    tagged = str(Sense(word, 1))
    return word.isalpha() and split_words(tagged, senses=True, rule=1) == [tagged]


def _spans_of(text: str, senses: bool, rule: int) -> tuple[bytes, np.ndarray]:
    data, offsets = folded_bytes([text], rule)
    words = word_buffer(offsets)
    count = written_words(data, 0, offsets[1], character_kinds(rule), senses, rule, None, words)
    return data.tobytes(), words[:count, :2]
