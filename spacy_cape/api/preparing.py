"""What themes and trends both do first: set boilerplate aside, and adapt the model to the rest."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from textwrap import shorten
from typing import NamedTuple

from .._util.progress import counted, log
from ..encoders.second import EncoderLike
from ..errors import CapeError
from ..text.cleaning import Cleaner, without_addresses, wording
from ..text.languages import stop_words_of
from ..text.vectors import TextVectors
from ..text.words import has_words
from ..themes.settings import ThemeSettings
from .base import second_encoders
from .cape import Cape, Model, table_of

_FEWEST_LEFT = 12  # With fewer wordings left, what fills the slots is all there is to go by.
_QUOTED, _QUOTED_CHARS = 5, 70


class Prepared(NamedTuple):
    cleaner: Cleaner
    encoders: list[TextVectors]
    stop_words: frozenset[str]
    lang: str


def prepared(
    texts: Sequence[str],
    model: Model,
    encoder: EncoderLike | None,
    ignore: Iterable[str],
    settings: ThemeSettings,
    groups: int = 1,
) -> Prepared:
    """At least as many texts as there are to be `groups` are left different, if they were."""
    cape, cleaner = Cape(table_of(model)), Cleaner(ignored=_checked(ignore))
    if not any(map(has_words, texts)):
        raise CapeError("The texts have no words. Check the file, and its text column.")
    if settings["clean"]:
        cleaner = _thorough(cleaner, texts, table_of(cape), groups)
    cleaner = cleaner.remembering(texts)
    distinct = list(dict.fromkeys(cleaner(texts)))
    if not any(map(has_words, distinct)):
        raise CapeError("The texts have no words but those to ignore. Ignore fewer.")
    second = second_encoders(encoder, distinct)
    if settings["adapt"]:  # Threads would race, and a seed would no longer fix the result.
        cape = cape.adapt(distinct, threads=1, seed=settings["seed"])
    return Prepared(
        cleaner, [table_of(cape), *second], stop_words_of(distinct, cape.lang), cape.lang
    )


def _checked(ignore: Iterable[str]) -> list[str]:
    words = [ignore] if isinstance(ignore, str) else list(ignore)
    for word in words:
        if not isinstance(word, str) or not word.strip():
            raise CapeError(f'ignore holds {word!r}. Give words or phrases, such as ["Acme"].')
    return words


def _thorough(plain: Cleaner, texts: Sequence[str], vectors: TextVectors, groups: int) -> Cleaner:
    from ..text.boilerplate import find_boilerplate

    forms, passages = find_boilerplate(texts, vectors)
    light = replace(plain, addresses=True)
    full = replace(light, templates=list(forms), passages=list(passages)).remembering(texts)
    needed = max(groups, _FEWEST_LEFT) if forms or passages else groups
    cleaner = full if _has_wordings(full(texts), needed) else light
    if cleaner is light and not _has_wordings(light(texts), groups):
        return plain
    if count := sum(without_addresses(text) != text for text in texts):
        log.info("Set aside the handles, links and addresses in %s.", counted(count, "texts"))
    if cleaner is full:
        _say("Set aside %s that texts repeat whatever their subject:", "passages", passages)
        _say("Found %s, and read all the messages of each alike:", "templates", forms)
    return cleaner


def _has_wordings(texts: Iterable[str], count: int) -> bool:
    seen = set()
    for words in filter(None, map(wording, texts)):
        seen.add(frozenset(words))
        if len(seen) >= count:
            return True
    return False


def _say(heading: str, noun: str, shares: dict[str, float]) -> None:
    if shares:
        log.info(heading, counted(len(shares), noun))
    for number, (text, share) in enumerate(shares.items()):
        say = log.info if number < _QUOTED else log.debug
        say(
            "  %5.1f%% of texts: %s",
            100 * share,
            shorten(text, _QUOTED_CHARS) or text[:_QUOTED_CHARS],
        )
    if len(shares) > _QUOTED:
        log.info("  --verbose lists them all, and --no-clean keeps them.")
