"""Other ways to turn texts into vectors. None of them is a dependency."""

import hashlib
import logging
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from .._util.files import cache_folder
from .._util.vectors import rarity
from ..errors import CapeError
from ..senses.encoder import Encoder
from ..text.vocabulary import Vocabulary, count_words
from ..text.words import split_words
from .data.sources import Unavailable

Encode = Callable[[Sequence[str]], np.ndarray]
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_MINILM_PIECES = 256


class MissingPeer(Unavailable):
    """A peer that is not installed."""


def peer_module(name: str) -> Any:
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    try:
        return import_module(name)
    except ImportError as error:
        raise MissingPeer(f"{name} is not installed. Install the benchmark extra.") from error
    finally:  # WordLlama sets up logging for the whole program.
        root.handlers[:] = handlers
        root.setLevel(level)


def random_vectors(dim: int) -> Encode:
    """The plain mean of one fixed Gaussian vector a word."""

    @cache
    def vector(word: str) -> np.ndarray:
        seed = int.from_bytes(hashlib.sha256(word.encode()).digest()[:8])
        return np.random.default_rng(seed).standard_normal(dim, dtype=np.float32)

    def encode(texts: Sequence[str]) -> np.ndarray:
        vocabulary, bags = count_words(texts)
        sums = bags.sums(np.array([*map(vector, vocabulary.words), np.zeros(dim, np.float32)]))
        return sums / np.maximum(bags.lengths, 1)[:, None]

    return encode


@cache
def wordllama_model() -> Any:
    module = peer_module("wordllama")
    return module.WordLlama.load(cache_dir=Path(module.__file__).parent, disable_download=True)


def wordllama() -> Encode:
    model = wordllama_model()
    return lambda texts: model.embed(list(texts))


@cache
def spacy_pipeline(name: str) -> Encode:
    import spacy

    try:
        nlp = spacy.load(name)
    except OSError as error:
        raise MissingPeer(f"{name} is not installed, and is no pipeline's folder.") from error
    # Taggers and parsers do not change static vectors, and would take nearly all the time.
    idle = {"tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer", "ner"}
    disable = idle & set(nlp.pipe_names) if len(nlp.vocab.vectors) else set()
    width = len(nlp("word").vector)
    if not width:
        raise CapeError(f"The peer {name} gives no doc.vector. Choose a pipeline with vectors.")

    def encode(texts: Sequence[str]) -> np.ndarray:
        docs = nlp.pipe(texts, disable=list(disable))
        return np.array([doc.vector if len(doc) else np.zeros(width) for doc in docs], "f4")

    return encode


@cache
def transformer(name: str) -> Encoder:
    try:
        return Encoder.load(name)
    except CapeError as error:
        raise MissingPeer(str(error)) from error


def minilm(cached: bool = True) -> Encode:
    """As sentence-transformers runs it: the mean over a text's first 256 pieces."""
    encoder = transformer(MINILM)

    def encode(texts: Sequence[str]) -> np.ndarray:
        pieces = encoder.tokenizer(list(texts), truncation=True, max_length=_MINILM_PIECES)
        ids, out = pieces["input_ids"], np.empty((len(texts), encoder.width), dtype=np.float32)
        order = np.argsort(list(map(len, ids)))
        for batch in np.array_split(order, -(-len(order) // 16)):
            for row, states in zip(batch, encoder.forward([ids[r] for r in batch]), strict=True):
                out[row] = states[: len(ids[row])].mean(axis=0)
        return out

    return _remembered(encode, encoder.fingerprint) if cached else encode


def _remembered(encode: Encode, name: str) -> Encode:
    def remembering(texts: Sequence[str]) -> np.ndarray:
        cache_folder("peers").mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(cache_folder("peers") / name, timeout=60)) as store:
            store.execute("create table if not exists vectors (text primary key, vector)")
            query = "select vector from vectors where text = ?"
            new = [t for t in dict.fromkeys(texts) if not store.execute(query, [t]).fetchone()]
            if new:
                rows = list(zip(new, map(np.ndarray.tobytes, encode(new)), strict=True))
                store.executemany("insert or ignore into vectors values (?, ?)", rows)
                store.commit()
            found = (store.execute(query, [text]).fetchone()[0] for text in texts)
            return np.array([np.frombuffer(vector, dtype=np.float32) for vector in found])

    return remembering


def word2vec(texts: Sequence[str], dim: int, epochs: int) -> tuple[Vocabulary, np.ndarray]:
    """gensim's skip-gram on one thread, over our words."""
    model = peer_module("gensim.models").Word2Vec(
        [split_words(text) for text in texts],
        vector_size=dim,
        sg=1,
        epochs=epochs,
        min_count=3,
        workers=1,
    )
    words = model.wv.index_to_key
    return Vocabulary.of(words, [model.wv.get_vecattr(w, "count") for w in words]), model.wv.vectors


def weighted_mean(vocabulary: Vocabulary, vectors: np.ndarray, weights: np.ndarray) -> Encode:
    weighted = (vectors * weights[:, None]).astype(np.float32)
    return lambda texts: vocabulary.known_bags(texts).sums(weighted)


def sif_mean(vocabulary: Vocabulary, vectors: np.ndarray) -> Encode:
    """Centred, and weighted by smooth inverse frequency."""
    weights = rarity(vocabulary.counts)
    centre = np.average(vectors, axis=0, weights=weights * vocabulary.counts)
    return weighted_mean(vocabulary, vectors - centre, weights)
