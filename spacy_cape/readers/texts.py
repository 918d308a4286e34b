"""A caller's texts as a list, for the calls that give one result a text."""

from pathlib import Path

from .records import Corpus, Reading, checked_texts


def listed_texts(texts: Corpus) -> list[str]:
    if isinstance(texts, list) and set(map(type, texts)) <= {str}:
        return texts
    if isinstance(texts, Path):
        from .reader import read_records

        return [record.text for record in read_records(texts, Reading())]
    return list(checked_texts(texts, "The texts must be an iterable of str, or a pathlib.Path"))
