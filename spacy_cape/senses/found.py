"""From what was found for each word to an inventory."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .._util.progress import log
from ..text.privacy import masked
from ..text.senses import Sense
from ..text.vocabulary import Vocabulary
from ..text.words import PLAIN
from .contexts import Contexts
from .encoder import TokenEncoder
from .inventory import Inventory, slimmed
from .light import LightTagger, fit_sharpness

_EXAMPLES = 3
_MARKUP = re.compile(r"[\[\]{}<>|_]")


class WordSenses(NamedTuple):
    """One word's senses, the commonest first. If it has only one, that has just its centre."""

    centres: np.ndarray
    shares: Sequence[float] = ()
    examples: Sequence[list[str]] = ()
    names: Sequence[str] = ()
    rule: np.ndarray = np.zeros((0, 0))
    capitals: np.ndarray = np.zeros(0, np.float32)  # if the rule goes by them
    unseen: np.ndarray = np.zeros((0, 0))  # some uses' scores, by rules that had not seen them
    senses: np.ndarray = np.zeros(0, int)  # of those uses, to the transformer


def examples_among(snippets: np.ndarray, typical: np.ndarray) -> list[str]:
    nearest = snippets[np.argsort(-typical)[: 3 * _EXAMPLES]]
    texts = dict.fromkeys(text.decode(errors="ignore") for text in nearest)
    return sorted(texts, key=lambda text: bool(_MARKUP.search(text)))[:_EXAMPLES]


def inventory_from(
    found: Mapping[str, WordSenses],
    counts: Mapping[str, int],
    contexts: Contexts,
    ignored: list[str],
    name: str,
    encoder: TokenEncoder,
    tau: float,
    slim: bool,
) -> Inventory:
    """`name` is how to load the encoder again. If `slim`, a word with one sense has no centre."""
    entries, examples, names = {}, {}, {}
    for word, own in found.items():
        if not own.shares:
            entries[word] = counts[word]
        for number, share in enumerate(own.shares):
            entry = str(Sense(word, number))
            entries[entry] = round(counts[word] * share)
            examples[entry], names[entry] = own.examples[number], own.names[number]
    vocabulary = Vocabulary.of(list(entries), list(entries.values()), True, tokenizer=PLAIN)
    divided = {word: own for word, own in found.items() if own.shares}
    if slim:
        rows = (slimmed(own.centres) for own in divided.values())
        centres = np.vstack([np.zeros((0, encoder.width), np.int8), *rows])
    else:
        centres = np.vstack([own.centres for own in found.values()])
    origin = name, encoder.fingerprint, encoder.window, tau
    light = light_tagger(divided, contexts)
    examples = {entry: list(map(masked, own)) for entry, own in examples.items()}
    return Inventory(vocabulary, centres, examples, ignored, *origin, light, names=names)


def light_tagger(divided: Mapping[str, WordSenses], contexts: Contexts) -> LightTagger:
    tests = [(own.unseen, own.senses) for own in divided.values() if len(own.senses)]
    if tests:
        agreement = np.mean([np.mean(scores.argmax(axis=1) == right) for scores, right in tests])
        log.info("On unseen uses, the light tagger agrees %.0f%% of the time.", 100 * agreement)
    sharpness = fit_sharpness(tests)
    rules = {word: sharpness * own.rule for word, own in divided.items()}
    capitals = np.concatenate(
        [np.zeros(0, np.float32), *(own.capitals for own in divided.values())]
    )
    return LightTagger.of(contexts, rules, capitals if len(capitals) else None, calibrated=True)
