"""A model for another language, from the few hundred unlabelled sentences of SIB-200."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from ...api import teachers
from ...api.cape import Cape
from .. import peers
from ..context import Context
from ..data.labelled import SIB_SETS, labelled
from ..results import Sheet, by_set
from .five_shots import five_shot_accuracy

_OURS = "CAPE, from multilingual"


def languages(context: Context) -> Iterator[Sheet]:
    teacher = peers.sentence_encoder(teachers.MULTILINGUAL_ENCODER).encode_cached
    scores: dict[str, dict[str, float]] = {}
    english = Context("en_cape_wiki_2")
    for name, data in context.each(SIB_SETS, labelled).items():
        started = time.monotonic()
        made = Cape.train(data.train, teacher="multilingual", lang="xx")
        seconds = time.monotonic() - started
        rows: dict[str, peers.Encode] = {
            "character TF-IDF": _character_tf_idf(data.train),
            "the English model, adapted": english.adapted(name).encode,
            _OURS: made.encode,
            "its teacher": teacher,
        }
        scores[name] = {row: five_shot_accuracy(encode, data) for row, encode in rows.items()}
        scores[name]["seconds to make the model"] = seconds
    if scores:
        note = (
            "Accuracy with five labels a class. Models see the 701 training sentences, without "
            "labels. The time is on all cores, and counts only what the cache does not hold."
        )
        yield by_set("Other languages", note, list(SIB_SETS), scores)


def _character_tf_idf(texts: Sequence[str]) -> peers.Encode:
    fit = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(1, 5), sublinear_tf=True, dtype=np.float32
    )
    fit.fit(texts)
    return lambda texts: fit.transform(texts).toarray()
