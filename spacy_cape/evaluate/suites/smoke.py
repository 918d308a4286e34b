"""A smoke test on the project's own small sample, which needs no download."""

import csv
from collections.abc import Iterator
from itertools import groupby

from ..context import CAPE, Context
from ..data.labelled import Labelled
from ..data.prose import concept_pairs, retrieval_pairs, sentences_of
from ..data.segmented import Segmented, window_errors
from ..data.sources import Unavailable
from ..results import Sheet
from .five_shots import five_shot_accuracy
from .segmentation import cape_splitter
from .similarity import concept_sheet, paragraph_mrr

_NOTE = "The sample is model-written and tiny. This shows that the code runs, and is no result."


def smoke(context: Context) -> Iterator[Sheet]:
    path = context.sample / "texts.csv"
    if not path.exists():
        raise Unavailable(f"{path} is missing. Run from the project's folder, or pass --sample.")
    rows = [(r["text"], r["label"]) for r in csv.DictReader(path.read_text("utf8").splitlines())]
    pairs = retrieval_pairs([[sentences_of(text)] for text, _ in rows])
    data, encoders = Labelled.of("sample", rows), context.encoders()
    topics = groupby(rows, key=lambda row: row[1])
    document = Segmented.of(
        sentences_of(" ".join(text for text, _ in group)) for _, group in topics
    )
    pk = {CAPE: window_errors(document, cape_splitter(context.table)(document.sentences, None))[0]}
    yield Sheet(
        "Smoke test",
        _NOTE,
        ["MRR", "accuracy", "Pk"],
        {
            row: [paragraph_mrr(e, pairs), five_shot_accuracy(e, data), pk.get(row)]
            for row, e in encoders.items()
        },
        (3, 1, 1),
    )
    sheet = concept_sheet(concept_pairs(context.sample / "concepts"), encoders)
    yield sheet._replace(title="Smoke test: concept matching", note=_NOTE)
