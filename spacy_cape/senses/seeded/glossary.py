"""A glossary: what is known of each word's senses before any text is read."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import CapeError
from ...readers.reader import read_records
from ...readers.tables.cells import plain_name
from ...text.folding import fold
from ...text.words import can_have_senses

_COLUMNS = "A glossary has a row for each sense, with the columns word and gloss."
_YES = ("true", "1", "yes")


class Seed(NamedTuple):
    """One sense, as the glossary has it."""

    gloss: str
    name: str = ""
    kinds: tuple[str, ...] = ()  # to make a name of, if it has none
    examples: tuple[str, ...] = ()
    related: tuple[str, ...] = ()
    rare: bool = False  # It is kept only if the corpus uses it.


class Headword(NamedTuple):
    forms: tuple[str, ...]  # folded, with the word itself first
    seeds: list[Seed]

    @property
    def word(self) -> str:
        return self.forms[0]

    @property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![^\W_])(?:{'|'.join(self.forms)})(?![^\W_])", re.IGNORECASE)

    def excerpt(self, text: str, reach: int) -> tuple[str, int]:
        """Its first use in a text that has one, with so many words on each side, and its start."""
        match = self.pattern.search(text)
        assert match
        before = " ".join(text[: match.start()].split(" ")[-reach - 1 :])
        after = " ".join(text[match.end() :].split(" ")[: reach + 1])
        return before + match[0] + after, len(before)


def read_glossary(path: Path, english: bool) -> list[Headword]:
    """Unless a word's forms are given, an English one gets its regular plural."""
    found: dict[str, Headword] = {}
    for place, row in _rows(path):
        word = fold(_text(row.get("word")))
        given = [fold(form) for form in _listed(row.get("forms"))]
        if not word or not _text(row.get("gloss")):
            raise CapeError(f"{place}: there is no {'gloss' if word else 'word'}. {_COLUMNS}")
        for form in (form for form in (word, *given) if not can_have_senses(form)):
            raise CapeError(
                f"{place}: {form!r} cannot have senses, which are for single words of three "
                "letters or more. Remove it."
            )
        forms, seeds = found.get(word, ((word,), []))
        seeds.append(
            Seed(
                gloss=_text(row.get("gloss")),
                name=_text(row.get("name")),
                kinds=_listed(row.get("kind")),
                examples=_listed(row.get("examples")),
                related=_listed(row.get("related")),
                rare=_text(row.get("rare")).lower() in _YES,
            )
        )
        found[word] = Headword(tuple(dict.fromkeys([*forms, *given])), seeds)
    if not found:
        raise CapeError(f"{path} holds no senses. {_COLUMNS}")
    taken = set(found)  # A form belongs to one word.
    for word, (forms, seeds) in found.items():
        others = forms[1:] or [regular_plural(word)] * english
        found[word] = Headword((word, *(form for form in others if form not in taken)), seeds)
        taken.update(others)
    return list(found.values())


def regular_plural(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return f"{word}es" if re.search("([sxz]|[cs]h)$", word) else f"{word}s"


def _rows(path: Path) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for record in read_records(path, {"text_column": "word"}, every_field=True):
        fields = record.fields or {}
        yield record.place, {plain_name(name): cell for name, cell in fields.items()}


def _text(cell: Any) -> str:
    return "" if cell is None else " ".join(str(cell).split())


def _listed(cell: Any) -> tuple[str, ...]:
    parts = cell if isinstance(cell, list) else re.split(r"[|\n]", str(cell or ""))
    return tuple(filter(None, map(_text, parts)))
