"""Training speed beside plain PyTorch, and whole commands' time and memory."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from ..._util.workers import Workers, shards
from ...cape.loop import run
from ...cape.machine import Machine
from ...cape.objectives.base import Objective
from ...cape.training import Plan, plan
from ...corpus.packing import packed
from ...corpus.reader import read_documents
from ...corpus.records import Reading
from ...store.tables import load_table
from ..context import Context
from ..data.labelled import labelled
from ..data.prose import articles, retrieval_pairs
from ..data.sources import fetch, sources
from ..paper_models import CORPUS
from ..peers import MissingPeer, peer_module
from ..results import Cell, Sheet
from ..suites.similarity import paragraph_mrr
from .measuring import fastest, one_core, python

_KERNEL_PASSAGES, _TORCH_PASSAGES, _PAPER_BATCH = 200_000, 5000, 25
_SMALL_CHARS, _LARGE_PASSAGES = 15_000_000, 10**6
_CONFIG = Path("configs/cape.cfg")
_SPACY_STEPS = 200


def kernels(context: Context) -> Iterator[Sheet]:
    peer_module("torch")
    with packed(fetch(CORPUS), Reading(), False, Workers()) as corpus:
        planned = plan(corpus, Objective.of({"objective": "paper", "passages": _KERNEL_PASSAGES}))
    vocabulary, passages, objective = planned

    def ours(threads: int) -> None:
        run(objective.random_weights(vocabulary), passages, objective, Machine(threads), "random")

    with one_core():
        one, plain = fastest(
            {"ours": partial(ours, 1), "plain": partial(_plain_pytorch, planned)}
        ).values()
    two = fastest({"": partial(ours, 2)})[""]
    rates = {
        "plain PyTorch, one core": _TORCH_PASSAGES / plain,
        "kernels, one core": _KERNEL_PASSAGES / one,
        "kernels, two threads": _KERNEL_PASSAGES / two,
    }
    earlier = [None, *rates.values()]
    yield Sheet(
        "Training with the paper's objective, d = 100",
        f"PyTorch uses sparse AdaGrad at the paper's batch of {_PAPER_BATCH}, and the kernels "
        f"their default of {objective.recipe.batch}.",
        ["passages a second", "times the row above"],
        {
            row: [rate, e and rate / e]
            for (row, rate), e in zip(rates.items(), earlier, strict=False)
        },
        (0, 2),
    )


def _plain_pytorch(planned: Plan) -> None:
    import torch

    vocabulary, passages, objective = planned
    objective = objective.with_defaults(batch=_PAPER_BATCH)
    recipe = objective.recipe
    means = torch.nn.EmbeddingBag(len(vocabulary), recipe.dim, mode="mean", sparse=True)
    log_variances = torch.nn.Embedding(len(vocabulary), recipe.dim, sparse=True)
    optimizer = torch.optim.Adagrad([*means.parameters(), *log_variances.parameters()], lr=0.1)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    for step in range(_TORCH_PASSAGES // _PAPER_BATCH):
        ids, offsets = (torch.as_tensor(a).long() for a in objective.draw(passages, step))
        lengths = offsets.diff()
        owners = torch.repeat_interleave(lengths)
        sums = torch.zeros(len(lengths), recipe.dim).index_add(0, owners, log_variances(ids).exp())
        s = (sums + 1e-6) / lengths.clamp(min=1)[:, None] ** 2
        optimizer.zero_grad()
        objective.torch_loss(means(ids, offsets[:-1]), s)[1].backward()
        with torch.sparse.check_sparse_tensor_invariants(False):
            optimizer.step()
    torch.set_num_threads(threads)


def end_to_end(context: Context) -> Iterator[Sheet]:
    pairs = retrieval_pairs(articles("wiki-test"))
    rows: dict[str, list[Cell]] = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        out, wiki = folder / "out", folder / "wiki"

        def measure(row: str, *arguments: object, model: Path | None = out) -> None:
            usage = python("-m", *arguments, cache=folder / "cache")
            rows[row] = [*usage, paragraph_mrr(load_table(model).encode, pairs) if model else None]

        wiki.mkdir()
        for source in (source for source in sources() if source.startswith("wiki-train")):
            (wiki / source).symlink_to(fetch(source))
        texts = next(shards(read_documents(fetch(CORPUS), Reading()), len, _SMALL_CHARS))
        small = write_texts(folder / "small.jsonl", texts)
        news = write_texts(folder / "news.jsonl", labelled("20ng").train)
        ours = ("spacy_cape", "train")
        measure("pack 510 MB", "spacy_cape", "pack", wiki, folder / "packed", model=None)
        large = (folder / "packed", out, "--passages", _LARGE_PASSAGES)
        measure("train on them, 1M passages", *ours, *large)
        measure("train on 15 MB, no options", *ours, small, out)
        measure("adapt to 20 Newsgroups", *ours, news, out, "--from", context.model)
        if context.attempt("spacy train", _check_spacy_train):
            passages = _SPACY_STEPS * Objective.of({}).recipe.batch
            measure(f"15 MB, {passages:,} passages", *ours, small, out, "--passages", passages)
            options = ("--paths.train", small, "--vars.steps", _SPACY_STEPS, "-o", folder / "spacy")
            measure(
                "the same by spacy train",
                "spacy",
                "train",
                _CONFIG,
                *options,
                model=folder / "spacy/model-last",
            )
    columns = ["seconds", "peak MB", "paragraph MRR"]
    yield Sheet(
        "Whole commands", "On all cores, from start to saved model.", columns, rows, (0, 0, 3)
    )


def _check_spacy_train() -> bool:
    if not _CONFIG.exists():
        raise MissingPeer(f"{_CONFIG} is missing. Run from the project's folder.")
    return bool(peer_module("torch"))


def write_texts(path: Path, texts: Iterable[str]) -> Path:
    with path.open("w", encoding="utf8") as file:
        file.writelines(json.dumps({"text": text}) + "\n" for text in texts)
    return path
