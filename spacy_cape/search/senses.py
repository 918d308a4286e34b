"""A query's `strike$0`, which asks for one meaning of a word in passages that are plain text."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..errors import CapeError
from ..text.folding import fold

if TYPE_CHECKING:
    from ..senses.inventory import Inventory

_TAGGED = re.compile(r"\b([^\W\d_]{3,})\$(\d)(?![.,]?\w)")


class WantedSense(NamedTuple):
    headword: str
    number: int
    inventory: "Inventory"

    @property
    def forms(self) -> list[str]:
        plurals = (form for form, word in self.inventory.forms.items() if word == self.headword)
        return [self.headword, *plurals]

    def chances(self, texts: Sequence[str]) -> list[float]:
        """How surely each text has it, or -1 for one that has not."""
        found, headword = [], self.inventory.headword
        for text, tags in zip(texts, self.inventory.light_tags(texts), strict=True):
            uses = [(text[start:end], sense, chance or 1) for start, end, sense, chance in tags]
            uses += [(word, int(sense), 1) for word, sense in _TAGGED.findall(text)]
            own = (c for word, k, c in uses if k == self.number and headword(word) == self.headword)
            found.append(max(own, default=-1))
        return found


def wanted_senses(query: str, senses: Callable[[], "Inventory"]) -> tuple[str, list[WantedSense]]:
    """And the query in plain words. `senses` are loaded only for a query that may have a tag."""
    wanted: list[WantedSense] = []

    def plain(found: re.Match[str]) -> str:
        inventory, number = senses(), int(found[2])
        if not (listed := inventory.senses_of(found[1])):
            return found[0]  # It may be a price or a variable.
        if number >= len(listed):
            known = "; ".join(f"{own.tag} is {own.name or 'one'}" for own in listed)
            raise CapeError(f"There is no sense {fold(found[0])}. {known}.")
        wanted.append(WantedSense(inventory.headword(found[1]), number, inventory))
        return found[1]

    return _TAGGED.sub(plain, query), wanted
