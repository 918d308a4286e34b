"""The word rules, which training and inference share, and which are part of the saved format.

Text is NFKC-normalised and case-folded. A word is a run of letters and digits with their
combining marks. In scripts written without spaces, each pair of neighbouring characters is a
word, and so is each Chinese character.

Rule 2 adds emoji and the likes of `C++`, and folds more. The kernels apply both.
"""

from functools import cache, partial

from .._kernels.words import Splitter
from .characters import character_kinds
from .folding import FOLDS, folded_alone
from .senses import Sense

WORD_RULE = 2  # for new corpora and models
MAX_SENSES = 10  # A sense is one digit.


@cache
def splitter(rule: int, senses: bool) -> Splitter:
    return Splitter(rule, senses, character_kinds(rule), FOLDS[rule], partial(folded_alone, rule))


def split_words(text: str, senses: bool = False, rule: int = WORD_RULE) -> list[str]:
    """The words that need no vocabulary to find. `Vocabulary.split` gives a model's own."""
    return splitter(rule, senses).split(text)


def longest_word(text: str) -> int:
    """The length of the longest word, in bytes."""
    return splitter(1, False).longest_word(text)


def can_have_senses(word: str) -> bool:
    """Whether `word$1` reads back as a sense of this folded word, and not as a price."""
    tagged = str(Sense(word, 1))
    return word.isalpha() and split_words(tagged, senses=True, rule=1) == [tagged]
