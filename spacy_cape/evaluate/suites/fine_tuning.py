"""A fine-tuned transformer, on the two tests where the papers claim to beat one."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from ..._util.vectors import unit_rows
from ...errors import require
from .. import peers
from ..classifiers import accuracy, draw_shots, some_test_rows
from ..context import CAPE, Context
from ..data.labelled import TOPICAL_SETS, labelled
from ..results import Sheet, with_mean
from .noise import DRAWN, noisy

_TEST_TEXTS, _NEWS_TEXTS = 400, 1600
_BATCH, _STEPS = 16, {"few": 40, "news": 100}
_PIECES = {"few": 128, "news": 384}
_ROW = "MiniLM, fine-tuned"


def fine_tuning(context: Context) -> Iterator[Sheet]:
    few: dict[str, list[float]] = {_ROW: [], CAPE: [], f"{CAPE}, adapted": []}
    for data in map(labelled, TOPICAL_SETS):
        drawn, some = (
            draw_shots(data.train_labels, 5, 0),
            some_test_rows(data.test_labels, _TEST_TEXTS),
        )
        train = [data.train[row] for row in drawn], data.train_labels[drawn]
        test = [data.test[row] for row in some], data.test_labels[some]
        few[_ROW].append(_fine_tuned(*train, _STEPS["few"], _PIECES["few"])(*test))
        few[CAPE].append(_linear(context.table.encode, *train)(*test))
        few[f"{CAPE}, adapted"].append(_linear(context.adapted(data.name).encode, *train)(*test))
    yield Sheet(
        "Against fine-tuning: five labels a class",
        f"One draw and up to {_TEST_TEXTS} test texts, of which MiniLM reads the first "
        f"{_PIECES['few']} pieces.",
        [*TOPICAL_SETS, "mean"],
        {row: with_mean(values) for row, values in few.items()},
    )
    data = labelled("agnews")
    some = some_test_rows(data.test_labels, _TEST_TEXTS)
    train, clean = (
        (data.train[:_NEWS_TEXTS], data.train_labels[:_NEWS_TEXTS]),
        [data.test[r] for r in some],
    )
    tests = [clean, *(noisy(clean, data.train, 100, kind) for kind in DRAWN)]
    models = {
        _ROW: _fine_tuned(*train, _STEPS["news"], _PIECES["news"]),
        CAPE: _linear(context.table.encode, *train),
    }
    yield Sheet(
        "Against fine-tuning: noise",
        f"AG News, with {_NEWS_TEXTS:,} training and {_TEST_TEXTS} test texts for both.",
        ["clean", *(f"+100 {kind}" for kind in DRAWN)],
        {
            row: [score(texts, data.test_labels[some]) for texts in tests]
            for row, score in models.items()
        },
    )


Scorer = Callable[[Sequence[str], np.ndarray], float]


def _linear(encode: peers.Encode, texts: Sequence[str], labels: np.ndarray) -> Scorer:
    train = unit_rows(encode(texts))
    return lambda test, truth: accuracy(train, labels, unit_rows(encode(test)), truth)


def _fine_tuned(texts: Sequence[str], labels: np.ndarray, steps: int, pieces: int) -> Scorer:
    encoder, torch = peers.transformer(peers.MINILM), require("torch", "senses")
    torch.manual_seed(0)
    classes, targets = np.unique(labels, return_inverse=True)
    body, head = deepcopy(encoder.model).train(), torch.nn.Linear(encoder.width, len(classes))
    groups = [{"params": body.parameters(), "lr": 5e-5}, {"params": head.parameters(), "lr": 1e-2}]
    optimizer = torch.optim.AdamW(groups)

    def logits(batch: Sequence[str]) -> Any:
        inputs = encoder.tokenizer(
            list(batch), truncation=True, max_length=pieces, padding=True, return_tensors="pt"
        )
        mask = inputs["attention_mask"][..., None]
        return head((body(**inputs).last_hidden_state * mask).sum(dim=1) / mask.sum(dim=1))

    order = np.resize(np.random.default_rng(0).permutation(len(texts)), (steps, _BATCH))
    for rows in order:
        optimizer.zero_grad()
        guesses = logits([texts[row] for row in rows])
        torch.nn.functional.cross_entropy(guesses, torch.as_tensor(targets[rows])).backward()
        optimizer.step()
    body.eval()

    def score(test: Sequence[str], truth: np.ndarray) -> float:
        with torch.inference_mode():
            batches = [logits(test[at : at + _BATCH]) for at in range(0, len(test), _BATCH)]
        return 100 * float((classes[torch.cat(batches).argmax(dim=1).numpy()] == truth).mean())

    return score
