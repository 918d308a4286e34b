"""Other ways to turn texts into vectors. None of them is a dependency."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._util.vectors import rarity
from ..errors import CapeError
from ..senses.encoder import TokenEncoder
from ..senses.int8 import Int8Encoder
from ..senses.sentences import SentenceEncoder
from ..text.vectors import Encoder
from ..text.vocabulary import Vocabulary, count_words
from ..text.words import split_words
from .data.sources import Unavailable

Encode = Callable[[Sequence[str]], np.ndarray]
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MPNET = "sentence-transformers/all-mpnet-base-v2"
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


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

    def encode(texts: Sequence[str]) -> np.ndarray:
        order = np.argsort(list(map(len, texts)))  # A batch is padded to its longest text.
        return model.embed([texts[row] for row in order])[np.argsort(order)]

    return encode


def model2vec_engine(dim: int) -> Any:
    """At its fastest: the Rust engine over a random int8 table, with no normalising."""
    module, tokenizers = peer_module("model2vec"), peer_module("tokenizers").Tokenizer
    file = Path(MINILM, "tokenizer.json")
    tokenizer = (
        tokenizers.from_file(str(file)) if file.exists() else tokenizers.from_pretrained(MINILM)
    )
    tokenizer.no_padding()
    tokenizer.no_truncation()
    shape = tokenizer.get_vocab_size(), dim
    vectors = np.random.default_rng(0).integers(-127, 128, shape, np.int8)
    return module.StaticModel(vectors, tokenizer, normalize=False, max_length=None)


@cache
def installed_pipeline(name: str) -> Any:
    import spacy

    try:
        return spacy.load(name)
    except (OSError, ImportError) as error:
        raise MissingPeer(f"{name} is not installed, and is no pipeline's folder.") from error


def spacy_pipeline(name: str) -> Encode:
    nlp = installed_pipeline(name)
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
def transformer(name: str, int8: bool = False) -> TokenEncoder:
    if int8:
        peer_module("ctranslate2")
    try:
        return (Int8Encoder if int8 else TokenEncoder).load(name)
    except CapeError as error:
        raise MissingPeer(str(error)) from error


def sentence_encoder(name: str) -> SentenceEncoder:
    return SentenceEncoder(transformer(name))


def cached_encoder(name: str) -> Encoder:
    """For `encoder=`. It gives what the name would, but each text is encoded once and for all."""
    return SimpleNamespace(encode=sentence_encoder(name).encode_cached)


def minilm(cached: bool = True) -> Encode:
    encoder = sentence_encoder(MINILM)
    return encoder.encode_cached if cached else encoder.encode


def vader() -> Encode:
    judge = peer_module("vaderSentiment.vaderSentiment").SentimentIntensityAnalyzer()
    return lambda texts: np.array([judge.polarity_scores(text)["compound"] for text in texts])


def sentiment_model() -> Encode:
    """How much likelier each text is to be positive than negative."""
    try:
        judge = peer_module("transformers").pipeline("text-classification", SENTIMENT, device="cpu")
    except OSError as error:
        raise MissingPeer(f"{SENTIMENT} could not be loaded.") from error

    def scores(texts: Sequence[str]) -> np.ndarray:
        order = np.argsort(list(map(len, texts)))  # A batch is padded to its longest text.
        found = judge([texts[row] for row in order], batch_size=32, truncation=True)
        signed = [(own["score"] - 0.5) * (1 if own["label"] == "POSITIVE" else -1) for own in found]
        return np.array(signed)[np.argsort(order)]

    return scores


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
