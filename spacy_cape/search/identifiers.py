"""Names such as `parse_args` and `v1.2.3`, which the word rule would take apart."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ..text.folding import fold_but_capitals

_LETTERS = r"0-9A-Za-z_À-ÖØ-öø-ԯ"  # Not scripts without spaces, whose words would cling to a name.
_CHAIN = re.compile(rf"(?:(?<![-{_LETTERS}])--)?[{_LETTERS}]+(?:(?:[-./:]|::)[{_LETTERS}]+)*")
# A number stays whole, so that `v1.2.3.4` does not hold `v1.2.3`.
_LINK = re.compile(rf"(?:^--)?[{_LETTERS}]+(?:(?<=\d)[-.:]\d[{_LETTERS}]*)*")
_MOST_LINKS = 4  # of a name inside a longer one, which keeps the work linear in a URL
_IDENTIFIER = re.compile(
    r"""
      [^\W\d_] [-./:]? \d                      # E4021, ERR-42, v1.2.3; not 19th or 5-year
    | [^\W_]_ | _[^\W_]                        # parse_args
    | [a-z]{3}[A-Z] | [a-z]{2}[A-Z][a-z]       # getURL, toString; not McDonald
    | [A-Z]{3}[a-z]{3}                         # IOError
    | [^\W\d]{2} (?:\.|::) [^\W\d]{2}          # os.path, std::vector; not e.g.
    | ^--                                      # --dry-run
    | \d\.\d+\.\d | ^\d{5,}(?<!000)$           # 1.2.3, 100234; not 3.5 or 250000
    | \d-\d+-\d                                # 2024-03-01
    """,
    re.VERBOSE,
)


def names_in(text: str) -> set[str]:
    """What a passage can be found by besides its words: any that are joined, and identifiers."""
    chains = set(_CHAIN.findall(fold_but_capitals(text)))
    odd = (c for c in chains if not (c.isalpha() and (c.islower() or c.istitle())))
    return {name for chain in odd for name in _names_of(chain)}


def identifiers_in(query: str) -> set[str]:
    chains = _CHAIN.findall(fold_but_capitals(query))
    return {run.lower() for chain in chains for run in _runs(chain) if _IDENTIFIER.search(run)}


def sole_name(query: str) -> str | None:
    """The query's name, if it has nothing else but punctuation."""
    folded = fold_but_capitals(query)
    chain = _CHAIN.search(folded)
    if chain is None or re.search(r"[\w+#]", folded[: chain.start()] + folded[chain.end() :]):
        return None
    return chain[0].lower()


@lru_cache(maxsize=4096)
def _names_of(chain: str) -> list[str]:
    return [run.lower() for run in _runs(chain) if not run.isalnum() or _IDENTIFIER.search(run)]


def _runs(chain: str) -> Iterator[str]:
    """The chain and its parts, as `parse_args` is a part of `parser.parse_args`."""
    yield chain
    links = [link.span() for link in _LINK.finditer(chain)]
    for first, (start, _) in enumerate(links):
        for _, end in links[first : first + _MOST_LINKS]:
            yield chain[start:end]
    if chain.startswith("--"):
        yield from _runs(chain[2:])
