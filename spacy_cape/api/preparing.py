"""What themes and trends both do first: set boilerplate aside, and adapt the model to the rest."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from textwrap import shorten
from typing import NamedTuple

import numpy as np

from .._util.progress import counted, log
from ..corpus.analysed import Analysed
from ..corpus.cleaning import Cleaner, without_addresses
from ..corpus.opinions import holds_opinions
from ..encoders.second import EncoderLike
from ..errors import CapeError
from ..text.languages import stop_words_of
from ..text.vectors import TextVectors
from ..text.words import has_words
from ..themes.settings import ThemeSettings
from .base import second_encoders
from .cape import Cape, Model, table_of

_FEWEST_LEFT = 12  # With fewer wordings left, what fills the slots is all there is to go by.
_QUOTED, _QUOTED_CHARS = 5, 70


class Prepared(NamedTuple):
    corpus: Analysed
    cleaner: Cleaner
    encoders: list[TextVectors]
    stop_words: frozenset[str]
    lang: str
    opinions: bool


def prepared(
    texts: Sequence[str],
    model: Model,
    encoder: EncoderLike | None,
    ignore: Iterable[str],
    settings: ThemeSettings,
    groups: int = 1,
    keep_slots: bool = False,
) -> Prepared:
    """At least as many texts as there are to be `groups` are left different, if they were.

    With `keep_slots`, messages that fill in a template differently stay different.
    """
    cape, cleaner = Cape(start := table_of(model)), Cleaner(ignored=_checked(ignore), repairs=True)
    if not any(map(has_words, texts)):
        raise CapeError("The texts have no words. Check the file, and its text column.")
    if settings["clean"]:
        cleaner, corpus = _thorough(cleaner, texts, table_of(cape), groups, keep_slots)
    else:
        corpus = Analysed.of(texts, cleaner)
    distinct = corpus.distinct()[0]
    if not distinct.has_words.any():
        raise CapeError("The texts have no words but those to ignore. Ignore fewer.")
    second = second_encoders(encoder, distinct)
    if settings["adapt"]:
        cape = cape.adapt(distinct, seed=settings["seed"])
    encoders = [table_of(cape), *second]
    stop_words = stop_words_of(distinct, cape.lang)
    general = table_of("default") if "adapted_from" in start.card else start
    opinions = holds_opinions(distinct, encoders[0], general)
    return Prepared(corpus, cleaner, encoders, stop_words, cape.lang, opinions)


def _checked(ignore: Iterable[str]) -> list[str]:
    words = [ignore] if isinstance(ignore, str) else list(ignore)
    for word in words:
        if not isinstance(word, str) or not word.strip():
            raise CapeError(f'ignore holds {word!r}. Give words or phrases, such as ["Acme"].')
    return words


def _thorough(
    plain: Cleaner, texts: Sequence[str], vectors: TextVectors, groups: int, keep_slots: bool
) -> tuple[Cleaner, Analysed]:
    """The most thorough cleaner that leaves enough to go by, and what it leaves."""
    from ..corpus.boilerplate import find_boilerplate, sample_messages

    sample = sample_messages(texts, light := replace(plain, addresses=True))
    forms, phrases = find_boilerplate(list(sample.values()), vectors)
    forms = {} if keep_slots else forms
    full = Cleaner.of(True, plain.ignored, forms, phrases, repairs=True)
    choices = [(full, max(groups, _FEWEST_LEFT))] * bool(forms or phrases) + [(light, groups)]
    for cleaner, needed in choices:
        corpus = Analysed.of(texts, partial(cleaner, read=sample))
        if len(np.unique(corpus.wordings[corpus.wordings > 0])) >= needed:
            break
    else:
        return plain, Analysed.of(texts, plain)
    if count := sum(without_addresses(text) != text for text in texts):
        log.info("Set aside the handles, links and addresses in %s.", counted(count, "texts"))
    if cleaner is full:
        _say("Set aside %s that texts repeat whatever their subject:", "passages", phrases)
        _say("Found %s, and read all the messages of each alike:", "templates", forms)
    return cleaner, corpus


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
