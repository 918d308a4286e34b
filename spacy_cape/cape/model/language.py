"""Noticing text in a language that a model was not made for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count

from ...corpus.packed import PackedCorpus
from ...corpus.spans import joined_words
from ...errors import LanguageWarning, warn
from ...text.languages import ANY_LANGUAGE, language_of, sample_of
from ...text.vocabulary import Vocabulary

_FUNCTION_WORDS = 500  # the commonest rows
_OWN_SHARE = 0.2  # of function words, in a text of the model's own language
_LONGEST_WORD, _QUOTED_CHARS = 15, 40
_SAMPLED_TEXTS, _SAMPLED_CHARS, _SAMPLED_WORDS = 16, 300, 60
_EVERY = 256  # After so many calls, only one small call in so many is looked at.
_corpus_is_judged = ContextVar("corpus_is_judged", default=False)


def guessed_language(vocabulary: Vocabulary, texts: Sequence[str]) -> str:
    """For a model with no lexicon. It is English, too, if the model was trained on it."""
    sample = " ".join(texts)
    first = vocabulary.spelling[: vocabulary.starts[: _FUNCTION_WORDS + 1][-1]].tobytes().decode()
    common, words = set(filter(str.isalpha, first.split())), vocabulary.split(sample)
    own = sum(word in common for word in words) >= _OWN_SHARE * len(words)
    return "en" if own else language_of(sample)


class LanguageWatch:
    """Warns once for a model that reads English, of a language that it does not read."""

    def __init__(
        self, readable: Sequence[str], language_of: Callable[[Sequence[str]], str]
    ) -> None:
        self._readable, self._language_of = readable, language_of
        self._calls, self._quiet = count(), "en" not in readable

    def foreign_language(self, sample: Sequence[str]) -> str | None:
        """The sample's main language, unless the model reads it."""
        return None if (lang := self._language_of(sample)) in self._readable else lang

    def see_pipeline(self, lang: str) -> None:
        if lang not in (*self._readable, ANY_LANGUAGE):
            self._warn(f"the pipeline's is {lang!r}", lang)

    def see_texts(self, texts: Sequence[str]) -> None:
        call = next(self._calls)
        if self._quiet or (call > _EVERY > len(texts) and call % _EVERY):
            return
        spread = (text[:_SAMPLED_CHARS] for text in texts[:: len(texts) // _SAMPLED_TEXTS + 1])
        # A list of single words says nothing about a language.
        running = [text for text in spread if text.count(" ") > 1 or len(text) > _LONGEST_WORD]
        self._see(running)

    def see_corpus(self, corpus: PackedCorpus) -> None:
        spread = range(len(corpus.documents) - 1)[:: len(corpus.documents) // _SAMPLED_TEXTS + 1]
        openings = (corpus.document_bags(n, n + 1).ids[:_SAMPLED_WORDS] for n in spread)
        self._see([joined_words(corpus.vocabulary.select(ids).words) for ids in openings])

    @contextmanager
    def judging_whole(self, texts: Sequence[str]) -> Iterator[None]:
        """Judge a job's texts together, so that an odd one among them raises no warning."""
        self._see(sample_of(texts))
        token = _corpus_is_judged.set(True)
        try:
            yield
        finally:
            _corpus_is_judged.reset(token)

    def _see(self, sample: Sequence[str]) -> None:
        if not (self._quiet or _corpus_is_judged.get()) and (lang := self.foreign_language(sample)):
            seen = "another" if lang == ANY_LANGUAGE else repr(lang)
            opening = " ".join(" ".join(sample)[:_QUOTED_CHARS].split())
            self._warn(f'that of "{opening}…" seems to be {seen}', lang)

    def _warn(self, finding: str, lang: str) -> None:
        if not self._quiet:
            self._quiet, many = True, len(self._readable) > 1
            own = "This model lacks some languages" if many else "This model's language is English"
            warn(
                f"{own}, and {finding}, so the vectors will be poor. "
                "Make a model from a few hundred of your texts: python -m spacy cape train CORPUS "
                f"OUT --from multilingual --lang {lang}",
                LanguageWarning,
            )
