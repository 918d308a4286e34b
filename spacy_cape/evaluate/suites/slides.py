"""SCDV over BERT's senses, with the settings that its authors published."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..._util.settings import settled
from ..._util.vectors import unit_rows
from ...scdv.plain_vectors import PlainVectors
from ...scdv.settings import ScdvSettings
from ...senses.cache import encoded_shards
from ...senses.encoder import TokenEncoder
from ...senses.fitting import fit_senses
from ...senses.settings import DEFAULT_ENCODER, SenseSettings
from ...senses.tagger import rewritten
from ...text.folding import fold
from .. import peers
from ..classifiers import best_cost, fit_svm
from ..context import Context
from ..data.labelled import SIX_SETS, Labelled, labelled
from ..features import TF_IDF, Row, plain_scdv, tf_idf
from ..intervals import gains, interval
from ..results import Cell, Sheet, with_mean
from .classification import QUOTED

SETS = ("bbcsport", "twitter", "classic")
_ONE, _SENSES, _BOTH = "SCDV, one sense", "SCDV, senses", "SCDV, senses and anisotropy"
_CLUSTERING = SenseSettings(method="grow", tau=0.8, sample=100_000)
_PUBLISHED = ScdvSettings(
    clusters=30,
    covariance="full",
    clusters_a_word=0,
    mixture_words=0,
    rounds=50,
    sublinear=False,
    anisotropy=None,
    whitening=0,
    averaging=0,
    background=0,
    sparsity=0.04,
)
_REMOVED_DIRECTIONS = 3


def slides(context: Context) -> Iterator[Sheet]:
    encoder = peers.transformer(DEFAULT_ENCODER, int8=True)
    right: dict[str, dict[str, np.ndarray]] = {}
    divided: dict[str, float] = {}
    for name, data in context.each(SETS, labelled).items():
        if cut := context.max_chars:
            data = data.with_texts(lambda texts: [text[:cut] for text in texts])  # noqa: B023
        right[name] = {
            row: fit_svm(train, data.train_labels, best_cost(train, data.train_labels)).predict(
                test
            )
            == data.test_labels
            for row, train, test in _rows(context, encoder, data, divided)
        }
    rows: dict[str, Sequence[Any]] = {}
    for row in next(iter(right.values()), ()):
        parts = [right[name][row] for name in SETS if name in right]
        cells: list[Cell] = [interval([right[n][row]]) if n in right else None for n in SETS]
        rows[row] = [*cells, interval(parts) if len(parts) == len(SETS) else None]
    for row, base in ((_SENSES, _ONE), (_BOTH, _SENSES), (_BOTH, _ONE), (_BOTH, TF_IDF)):
        rows[f"gain: {row} over {base}".replace("SCDV, ", "")] = gains(right, SETS, row, base)
    rows["% of words with several senses"] = with_mean([divided.get(name) for name in SETS])
    rows |= {r: with_mean([v[SIX_SETS.index(name)] for name in SETS]) for r, v in QUOTED.items()}
    texts = f"the first {context.max_chars:,} characters" if context.max_chars else "whole texts"
    yield Sheet(
        "SCDV and BERT, as published",
        f"Accuracy of a linear SVM on {texts}, with 95% intervals. Gains are paired by text.",
        [*SETS, "mean"],
        rows,
    )


def _rows(
    context: Context, encoder: TokenEncoder, data: Labelled, divided: dict[str, float]
) -> Iterator[Row]:
    from spacy.lang.en import STOP_WORDS

    stop_words = frozenset(map(fold, STOP_WORDS))

    def means(texts: Sequence[str]) -> np.ndarray:
        shards = encoded_shards(texts, encoder, stop_words)
        return unit_rows(np.vstack([found.means for _, found in shards]))

    def vectors_and_texts(clustering: SenseSettings) -> tuple[PlainVectors, Labelled]:
        chosen = settled(SenseSettings, clustering)
        # The authors keep every word. Without the rarest, one sense alone would score lower.
        senses = fit_senses(
            data.train,
            encoder,
            DEFAULT_ENCODER,
            context.table,
            stop_words,
            chosen,
            keep_private=True,
        )
        plain = len(senses.vocabulary) - len(senses.examples)
        divided[data.name] = 100 * len(senses.ambiguous) / (plain + len(senses.ambiguous))

        def tag(texts: list[str]) -> list[str]:
            shards = encoded_shards(texts, encoder, stop_words)
            return [t for s in shards for t in rewritten(s[0], senses.nearest(*s))]

        return PlainVectors.of(senses.vocabulary, senses.centres), data.with_texts(tag)

    yield TF_IDF, *tf_idf(data)
    yield "mean of BERT", means(data.train), means(data.test)
    whole = _PUBLISHED | ScdvSettings(dim=encoder.width)
    yield _ONE, *plain_scdv(*vectors_and_texts(_CLUSTERING | SenseSettings(tau=-1)), whole)
    tagged = vectors_and_texts(_CLUSTERING)
    yield _SENSES, *plain_scdv(*tagged, whole)
    rest = ScdvSettings(anisotropy=_REMOVED_DIRECTIONS, dim=encoder.width - _REMOVED_DIRECTIONS)
    yield _BOTH, *plain_scdv(*tagged, _PUBLISHED | rest)
