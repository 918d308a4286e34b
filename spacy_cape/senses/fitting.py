"""Inducing senses from a corpus."""

import tempfile
from collections.abc import Collection, Iterable, Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from .._kernels.words import LONGEST_WORD
from .._util.cache import private_cache
from .._util.progress import log, progress
from .._util.vectors import unit_rows
from ..errors import CapeError
from ..text.folding import fold
from ..text.vectors import WordVectors
from ..text.words import can_have_senses
from .clarity import FIRST_CLUSTERS, clear_senses
from .clustering import METHODS, calibrated_tau, merged_senses
from .contexts import Contexts
from .encoder import TokenEncoder
from .found import WordSenses, examples_among, inventory_from
from .gathering import gather_all, gather_commonest
from .inventory import Inventory
from .light import fit_rule
from .naming import keywords
from .sample import Sample, Uses
from .settings import SenseSettings

_CALIBRATION_WORDS = 1000


def fit_senses(
    texts: Iterable[str],
    encoder: TokenEncoder,
    name: str,
    vectors: WordVectors,
    stop_words: Collection[str],
    settings: SenseSettings,
    keep_private: bool = False,
) -> Inventory:
    """`name` is how to load the encoder again. Stop words get no senses and no vector."""
    stop_words = frozenset(map(fold, stop_words))
    with tempfile.TemporaryFile(dir=private_cache("encoded")) as file:
        sample = Sample(
            file, encoder.width, Contexts(vectors), settings["sample"], settings["seed"]
        )
        if settings["words"] is None:
            counts = gather_all(sample, texts, encoder, stop_words)
        else:
            counts = gather_commonest(sample, texts, encoder, stop_words, settings)
        counts = {
            w: c
            for w, c in counts.items()
            if len(f"{w}$0".encode()) <= LONGEST_WORD and (keep_private or sample.is_public(w))
        }
        candidates = [
            w for w in counts if sample.counts[w] >= settings["min_count"] and can_have_senses(w)
        ]
        if not candidates:
            raise CapeError(
                f"No word but stop words occurs {settings['min_count']} times in the corpus, "
                "so there are no senses to find. Give more text, or lower --min-count."
            )
        tau = settings["tau"]
        if tau is None:
            tau = calibrated_tau(sample.read(w).vectors for w in candidates[:_CALIBRATION_WORDS])
            log.info("τ is %.3f for this encoder.", tau)
        clustered = _each_word(
            sample, counts, set(candidates), stop_words, {**settings, "tau": tau}
        )
        found = dict(clustered)
    slim = settings["words"] is not None
    return inventory_from(
        found, counts, sample.contexts, sorted(stop_words), name, encoder, tau, slim
    )


def _senses_among(
    uses: Uses, vectors: WordVectors, unwanted: Collection[str], settings: SenseSettings
) -> WordSenses:
    """`settings` must give τ. The `unwanted` words are kept out of names."""
    tau = settings["tau"]
    assert tau is not None
    if settings["clarity"] and settings["method"] == "merge":
        centres = merged_senses(uses.vectors, tau, settings["seed"], FIRST_CLUSTERS)
    else:
        centres = METHODS[settings["method"]](uses.vectors, tau, settings["seed"])
    if settings["clarity"]:
        centres = clear_senses(uses, centres, tau, settings["clarity"])
    if len(centres) == 1:
        return _one_sense(uses)
    cosines = uses.vectors @ centres.T
    nearest = cosines.argmax(axis=1)
    rule, unseen = fit_rule(uses.contexts, nearest, len(centres))
    shares = np.bincount(nearest, minlength=len(centres)) / len(nearest)
    examples = [examples_among(uses.snippets, column) for column in cosines.T]
    names = []
    for sense, weights in enumerate(rule):
        texts = [text.decode(errors="ignore") for text in uses.snippets[nearest == sense]]
        names.append(", ".join(keywords(texts, weights[: vectors.dim], vectors, unwanted, 2)))
    own = centres.astype(np.float16), shares.tolist(), examples, names, rule
    return WordSenses(*own, unseen=unseen, senses=nearest)


def _one_sense(uses: Uses) -> WordSenses:
    return WordSenses(unit_rows(uses.vectors.mean(axis=0, keepdims=True)).astype("f2"))


def _each_word(
    sample: Sample,
    words: Collection[str],
    candidates: set[str],
    stop_words: frozenset[str],
    settings: SenseSettings,
) -> Iterator[tuple[str, WordSenses]]:
    # Each word's problem is too small for threads to pay.
    with threadpool_limits(1), progress("Clustering", "words", len(words)) as advance:
        for word in words:
            uses = sample.read(word)
            # No two centres have a cosine below -1.
            if word in candidates and settings["tau"] != -1:
                yield (
                    word,
                    _senses_among(uses, sample.contexts.vectors, stop_words | {word}, settings),
                )
            else:
                yield word, _one_sense(uses)
            advance(1)
