"""Names such as `parse_args` and `v1.2.3`, which the word rule would take apart."""

import re
from collections.abc import Iterator
from functools import lru_cache

from .._kernels.names import unusual_tokens
from ..text.folding import fold_but_capitals

_LETTERS = r"0-9A-Za-z_À-ÖØ-öø-ԯ"  # Not scripts without spaces, whose words would cling to a name.
_CHAIN = re.compile(rf"(?:(?<![-{_LETTERS}])--)?[{_LETTERS}]+(?:(?:[-./:]|::)[{_LETTERS}]+)*")
# A number stays whole, so that `v1.2.3.4` does not hold `v1.2.3`.
_LINK = re.compile(rf"(?:^--)?[{_LETTERS}]+(?:(?<=\d)[-.:]\d[{_LETTERS}]*)*")
_MOST_LINKS = 4  # of a name inside a longer one, which keeps the work linear in a URL
_CODE = re.compile(
    r"""
      [^\W\d_] (?:[-./:]\d | \d{3} | \d+\.\d)   # ERR-42, E4021, v1.2.3; not 19th or 5-year
    | [^\W_]_ | _[^\W_]                        # parse_args
    | [^\W\d]{2} (?:\.|::) [^\W\d]{2}          # os.path, std::vector; not e.g.
    | ^--                                      # --dry-run
    | \d\.\d+\.\d | ^\d{5,}(?<!000)$           # 1.2.3, 100234; not 3.5 or 250000
    | \d-\d+-\d                                # 2024-03-01
    """,
    re.VERBOSE,
)
_WORDLIKE = re.compile(
    r"""
      [^\W\d_]\d                               # mp3, K9
    | [a-z]{3}[A-Z] | [a-z]{2}[A-Z][a-z]       # getURL, toString; not McDonald
    | [A-Z]{3}[a-z]{3}                         # IOError
    """,
    re.VERBOSE,
)
_THOUSANDS = re.compile(r"(?<![\d.,'])\d{1,3}(?:([,.'\u202f])\d{3})(?:\1\d{3})*(?![\d])")
_FLAG = re.compile(r"(?<![^\s`(\[])-[a-z]{1,3}\b")  # -rf
_DECIMAL = re.compile(r"\d[.:/]\d")


def names_in(text: str) -> set[str]:
    """What a passage can be found by besides its words.

    Those are any that are joined, identifiers, flags, and in their capitals, the likes of `IT`.
    """
    text = fold_but_capitals(text)
    names = {name for chain in _unusual(_CHAIN.findall(text)) for name in _names_of(chain)}
    return names.union(numbers_in(text), _FLAG.findall(text) if "-" in text else ())


def possible_names(text: str) -> list[str]:
    """A few tokens that have all of its names between them."""
    # Folding joins a word across a line's end where that has a soft hyphen.
    return unusual_tokens(fold_but_capitals(text) if "\u00ad" in text else text)


def numbers_in(text: str) -> list[str]:
    """Those that have separators between their thousands."""
    return [found[0] for found in _THOUSANDS.finditer(text)]


def chains_in(query: str) -> Iterator[tuple[int, str]]:
    """Each of a folded query's words and joined words, and their parts, with its chain's place."""
    for found in _CHAIN.finditer(query):
        for run in [found[0]] if found[0].isalnum() else dict.fromkeys(_runs(found[0])):
            yield found.start(), run


def is_code(name: str) -> bool:
    """Whether it is shaped like no ordinary word."""
    return not name.isalpha() and bool(_CODE.search(name))


def unjoined(name: str) -> str:
    """`co-worker`, `U.K` and `12,500` without their separators. `3.5` is not 35."""
    if name.isalnum() or (_DECIMAL.search(name) and not _THOUSANDS.fullmatch(name)):
        return name
    return re.sub(r"(?<=\w)[-.,'\u202f](?=\w)", "", name)


def _unusual(words: list[str]) -> list[str]:
    return [word for word in words if not (word.isalpha() and (word.islower() or word.istitle()))]


@lru_cache(maxsize=4096)
def _names_of(chain: str) -> list[str]:
    if 2 <= len(chain) <= 4 and chain.isupper() and chain.isalpha():
        return [chain]
    runs = (
        run for run in _runs(chain) if not run.isalnum() or _WORDLIKE.search(run) or is_code(run)
    )
    return [run.lower() for run in runs]


def _runs(chain: str) -> Iterator[str]:
    """The chain and its parts, as `parse_args` is a part of `parser.parse_args`."""
    yield chain
    links = [link.span() for link in _LINK.finditer(chain)]
    for first, (start, _) in enumerate(links):
        for _, end in links[first : first + _MOST_LINKS]:
            yield chain[start:end]
    if chain.startswith("--"):
        yield from _runs(chain[2:])
