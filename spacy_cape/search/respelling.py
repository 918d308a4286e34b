"""Reading a word that nothing knows as a word of the corpus that is one slip away."""

from collections.abc import Collection, Iterator

from .postings import AllPostings
from .terms import Term

_LONGEST = 30
_OTHER_SCRIPTS = "\u0370"
_SYLLABIC = "\u2e80"  # From here on, a slip is another word.


def respelt(word: str, postings: AllPostings) -> str | None:
    """The commonest of those that a letter's loss, gain, change or swap would make it."""
    latin = word[0] < _OTHER_SCRIPTS
    letters = [
        c
        for c in postings.letters
        if (c < _OTHER_SCRIPTS if latin else ord(c) >> 8 == ord(word[0]) >> 8)
    ]
    if len(word) > _LONGEST or word[0] >= _SYLLABIC:
        return None
    near = sorted(set(_one_slip_away(word, letters)))
    found = zip(near, postings.find(Term("word", other) for other in near), strict=True)
    uses = {other: postings.count_holders(lists) for other, lists in found if lists}
    # People seldom get the first letter wrong.
    return max(uses, key=lambda other: (other[0] == word[0], uses[other]), default=None)


def _one_slip_away(word: str, letters: Collection[str]) -> Iterator[str]:
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        yield from (head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:])
        for letter in letters:
            yield from (head + letter + tail, head + letter + tail[1:])
