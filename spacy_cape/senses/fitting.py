"""Inducing senses from a corpus."""

import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from .._kernels.words import LONGEST_WORD
from .._util.files import cache_folder
from .._util.progress import log, progress
from .._util.vectors import unit_rows
from ..errors import CapeError
from ..text.folding import fold
from ..text.senses import Sense
from ..text.vectors import WordVectors
from ..text.vocabulary import Vocabulary
from ..text.words import PLAIN, can_have_senses
from .clarity import FIRST_CLUSTERS, clear_senses
from .clustering import METHODS, calibrated_tau, merged_senses
from .contexts import Contexts
from .encoder import TokenEncoder
from .gathering import gather_all, gather_commonest
from .inventory import Inventory, slimmed
from .light import LightTagger, fit_rule
from .sample import Sample, Uses
from .settings import SenseSettings

_CALIBRATION_WORDS = 1000
_EXAMPLES = 3
_MARKUP = re.compile(r"[\[\]{}<>|_]")


class WordSenses(NamedTuple):
    """One word's senses, the commonest first. If it has only one, that has just its centre."""

    centres: np.ndarray
    shares: list[float]
    examples: list[list[str]]
    rule: np.ndarray | None = None
    agreement: float = 1  # how often the rule gives a use that it has not seen its nearest centre


def fit_senses(
    texts: Iterable[str],
    encoder: TokenEncoder,
    name: str,
    vectors: WordVectors,
    stop_words: Collection[str],
    settings: SenseSettings,
) -> Inventory:
    """`name` is how to load the encoder again. Stop words get no senses and no vector."""
    stop_words = frozenset(map(fold, stop_words))
    scratch = cache_folder("encoded")
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=scratch) as file:
        sample = Sample(
            file, encoder.width, Contexts(vectors), settings["sample"], settings["seed"]
        )
        if settings["words"] is None:
            counts = gather_all(sample, texts, encoder, stop_words)
        else:
            counts = gather_commonest(sample, texts, encoder, stop_words, settings)
        counts = {w: c for w, c in counts.items() if len(f"{w}$0".encode()) <= LONGEST_WORD}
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
        found = dict(_each_word(sample, counts, set(candidates), {**settings, "tau": tau}))
    rules = {word: senses.rule for word, senses in found.items() if senses.rule is not None}
    if rules:
        agreement = np.mean([found[word].agreement for word in rules])
        log.info("On unseen uses, the light tagger agrees %.0f%% of the time.", 100 * agreement)
    vocabulary, examples = _entries(found, counts)
    if settings["words"] is None:
        centres = np.vstack([senses.centres for senses in found.values()])
    else:
        slim = (slimmed(found[word].centres) for word in rules)
        centres = np.vstack([np.zeros((0, encoder.width), np.int8), *slim])
    origin = name, encoder.fingerprint, encoder.window, tau
    light = LightTagger.of(vectors, rules)
    return Inventory(vocabulary, centres, examples, sorted(stop_words), *origin, light)


def senses_among(uses: Uses, settings: SenseSettings) -> WordSenses:
    """`settings` must give τ."""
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
    examples = [_examples(uses.snippets, column) for column in cosines.T]
    agreement = float(np.mean(unseen.argmax(axis=1) == nearest))
    return WordSenses(centres.astype(np.float16), shares.tolist(), examples, rule, agreement)


def _one_sense(uses: Uses) -> WordSenses:
    return WordSenses(unit_rows(uses.vectors.mean(axis=0, keepdims=True)).astype("f2"), [1], [])


def _examples(snippets: np.ndarray, cosines: np.ndarray) -> list[str]:
    nearest = snippets[np.argsort(-cosines)[: 3 * _EXAMPLES]]
    texts = dict.fromkeys(text.decode(errors="ignore") for text in nearest)
    return sorted(texts, key=lambda text: bool(_MARKUP.search(text)))[:_EXAMPLES]


def _each_word(
    sample: Sample, words: Collection[str], candidates: set[str], settings: SenseSettings
) -> Iterator[tuple[str, WordSenses]]:
    # Each word's problem is too small for threads to pay.
    with threadpool_limits(1), progress("Clustering", "words", len(words)) as advance:
        for word in words:
            uses = sample.read(word)
            # No two centres have a cosine below -1.
            divisible = word in candidates and settings["tau"] != -1
            yield word, senses_among(uses, settings) if divisible else _one_sense(uses)
            advance(1)


def _entries(
    found: dict[str, WordSenses], counts: dict[str, int]
) -> tuple[Vocabulary, dict[str, list[str]]]:
    entries, examples = {}, {}
    for word, senses in found.items():
        if senses.rule is None:
            entries[word] = counts[word]
        for number, shown in enumerate(senses.examples):
            entry = str(Sense(word, number))
            entries[entry], examples[entry] = round(counts[word] * senses.shares[number]), shown
    return Vocabulary.of(list(entries), list(entries.values()), True, tokenizer=PLAIN), examples
