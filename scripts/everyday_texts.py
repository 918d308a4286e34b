"""The openly licensed text that the default model learns from."""

import csv
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from spacy_cape.evaluate.data.labelled import files, named_rows, read_text
from spacy_cape.evaluate.data.sources import fetch
from spacy_cape.readers.reader import read_documents
from spacy_cape.readers.records import Reading
from spacy_cape.text.languages import stop_words
from spacy_cape.text.sentences import split_sentences
from spacy_cape.text.words import split_words

_ENCYCLOPEDIA = "wiki-train-2014"  # Its many short articles give the widest range of subjects.
_LISTED_WORDS, _SWAPPED_WORDS = 60_000, 10_000
_FIRST_EMOJI, _EMOJI = "\U0001f300", 700
_ASKING = r"(what|when|where|which|who|how|is|are|does|do|can|could)\b"
_SHORT_CHARS, _SHORT_WORDS = range(25, 130), range(3, 10)


def requests() -> list[str]:
    """What people ask of an assistant, of a support desk and of a search engine."""
    dialogues = (one for path in files("sgd", "*/*.json") for one in json.loads(path.read_bytes()))
    texts = [t["utterance"] for one in dialogues for t in one["turns"] if t["speaker"] == "USER"]
    for path in files("multidogo", "**/*.tsv"):
        rows = named_rows(path, delimiter="\t", quoting=csv.QUOTE_NONE)
        texts += [row["utterance"] or "" for row in rows]
    for path in files("queries", "*.tsv"):
        texts += [line.partition("\t")[0] for line in read_text(path).split("\n")]
    for path in files("nq-open", "*/*.jsonl"):
        texts += [json.loads(line)["question"] for line in read_text(path).strip().split("\n")]
    return distinct(texts)


def questions() -> list[str]:
    return [text for text in requests() if re.match(_ASKING, text, re.IGNORECASE)]


def comments() -> dict[str, list[str]]:
    """GoEmotions' comments with their emotions, without its test part, which a suite scores."""
    names = read_text(files("goemotions", "**/labels.txt")[0]).split()
    lines = (
        line.split("\t")
        for path in files("goemotions", "**/*.tsv")
        if path.stem != "test"
        for line in read_text(path).strip().split("\n")
    )
    return {
        re.sub(r"\[(NAME|RELIGION)\]", "", text): [names[int(n)] for n in emotions.split(",")]
        for text, emotions, _ in lines
    }


def facts(count: int) -> list[str]:
    """Short sentences of Wikipedia, a few from each article."""
    articles = read_documents(fetch(_ENCYCLOPEDIA), Reading())
    short = (islice(_short_sentences(article), 2) for article in articles)
    texts = distinct(sentence for some in short for sentence in some)
    return [texts[row] for row in np.random.default_rng(0).permutation(len(texts))[:count]]


def _short_sentences(article: str) -> Iterator[str]:
    sentences = (" ".join(sentence.split()) for sentence in split_sentences(article[:3000]))
    return (sentence for sentence in sentences if len(sentence) in _SHORT_CHARS)


def varied(texts: list[str], count: int) -> list[str]:
    """Short texts with words swapped for others, which shows many words in everyday company."""
    stop, random = stop_words("en"), np.random.default_rng(0)
    others = [word for word in typed_words()[:_SWAPPED_WORDS] if word not in stop]
    chances = 1 / (np.arange(len(others)) + _SWAPPED_WORDS / 20)
    drawn = iter(random.choice(others, count * _SHORT_WORDS.stop, p=chances / chances.sum()))
    frames = [w for w in map(str.split, map(str.lower, texts)) if len(w) in _SHORT_WORDS]

    def swapped(word: str) -> str:
        return (
            next(drawn) if word.isalpha() and word not in stop and random.random() < 0.7 else word
        )

    return [" ".join(map(swapped, frames[row])) for row in random.integers(len(frames), size=count)]


def distinct(texts: Iterable[str]) -> list[str]:
    """One text for each wording, whatever its numbers."""
    by_wording = {tuple(filter(str.isalpha, split_words(text))): text for text in texts}
    return [text for wording, text in by_wording.items() if wording]


def typed_words() -> list[str]:
    """The words and emoji that people type most, commonest first."""
    import wordfreq

    every = list(wordfreq.iter_wordlist("en"))
    emoji = [word for word in every if word >= _FIRST_EMOJI][:_EMOJI]
    split = map(split_words, wordfreq.top_n_list("en", _LISTED_WORDS) + emoji)
    single = (words[0] for words in split if len(words) == 1)
    return list(dict.fromkeys(w for w in single if (w.isascii() and w.isalpha()) or is_emoji(w)))


def is_emoji(word: str) -> bool:
    return unicodedata.category(word[0]) == "So" and len(word) == 1


def spoken(text: str) -> str:
    """With each emoji's name in its place, since the teachers know no emoji."""
    names = (f" {unicodedata.name(c, '').lower()} " if is_emoji(c) else c for c in text)
    return text if text.isascii() else "".join(names)
