"""Which of a teacher's sub-word pieces a corpus's language needs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import log

from ...text.characters import UNSPACED, character_kinds
from ...text.folding import fold
from ...text.vocabulary import Vocabulary, count_words

MOST_PIECES = 40_000
_SAMPLED_WORDS = 50_000


def chosen_pieces(spellings: Sequence[str], vocabulary: Vocabulary) -> list[str]:
    """Those that are words or parts of one, in the teacher's order.

    A multilingual teacher has too many, so it keeps those spelled most like the corpus's words.
    """
    pieces = list(dict.fromkeys(_usable(spellings)))
    if len(pieces) <= MOST_PIECES:
        return pieces
    grams = Counter(
        gram for word in vocabulary.words[:_SAMPLED_WORDS] for gram in _grams(f" {word}")
    )

    def familiarity(piece: str) -> float:
        own = list(_grams(piece[2:] if piece.startswith("##") else f" {piece}"))
        return sum(log(grams[gram] + 0.1) for gram in own) / len(own)

    kept = set(sorted(pieces, key=familiarity, reverse=True)[:MOST_PIECES])
    return [piece for piece in pieces if piece in kept]


def _usable(spellings: Sequence[str]) -> Iterator[str]:
    bare = [fold(spelling.removeprefix("##")) for spelling in spellings]
    words, kinds = set(count_words(bare)[0].words), character_kinds()
    for spelling, text in zip(spellings, bare, strict=True):
        if text in words:
            if kinds[ord(text[0])] >= UNSPACED:  # A word may start anywhere in such a script.
                yield from (text, f"##{text}")
            else:
                yield f"##{text}" if spelling.startswith("##") else text


def _grams(text: str) -> Iterator[str]:
    """Its characters, and each run of two and of three."""
    grams = (text[at : at + size] for size in (1, 2, 3) for at in range(len(text) - size + 1))
    return (gram for gram in grams if gram != " ")
