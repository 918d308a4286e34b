"""Sense induction on CoarseWSD-20."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from sklearn.metrics import adjusted_rand_score

from ..._util.settings import settled
from ...senses.cache import encode_cached
from ...senses.clustering import METHODS, calibrated_tau
from ...senses.encoder import Encoder
from ...senses.settings import DEFAULT_ENCODER, SenseSettings
from .. import peers
from ..context import Context
from ..data.ambiguous import TUNING_WORDS, AmbiguousWord, ambiguous_words
from ..results import Cell, Sheet


def senses(context: Context) -> Iterator[Sheet]:
    words = ambiguous_words()[TUNING_WORDS:]
    rows: dict[str, list[Cell]] = {"one sense a word": [None, _mean_ari(words, None), 1]}
    for name, encoder in context.each((DEFAULT_ENCODER, peers.MINILM), peers.transformer).items():
        occurrences, tau = _encoded(words, encoder)
        for method, find in METHODS.items():
            centres = [find(vectors, tau, 0) for vectors in occurrences]
            found = [(v @ c.T).argmax(axis=1) for v, c in zip(occurrences, centres, strict=True)]
            count = float(np.mean(list(map(len, centres))))
            rows[f"{name.partition('/')[2]}, {method}"] = [tau, _mean_ari(words, found), count]
    true_count = np.mean([len(set(word.senses)) for word in words])
    yield Sheet(
        "Sense induction",
        f"The {len(words)} words of CoarseWSD-20 not used for tuning, in up to 250 sentences each. "
        f"They have {true_count:.1f} senses on average. Neither k nor τ is given.",
        ["τ", "adjusted Rand index", "senses found"],
        rows,
        (2, 2, 1),
    )


def _encoded(words: list[AmbiguousWord], encoder: Encoder) -> tuple[list[np.ndarray], float]:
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


def _mean_ari(words: list[AmbiguousWord], found: list[np.ndarray] | None) -> float:
    guesses = found or [np.zeros_like(word.senses) for word in words]
    return float(
        np.mean([adjusted_rand_score(w.senses, g) for w, g in zip(words, guesses, strict=True)])
    )
