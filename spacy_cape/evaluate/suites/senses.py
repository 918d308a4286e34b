"""Sense induction on CoarseWSD-20, by a transformer, the light tagger and the bundled senses."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import KFold

from ..._util.settings import settled
from ...senses.cache import encode_cached
from ...senses.clustering import METHODS, calibrated_tau
from ...senses.contexts import Contexts, Words
from ...senses.encoder import TokenEncoder
from ...senses.light import LightTagger, Tag, fit_rule
from ...senses.settings import DEFAULT_ENCODER, SenseSettings
from ...store.inventories import bundled_inventory
from ...text.vectors import WordVectors
from .. import peers
from ..context import Context
from ..data.ambiguous import TUNING_WORDS, AmbiguousWord, ambiguous_words
from ..results import Cell, Sheet, with_mean

_FOLDS = 10
Guesses = Sequence[np.ndarray]  # for each word, its sense in each sentence


def senses(context: Context) -> Iterator[Sheet]:
    words = ambiguous_words()[TUNING_WORDS:]
    plain = [np.zeros_like(word.senses) for word in words]
    rows = {"one sense a word": _row(words, None, plain)}
    getters = {
        "BERT in 8 bits": lambda: peers.transformer(DEFAULT_ENCODER, int8=True),
        "MiniLM": lambda: peers.transformer(peers.MINILM),
    }
    for name, encoder in context.available(getters).items():
        occurrences, tau = encoded_words(words, encoder)
        for method, find in METHODS.items():
            found = [(v @ find(v, tau, 0).T).argmax(axis=1) for v in occurrences]
            rows[f"{name}, {method}"] = _row(words, tau, found)
            light = [light_guesses(context.table, *pair) for pair in zip(words, found, strict=True)]
            rows[f"{name}, {method}, light tagger"] = _row(words, tau, light)
    true_count = np.mean([len(set(word.senses)) for word in words])
    yield Sheet(
        "Sense induction",
        f"The {len(words)} words of CoarseWSD-20 not used for tuning, in up to 250 sentences each. "
        f"They have {true_count:.1f} senses on average. Neither k nor τ is given. The light tagger "
        f"tags each of {_FOLDS} folds after fitting on the others.",
        ["τ", "adjusted Rand index", "senses found"],
        rows,
        (2, 2, 1),
    )
    yield _bundled(words)


def _bundled(words: list[AmbiguousWord]) -> Sheet:
    inventory = bundled_inventory()
    assert inventory.light
    covered = [word for word in words if inventory.covers(word.word)]
    lacking = [word.word for word in words if not inventory.covers(word.word)]
    guesses = {
        "one sense a word": [np.zeros_like(word.senses) for word in covered],
        "the bundled senses": [senses_at(w, inventory.light.tags(w.sentences)) for w in covered],
    }
    return Sheet(
        "The bundled senses",
        "Adjusted Rand index of the light tagger on those of the same words that the bundled "
        f"senses cover. They lack: {', '.join(lacking) or 'none'}.",
        [*(word.word for word in covered), "mean"],
        {row: with_mean(_scores(covered, found)) for row, found in guesses.items()},
        2,
    )


def encoded_words(
    words: list[AmbiguousWord], encoder: TokenEncoder
) -> tuple[list[np.ndarray], float]:
    """Each word's vectors, and τ as `fit-senses` would calibrate it on these sentences."""
    from spacy.lang.en import STOP_WORDS

    wanted, every = [], defaultdict(list)
    for word in words:
        found = encode_cached(word.sentences, encoder, ())
        is_target = found.spans[:, 0] == np.array(word.starts)[found.owners]
        wanted.append(found.vectors[is_target].astype(np.float32))
        for text, vector in zip(found.words(word.sentences), found.vectors, strict=True):
            if text.isalpha() and text not in STOP_WORDS:
                every[text].append(vector)
    fewest = settled(SenseSettings)["min_count"]
    common = (np.array(v, "f4") for v in every.values() if len(v) >= fewest)
    return wanted, calibrated_tau(common)


def light_guesses(vectors: WordVectors, word: AmbiguousWord, taught: np.ndarray) -> np.ndarray:
    """Each sentence's sense, by a light tagger that was fitted on other sentences."""
    every = Words.of(word.sentences)
    places = every.places(range(len(taught)), np.array(word.starts))
    contexts, guesses = Contexts(vectors).at(every, places), np.zeros_like(taught)
    for fit, check in KFold(_FOLDS).split(taught):
        rule = fit_rule(contexts[fit], taught[fit], taught.max() + 1)[0]
        tags = LightTagger.of(vectors, {word.word: rule}).tags(word.sentences)
        guesses[check] = senses_at(word, tags)[check]
    return guesses


def senses_at(word: AmbiguousWord, tags: list[list[Tag]]) -> np.ndarray:
    """The sense of the word itself in each sentence. Untagged, it has the first."""
    pairs = zip(word.starts, tags, strict=True)
    return np.array([next((k for at, _, k in own if at == start), 0) for start, own in pairs])


def _scores(words: list[AmbiguousWord], found: Guesses) -> list[float]:
    return [adjusted_rand_score(w.senses, g) for w, g in zip(words, found, strict=True)]


def _row(words: list[AmbiguousWord], tau: float | None, found: Guesses) -> list[Cell]:
    count = np.mean([len(set(guesses)) for guesses in found])
    return [tau, float(np.mean(_scores(words, found))), float(count)]
