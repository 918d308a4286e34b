"""Inducing senses from a corpus."""

import tempfile
from collections.abc import Callable, Collection, Iterable
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from .._util.files import cache_folder
from .._util.progress import log, progress
from .._util.vectors import unit_rows
from ..errors import CapeError
from ..text.folding import fold
from ..text.senses import Sense
from ..text.vocabulary import MAX_WORD_BYTES, Vocabulary
from ..text.words import can_have_senses
from .cache import encoded_shards
from .clustering import METHODS, calibrated_tau
from .encoder import Encoder
from .inventory import Inventory
from .sample import Sample
from .settings import SenseSettings

_MAX_WORDS = 100_000
_CALIBRATION_WORDS = 1000
_EXAMPLES = 3


def fit_senses(
    texts: Iterable[str],
    encoder: Encoder,
    name: str,
    stop_words: Collection[str],
    settings: SenseSettings,
) -> Inventory:
    """`name` is how to load the encoder again. Stop words get no senses and no vector."""
    stop_words = frozenset(map(fold, stop_words))
    scratch = cache_folder("encoded")
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=scratch) as file:
        sample = Sample(file, encoder.width, settings["sample"], settings["seed"])
        for shard, occurrences in encoded_shards(texts, encoder, stop_words):
            sample.add(shard, occurrences)
        counts = {
            word: count
            for word, count in sample.counts.most_common(_MAX_WORDS)
            if count > 1 and len(str(Sense(word, 0)).encode()) <= MAX_WORD_BYTES
        }
        candidates = [
            w for w, c in counts.items() if c >= settings["min_count"] and can_have_senses(w)
        ]
        if not candidates:
            raise CapeError(
                f"No word but stop words occurs {settings['min_count']} times in the corpus, "
                "so there are no senses to find. Give more text, or lower --min-count."
            )
        tau = settings["tau"]
        if tau is None:
            tau = calibrated_tau(sample.read(word)[0] for word in candidates[:_CALIBRATION_WORDS])
            log.info("τ is %.3f for this encoder.", tau)
        find_senses = partial(METHODS[settings["method"]], tau=tau, seed=settings["seed"])
        vocabulary, centres, examples = _cluster(
            sample, counts, set(candidates if tau > -1 else ()), find_senses
        )
    origin = name, encoder.fingerprint, encoder.window
    return Inventory(vocabulary, centres, examples, sorted(stop_words), *origin, tau)


def _cluster(
    sample: Sample, counts: dict[str, int], candidates: set[str], find_senses: Callable
) -> tuple[Vocabulary, np.ndarray, dict[str, list[str]]]:
    entries: dict[str, int] = {}
    centres, examples = [], {}
    # Each word's problem is too small for threads to pay.
    with threadpool_limits(1), progress("Clustering", "words", len(counts)) as advance:
        for word, count in counts.items():
            vectors, snippets = sample.read(word)
            senses = find_senses(vectors) if word in candidates else vectors[:1]
            if len(senses) == 1:
                entries[word] = count
                centres.append(unit_rows(vectors.mean(axis=0)).astype(np.float16))
            else:
                cosines = vectors @ senses.T
                for number, centre in enumerate(senses):
                    entry = str(Sense(word, number))
                    entries[entry] = round(count * (cosines.argmax(axis=1) == number).mean())
                    centres.append(centre.astype(np.float16))
                    nearest = dict.fromkeys(
                        snippets[np.argsort(-cosines[:, number])[: 3 * _EXAMPLES]]
                    )
                    examples[entry] = [text.decode(errors="ignore") for text in nearest][:_EXAMPLES]
            advance(1)
    return (
        Vocabulary.of(list(entries), list(entries.values()), True, rule=1),
        np.array(centres),
        examples,
    )
