"""Noticing text in a language that a model was not made for."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from itertools import count

import numpy as np

from ...corpus.packed import PackedCorpus
from ...errors import LanguageWarning, warn
from ...text.languages import ANY_LANGUAGE, language_of, sample_of
from ...text.vocabulary import Vocabulary

_FUNCTION_WORDS = 500  # the commonest rows
_OWN_SHARE = 0.2  # of function words, in a text of the model's own language
_LONGEST_WORD, _QUOTED_CHARS = 15, 40
_SAMPLED_TEXTS, _SAMPLED_CHARS, _SAMPLED_WORDS = 16, 300, 1000
_EVERY = 256  # After so many calls, only one small call in so many is looked at.
_corpus_is_judged = ContextVar("corpus_is_judged", default=False)


class LanguageWatch:
    """Warns once for a model."""

    def __init__(self, vocabulary: Vocabulary, lang: str) -> None:
        self._vocabulary, self._lang = vocabulary, lang
        self._calls, self._quiet = count(), lang != "en"

    def foreign_language(self, sample: str) -> str | None:
        """The sample's language, unless it is English or the one that the model was trained on."""
        rows = self._vocabulary.bags([sample]).ids
        if self._is_function_word[rows].sum() >= _OWN_SHARE * len(rows):
            return None
        return None if (lang := language_of(sample)) == "en" else lang

    def see_pipeline(self, lang: str) -> None:
        if lang not in (self._lang, ANY_LANGUAGE):
            self._warn(f"the pipeline's is {lang!r}", lang)

    def see_texts(self, texts: Sequence[str]) -> None:
        call = next(self._calls)
        if self._quiet or (call > _EVERY > len(texts) and call % _EVERY):
            return
        spread = (text[:_SAMPLED_CHARS] for text in texts[:: len(texts) // _SAMPLED_TEXTS + 1])
        # A list of single words says nothing about a language.
        running = [text for text in spread if text.count(" ") > 1 or len(text) > _LONGEST_WORD]
        self._see(" ".join(running))

    def see_corpus(self, corpus: PackedCorpus) -> None:
        spread = corpus.words[:: len(corpus.words) // _SAMPLED_WORDS + 1]
        self._see(" ".join(corpus.vocabulary.words[word] for word in spread))

    @contextmanager
    def judging_whole(self, texts: Sequence[str]) -> Iterator[None]:
        """Judge a job's texts together, so that an odd one among them raises no warning."""
        self._see(sample_of(texts))
        token = _corpus_is_judged.set(True)
        try:
            yield
        finally:
            _corpus_is_judged.reset(token)

    def _see(self, sample: str) -> None:
        if not (self._quiet or _corpus_is_judged.get()) and (lang := self.foreign_language(sample)):
            seen = "another" if lang == ANY_LANGUAGE else repr(lang)
            opening = " ".join(sample[:_QUOTED_CHARS].split())
            self._warn(f'that of "{opening}…" seems to be {seen}', lang)

    @cached_property
    def _is_function_word(self) -> np.ndarray:
        """For each row, and last for unknown words."""
        first = self._vocabulary.spelling.tobytes().split(b"\n", _FUNCTION_WORDS)[:-1]
        spelled = [word.decode().isalpha() for word in first]
        return np.pad(spelled, (0, len(self._vocabulary) + 1 - len(spelled)))

    def _warn(self, finding: str, lang: str) -> None:
        if not self._quiet:
            self._quiet = True
            warn(
                f"This model's language is English, and {finding}, so the vectors will be poor. "
                "Make a model from a few hundred of your texts: python -m spacy cape train CORPUS "
                f"OUT --from multilingual --lang {lang}",
                LanguageWarning,
            )
