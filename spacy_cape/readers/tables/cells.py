"""What a cell looks like: a number, prose, or the name of a column."""

import re

# Of columns that hold the text. A header has one of the first kind more often than a row does.
TEXT_NAMES = {"text", "body", "content", "document", "review", "comment", "message", "sentence"}
MORE_TEXT_NAMES = {"tweet", "post", "feedback", "complaint", "abstract", "utterance", "transcript"}
_OTHER_NAMES = """
    answer article author caption category class code country created customer date description
    detail email headline id index intent issue item key keyword label lang language line name note
    number opinion paragraph passage phrase product prompt query question rating reason remark
    reply request response score sentiment snippet source status story subject suggestion summary
    tag target ticket time timestamp title topic type url user value verbatim year
    texte texto tekst testo kommentar commentaire comentario commento nachricht mensaje inhalt
    beschreibung текст 文本 内容
"""
_NAMES = TEXT_NAMES | MORE_TEXT_NAMES | set(_OTHER_NAMES.split())
_VALUE = re.compile(
    r"[-+(]?[$€£]?[\d.,:/ \u00a0'T+-]*\d(?:e[-+]?\d+|Z|\)| ?[%€]| ?[ap]m)?|true|false", re.I
)
_LONGEST_VALUE = 40


def plain_name(name: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


def name_parts(name: object) -> list[str]:
    """The words of `reviewText`, `review.text` or `Review texts`, in the singular."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)[:200]).casefold()
    words = re.findall(r"[^\W_]+", spaced)
    return [word[:-1] if word.endswith("s") and word[:-1] in _NAMES else word for word in words]


def is_usual_name(cell: object, most_words: int = 1) -> bool:
    """Whether a cell is a common name for a column, or ends in one."""
    if not isinstance(cell, str) or len(cell.split()) > most_words or cell.endswith((".", "!")):
        return False
    return not _NAMES.isdisjoint(name_parts(cell)[-1:])


def is_value(cell: object) -> bool:
    """A number, a date, a time or a truth value."""
    if not isinstance(cell, str):
        return cell is not None
    return len(cell) <= _LONGEST_VALUE and _VALUE.fullmatch(cell.strip()) is not None


def is_filled(cell: object) -> bool:
    return cell is not None and bool(str(cell).strip())


def pattern_of(cell: object) -> str:
    """What the ids of one column have in common: `T-1042` gives `a-9`. A plain word is itself."""
    text = str(cell).strip()[: _LONGEST_VALUE + 1]
    if " " in text or not any(map(str.isdigit, text)):
        return text
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", text))


def word_count(value: object) -> float:
    """Roughly: three wide characters count as a word, for scripts without spaces."""
    if not isinstance(value, str):
        return 0
    return len(value[:2000].split()) + sum(char >= "\u0e00" for char in value[:2000]) / 3
