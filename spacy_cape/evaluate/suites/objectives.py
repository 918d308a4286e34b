"""The change-point loss beside the contrastive one, on the same text and passages."""

import time
from collections.abc import Iterator
from typing import Any

from ..._util.workers import Workers
from ...cape.training.machine import Machine
from ...cape.training.new_model import train
from ...corpus.packing import packed
from ...readers.records import Reading
from ..context import Context
from ..data.prose import articles, retrieval_pairs
from ..data.sources import fetch
from ..paper_models import CORPUS
from ..results import Sheet
from .similarity import paragraph_mrr

_PASSAGES, _PAIR_DRAWS = 1_000_000, 5
_RUNS: dict[str, Any] = {
    "rivals": {"objective": "rivals"},
    "bocd": {"objective": "bocd"},
    "bocd, with frozen variances": {"objective": "bocd", "variance_rate": 0},
}


def objectives(context: Context) -> Iterator[Sheet]:
    draws = [retrieval_pairs(articles("wiki-test"), seed=seed) for seed in range(_PAIR_DRAWS)]
    rows = {}
    with packed(fetch(CORPUS), Reading(), False, Workers()) as corpus:
        for row, settings in _RUNS.items():
            seconds = []
            for passages in (1, 1, _PASSAGES):  # The first imports, and the second times set-up.
                started = time.process_time()
                table = train(
                    corpus, {**settings, "passages": passages, "min_texts": 1}, Machine(1)
                )
                seconds.append(time.process_time() - started)
            mrr = sum(paragraph_mrr(table.encode, pairs) for pairs in draws) / _PAIR_DRAWS
            rows[row] = [mrr, _PASSAGES / (seconds[2] - seconds[1])]
    yield Sheet(
        "Objectives",
        f"{_PASSAGES:,} passages of 49 MB of Wikipedia, with each objective's defaults and no "
        f"teacher, on one thread. MRR is the mean of {_PAIR_DRAWS} draws of sentence pairs.",
        ["paragraph MRR", "passages a CPU second"],
        rows,
        (3, 0),
    )
