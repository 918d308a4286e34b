"""Sense induction on CoarseWSD-20, by a transformer, the light tagger and the bundled senses."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import mode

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
from ...store.inventories import DEFAULT_SENSES, bundled_inventory
from ...text.vectors import WordVectors
from .. import peers
from ..context import Context
from ..data.ambiguous import TUNING_WORDS, AmbiguousWord, ambiguous_words
from ..results import Cell, Sheet, with_mean

_FOLDS, _LEAST_PROBABILITIES = 10, (0, 0.6, 0.8, 0.95)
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


def bundled_senses(context: Context) -> Iterator[Sheet]:
    """A word that the senses lack scores 0, and one with a single true sense is left out."""
    every, light = ambiguous_words(), bundled_inventory(DEFAULT_SENSES).light
    assert light
    parts = {"tuning": every[:TUNING_WORDS], "test": every[TUNING_WORDS:]}
    for part, words in parts.items():
        words = [word for word in words if len(set(word.senses)) > 1]
        rows = {"one sense a word": with_mean([0.0] * len(words))}
        rows[DEFAULT_SENSES] = with_mean(
            _scores(words, [senses_at(w, light.tags(w.sentences)) for w in words])
        )
        note = f"Adjusted Rand index of the light tagger on CoarseWSD-20's {part} words."
        columns = [*(word.word for word in words), "mean"]
        yield Sheet(f"The bundled senses: {part} words", note, columns, rows, 2)
    yield _calibration(words)


def _calibration(words: list[AmbiguousWord]) -> Sheet:
    light, tagged = bundled_inventory(DEFAULT_SENSES).light, []
    assert light
    for word in words:
        found = zip(word.starts, word.senses, light.tags(word.sentences), strict=True)
        own = [(t[2], true, t[3]) for start, true, tags in found for t in tags if t[0] == start]
        for sense in {sense for sense, _, _ in own}:
            meant = mode(true for k, true, _ in own if k == sense)
            tagged += [(said, true == meant) for k, true, said in own if k == sense]
    said, right = np.array(tagged, dtype=float).reshape(-1, 2).T
    rows = {
        f"min_probability = {least}": [100 * a.mean() for a in (kept, said[kept], right[kept])]
        for least in _LEAST_PROBABILITIES
        if (kept := said >= least).any()
    }
    note = "On the test words. A tag is right if its use has its sense's commonest true label."
    return Sheet("The senses' probabilities", note, ["% tagged", "% said", "% right"], rows)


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
    around = Contexts(vectors)
    contexts, guesses = around.at(every, places), np.zeros_like(taught)
    for fit, check in KFold(_FOLDS).split(taught):
        rule = fit_rule(contexts[fit], taught[fit], taught.max() + 1)[0]
        tags = LightTagger.of(around, {word.word: rule}).tags(word.sentences)
        guesses[check] = senses_at(word, tags)[check]
    return guesses


def senses_at(word: AmbiguousWord, tags: list[list[Tag]]) -> np.ndarray:
    """The sense of the word itself in each sentence. Untagged, it has the first."""
    pairs = zip(word.starts, tags, strict=True)
    return np.array([next((k for at, _, k, _ in own if at == start), 0) for start, own in pairs])


def _scores(words: list[AmbiguousWord], found: Guesses) -> list[float]:
    return [adjusted_rand_score(w.senses, g) for w, g in zip(words, found, strict=True)]


def _row(words: list[AmbiguousWord], tau: float | None, found: Guesses) -> list[Cell]:
    count = np.mean([len(set(guesses)) for guesses in found])
    return [tau, float(np.mean(_scores(words, found))), float(count)]
