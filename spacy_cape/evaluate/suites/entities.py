"""spaCy's entity recognizer on the aspect terms of restaurant reviews, with and without vectors."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from .. import peers
from ..context import CAPE, Context
from ..data.labelled import files
from ..data.sources import Unavailable
from ..results import Sheet

_SENTENCES, _SEEDS, _EPOCHS, _BATCH = 500, 3, 12, 16
_CONFIG = Path("configs/ner.cfg")
_SPACYS = {"@vectors": "spacy.Vectors.v1"}
Aspects = list[tuple[str, list[tuple[int, int]]]]


def entities(context: Context) -> Iterator[Sheet]:
    if not _CONFIG.is_file():
        raise Unavailable(f"{_CONFIG} is not here. Run this in a clone of the repository.")
    train, test = aspects("Train"), aspects("Test")
    vectors: dict[str, Any] = {"no vectors": None}
    for name in ("en_core_web_lg", *context.pipelines):
        if host := context.attempt(name, partial(peers.installed_pipeline, name)):
            vectors[name] = host.vocab.vectors
    vectors[CAPE] = context.model
    rows = {}
    for row, own in vectors.items():
        scores = [f_score(own, train, test, seed) for seed in range(_SEEDS)]
        rows[row] = [*scores, float(np.mean(scores))]
    note = f"F on {len(test):,} sentences, after {_EPOCHS} passes over {_SENTENCES}."
    yield Sheet("Entities", note, [*(f"seed {seed}" for seed in range(_SEEDS)), "mean"], rows)


def aspects(part: str) -> Aspects:
    root = ElementTree.parse(files("restaurants", f"**/*_{part}*.xml")[0])
    return [
        (
            sentence.findtext("text", ""),
            [(int(a.attrib["from"]), int(a.attrib["to"])) for a in sentence.iter("aspectTerm")],
        )
        for sentence in root.iter("sentence")
    ]


def f_score(vectors: Any, train: Aspects, test: Aspects, seed: int) -> float:
    """`vectors` are a CAPE model's name, spaCy's own, or None."""
    import spacy

    spacy.util.fix_random_seed(seed)
    config, random = spacy.util.load_config(_CONFIG), np.random.default_rng(seed)
    if isinstance(vectors, str):
        config["nlp"]["vectors"]["model"] = vectors
    else:
        config["nlp"]["vectors"] = _SPACYS
        embed = config["components"]["ner"]["model"]["tok2vec"]["embed"]
        embed["include_static_vectors"] = vectors is not None
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    if vectors is not None and not isinstance(vectors, str):
        nlp.vocab.vectors = vectors
    examples = [_example(nlp, *train[row]) for row in random.permutation(len(train))[:_SENTENCES]]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(_EPOCHS):
        shuffled = [examples[row] for row in random.permutation(len(examples))]
        for batch in spacy.util.minibatch(shuffled, _BATCH):
            nlp.update(batch, sgd=optimizer, drop=config["training"]["dropout"])
    return 100 * (nlp.evaluate([_example(nlp, *own) for own in test])["ents_f"] or 0)


def _example(nlp: Any, text: str, places: list[tuple[int, int]]) -> Any:
    from spacy.training import Example
    from spacy.util import filter_spans

    gold = nlp.make_doc(text)
    spans = (gold.char_span(*place, "ASPECT", alignment_mode="expand") for place in places)
    gold.ents = filter_spans(list(filter(None, spans)))
    return Example(nlp.make_doc(text), gold)
