"""AG News with random words put into the test texts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..._util.vectors import unit_rows
from ...cape.model.table import Table
from ...text.vocabulary import count_words
from .. import peers
from ..classifiers import best_cost, fit_svm, some_test_rows
from ..context import CAPE, Context
from ..data.labelled import labelled
from ..paper_models import LONG, paper_models
from ..results import Plot, Sheet, lines_plot

DRAWN = ("uniform", "by frequency")
_AMOUNTS = (0, 20, 50, 100)
_TRANSFORMERS_TEXTS = 500


def noise(context: Context) -> Iterator[Sheet | Plot]:
    data = labelled("agnews")
    tests = [data.test, *(noisy(data.test, data.train, n, k) for k in DRAWN for n in _AMOUNTS[1:])]
    rows = context.encoders(transformers=False)
    rows[f"{CAPE}, adapted to the clean texts"] = context.adapted(data.name).encode
    for dim, table in (context.attempt("paper's objective", paper_models) or {}).items():
        rows[f"paper's objective, d = {dim}"] = table.encode
    if long := context.long_paper_model:
        rows[LONG] = long.encode
        rows[f"that, with {CAPE}'s lengths"] = with_lengths_of(context.table, long).encode
        rows[f"{CAPE}, with its lengths"] = with_lengths_of(long, context.table).encode

    def right(encode: peers.Encode, some: np.ndarray) -> np.ndarray:
        train = unit_rows(encode(data.train))
        svm = fit_svm(train, data.train_labels, best_cost(train, data.train_labels))
        guesses = [svm.predict(unit_rows(encode([texts[r] for r in some]))) for texts in tests]
        return np.array(guesses) == data.test_labels[some]

    found = {row: right(encode, np.arange(len(data.test))) for row, encode in rows.items()}
    columns = ["clean", *(f"+{amount} {kind}" for kind in DRAWN for amount in _AMOUNTS[1:])]
    scores = {row: (100 * hits.mean(axis=1)).tolist() for row, hits in found.items()}
    yield Sheet(
        "AG News under noise",
        f"Accuracy on {len(data.test):,} texts, of a linear SVM trained on {len(data.train):,} "
        "clean ones. Noise words come from those texts' vocabulary.",
        columns,
        scores,
    )
    curves = {
        kind: {row: [s[0], *np.split(np.array(s[1:]), 2)[half]] for row, s in scores.items()}
        for half, kind in enumerate(DRAWN)
    }
    yield lines_plot("Accuracy against noise", curves, _AMOUNTS, "noise words", "accuracy")
    if context.full and (minilm := context.attempt("MiniLM", peers.minilm)):
        some = some_test_rows(data.test_labels, _TRANSFORMERS_TEXTS)
        few = {row: found[row][:, some] for row in ("en_core_web_lg", CAPE, LONG) if row in found}
        few["MiniLM"] = right(minilm, some)
        scores = {row: (100 * hits.mean(axis=1)).tolist() for row, hits in few.items()}
        yield Sheet("Beside a transformer", f"On {len(some)} of those texts.", columns, scores)


def with_lengths_of(lender: Table, table: Table) -> Table:
    """The table's directions at the lender's lengths. Words that it lacks stay as rare ones do."""
    lengths, own = (np.linalg.norm(t.means(), axis=1) for t in (lender, table))
    rows = lender.vocabulary.rows_of(table.vocabulary.words)
    shared = rows >= 0
    factors = lengths[rows] / own.clip(1e-12)
    factors /= np.median(factors[shared][-shared.sum() // 10 :])
    return replace(table, scales=table.scales * np.where(shared, factors, 1).astype(np.float32))


def noisy(texts: Sequence[str], source: Sequence[str], amount: int, kind: str) -> list[str]:
    """The texts with `amount` words of the source's vocabulary put in at random places."""
    vocabulary, random = count_words(source)[0], np.random.default_rng(0)
    chances = None if kind == "uniform" else vocabulary.counts / vocabulary.counts.sum()
    drawn = random.choice(np.array(vocabulary.words, object), (len(texts), amount), p=chances)
    mixed = []
    for text, extra in zip(texts, drawn, strict=True):
        words = np.array(text.split(), dtype=object)
        mixed.append(
            " ".join(np.insert(words, random.integers(len(words) + 1, size=amount), extra))
        )
    return mixed
