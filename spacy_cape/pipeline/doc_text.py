"""The text of a Doc, several times faster than `doc.text`, which makes a Token for each word."""

from typing import Any

from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc

_ENDINGS = ("", " ")


def text_of(item: Any) -> str:
    if not isinstance(item, Doc):
        return item.text
    orths, spaces = item.to_array([ORTH, SPACY]).T.tolist()
    parts = [""] * (2 * len(orths))
    parts[0::2] = map(item.vocab.strings.__getitem__, orths)
    parts[1::2] = map(_ENDINGS.__getitem__, spaces)
    return "".join(parts)
