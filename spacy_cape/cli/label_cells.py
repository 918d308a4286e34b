"""Several labels in one cell, as people, pandas, NumPy, PostgreSQL and Google Forms write them."""

import ast
import csv
import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any

SEPARATORS = (";", "|", "\n", ",")  # A comma may also lie within a label, so it comes last.
NO_LABEL = ("none", "-")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_AROUND_QUOTED = re.compile(r"(?:np\.str_|array|dtype=\w*|[\s,()\[\]{}])*")
_BRACKETED = r"\([^()]*\)|\[[^\[\]]*\]"


def bracketed_list(text: str) -> list[Any] | None:
    """None if it is no list, as `[draft] late` is not."""
    text = text.strip()
    if text in ("set()", "()"):
        return []
    if text[:1] + text[-1:] not in ("[]", "{}", "()"):
        return None
    with suppress(ValueError, RecursionError):
        if text.startswith("["):
            return json.loads(text)
    if _QUOTED.search(text) and _AROUND_QUOTED.fullmatch(_QUOTED.sub("", text)):
        with suppress(ValueError, SyntaxError):  # One at a time, since NumPy writes no commas.
            return list(map(ast.literal_eval, _QUOTED.findall(text)))
    if text.startswith("(") or re.search(r"[\[\]{}]", inner := text[1:-1].replace("\n", " ")):
        return None
    if re.fullmatch(r"[\d\s]+", inner):
        return list(map(int, inner.split()))
    return [
        own.strip() for own in next(csv.reader([inner], escapechar="\\", skipinitialspace=True))
    ]


def separator_of(texts: Sequence[str]) -> str:
    bare = [re.sub(_BRACKETED, "", text) for text in texts]
    return next((mark for mark in SEPARATORS if any(mark in text for text in bare)), ";")


def split_cells(texts: Sequence[str], mark: str) -> dict[str, list[str]]:
    """Each text's labels. What the other cells do settles whether a comma parts two."""
    lists = {text: _parts(text, mark) for text in texts}
    if mark == ",":
        return _rejoined(lists)
    known = {label.casefold() for label in chain(*lists.values())}

    def parted(label: str) -> list[str]:
        parts = _parts(label, ",")
        return parts if all(part.casefold() in known for part in parts) else [label]

    return {text: list(chain(*map(parted, own))) for text, own in lists.items()}


def _parts(text: str, mark: str) -> list[str]:
    if text.strip().lower() in NO_LABEL:
        return []
    parts = re.findall(rf"(?:{_BRACKETED}|[^{re.escape(mark)}])+", text)
    return list(filter(None, map(str.strip, parts)))


def _rejoined(lists: dict[str, list[str]]) -> dict[str, list[str]]:
    """The option `Yes, often` is one label: its second part has no capital, and no other use."""
    uses = Counter(chain(*lists.values()))
    if not all(own[0][0].isupper() for own in lists.values() if own):
        return lists
    pairs = Counter(pair for own in lists.values() for pair in pairwise(own))
    tails = {b for (a, b), count in pairs.items() if b[0].islower() and count == uses[b] == uses[a]}
    joined: dict[str, list[str]] = {text: [] for text in lists}
    for text, own in lists.items():
        for part in own:
            joined[text].append(f"{joined[text].pop()}, {part}" if part in tails else part)
    return joined
