"""Noticing text in a language that a model was not made for."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count

import numpy as np

from ..corpus.packed import PackedCorpus
from ..errors import warn
from ..text.vocabulary import Vocabulary

_FUNCTION_WORDS = 500  # the commonest rows
_OWN_SHARE = 0.2  # of function words, in a text of the model's own language
_FEWEST_WORDS, _LONGEST_WORD = 8, 15
_SAMPLED_TEXTS, _SAMPLED_CHARS, _SAMPLED_WORDS = 16, 300, 1000
_EVERY = 256  # After so many calls, only one small call in so many is looked at.


class LanguageWatch:
    """Warns once for a model."""

    def __init__(self, vocabulary: Vocabulary, lang: str) -> None:
        self._vocabulary, self._lang = vocabulary, lang
        self._calls, self._quiet = count(), lang != "en"

    def see_pipeline(self, lang: str) -> None:
        if lang not in (self._lang, "xx"):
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

    def _see(self, text: str) -> None:
        if self._quiet:
            return
        rows = self._vocabulary.bags([text]).ids
        # This settles most texts, in a tenth of the time.
        plainly_own = self._is_function_word[rows].sum() >= _OWN_SHARE * len(rows)
        if not plainly_own and looks_foreign(text, self._vocabulary):
            self._warn("this text's seems to be another", "LANG")

    @cached_property
    def _is_function_word(self) -> np.ndarray:
        """For each row, and last for unknown words."""
        words = self._vocabulary.spelling.tobytes().split(b"\n", _FUNCTION_WORDS)[:-1]
        return np.pad(list(map(bytes.isalpha, words)), (0, len(self._vocabulary) + 1 - len(words)))

    def _warn(self, finding: str, lang: str) -> None:
        if not self._quiet:
            self._quiet = True
            warn(
                f"This model's language is English, and {finding}, so the vectors will be poor. "
                "Make a model from a few hundred of your texts: python -m spacy cape train CORPUS "
                f"OUT --from multilingual --lang {lang}"
            )


def looks_foreign(text: str, vocabulary: Vocabulary) -> bool:
    """Jargon has unknown words too, but only another language also has other function words."""
    found = zip(vocabulary.split(text), vocabulary.bags([text]).ids.tolist(), strict=True)
    spelled = [(word, row) for word, row in found if word.isalpha()]
    words, rows = [word for word, _ in spelled], np.array([row for _, row in spelled])
    if len(words) < max(_FEWEST_WORDS, 2 * text.count(",")):  # too short, or only a list
        return False
    common = (rows >= 0) & (rows < _FUNCTION_WORDS)
    other_script = np.array([word[0] >= "\u0370" for word in words])
    if other_script.mean() > 0.5:
        return bool(common.mean() < 0.1)
    short = np.array([len(word) <= 3 for word in words])
    unfamiliar = short.mean() > 0.1 and common[short].mean() < 0.4 and common.mean() < _OWN_SHARE
    return bool(unfamiliar and (rows < 0).mean() > 0.25)
