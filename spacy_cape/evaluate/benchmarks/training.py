"""Training speed beside plain PyTorch, and what equal time buys beside word2vec."""

import time
from collections.abc import Iterator
from functools import partial
from statistics import fmean

from ..._util.workers import Workers, shards
from ...cape.objectives import objective_of
from ...cape.training.loop import run
from ...cape.training.machine import Machine
from ...cape.training.new_model import Plan, plan, train
from ...corpus.packing import packed
from ...readers.reader import read_documents
from ...readers.records import Reading
from ...senses.encoder import encoder_threads
from ...text.sentences import split_paragraphs
from ..context import Context
from ..cores import one_core
from ..data.labelled import labelled
from ..data.prose import articles, retrieval_pairs
from ..data.sources import fetch
from ..paper_models import CORPUS
from ..peers import Encode, peer_module, sif_mean, word2vec
from ..results import Cell, Sheet
from ..suites.five_shots import FIVE_SETS, five_shot_accuracy
from ..suites.similarity import paragraph_mrr
from .measuring import fastest

_KERNEL_PASSAGES, _TORCH_PASSAGES, _TORCH_BATCHES = 100_000, 8192, (25, 256, 1024, 4096)
_TRIAL_PASSAGES, _WORD2VEC_EPOCHS = 200_000, 5
_SMALL_CHARS = 15_000_000


def kernels(context: Context) -> Iterator[Sheet]:
    peer_module("torch")
    rows: dict[str, list[Cell]] = {}
    with packed(fetch(CORPUS), Reading(), False, Workers()) as corpus:
        for name in ("paper", "bocd"):
            settings = {"objective": name, "passages": _KERNEL_PASSAGES, "max_pairs": 0}
            planned = plan(corpus, objective_of(settings))
            with one_core():
                plain = {batch: _plain_pytorch_rate(planned, batch) for batch in _TORCH_BATCHES}
                one = _kernel_rate(planned, 1)
            batch = max(plain, key=plain.__getitem__)
            two, row = _kernel_rate(planned, 2), f"{name}, d = {planned.objective.recipe.dim}"
            rows[row] = [batch, plain[batch], one, one / plain[batch], two, two / one]
    yield Sheet(
        "Training",
        "Passages a second, with set-up left out. Plain PyTorch has sparse AdaGrad on one core, at "
        f"the fastest of the batches {', '.join(map(str, _TORCH_BATCHES))}.",
        ["its batch", "PyTorch", "kernels", "times PyTorch", "two threads", "times one"],
        rows,
        (0, 0, 0, 1, 0, 2),
    )


def _kernel_rate(planned: Plan, threads: int) -> float:
    vocabulary, passages, objective, _ = planned
    weights = objective.first_weights(objective.random_means(vocabulary))
    job = partial(run, weights, passages, objective, Machine(threads), "random")
    return _KERNEL_PASSAGES / fastest({"": job}, 2)[""]


def _plain_pytorch_rate(planned: Plan, batch: int) -> float:
    import torch

    vocabulary, passages, objective, _ = planned
    objective = objective.with_defaults(batch=batch)
    dim = objective.recipe.dim
    width = dim if objective.variance_a_dimension else 1
    means = torch.nn.EmbeddingBag(len(vocabulary), dim, mode="mean", sparse=True)
    log_variances = torch.nn.Embedding(len(vocabulary), width, sparse=True)
    optimizer = torch.optim.Adagrad([*means.parameters(), *log_variances.parameters()], lr=0.1)

    def take_steps(steps: int) -> None:
        for step in range(steps):
            ids, offsets = (torch.as_tensor(a).long() for a in objective.draw(passages, step))
            lengths = offsets.diff()
            owners = torch.repeat_interleave(lengths)
            sums = torch.zeros(len(lengths), width).index_add(0, owners, log_variances(ids).exp())
            s = (sums + 1e-6) / lengths.clamp(min=1)[:, None] ** 2
            optimizer.zero_grad()
            objective.torch_loss(means(ids, offsets[:-1]), s)[1].backward()
            with torch.sparse.check_sparse_tensor_invariants(False):
                optimizer.step()

    steps = max(_TORCH_PASSAGES // batch, 1)
    with encoder_threads(1):
        take_steps(1)
        return steps * batch / fastest({"": partial(take_steps, steps)}, 1)[""]


def equal_time(context: Context) -> Iterator[Sheet]:
    """Both learn from the same text on one thread. CAPE gets the time that word2vec took."""
    peer_module("gensim")
    documents = next(shards(read_documents(fetch(CORPUS), Reading()), len, _SMALL_CHARS))
    texts = [paragraph for text in documents for paragraph in split_paragraphs(text)]
    started = time.process_time()
    skip_gram = sif_mean(*word2vec(texts, objective_of({}).recipe.dim, _WORD2VEC_EPOCHS))
    allowed = time.process_time() - started

    def cape(passages: int | None) -> tuple[Encode, float]:
        started = time.process_time()
        with packed(documents, Reading(), False, Workers(1)) as corpus:
            table = train(corpus, {"passages": passages}, Machine(1))
        return table.encode, time.process_time() - started

    cape(1)  # Imports what it needs.
    fixed, total = cape(1)[1], cape(_TRIAL_PASSAGES)[1]
    models = {
        f"word2vec, {_WORD2VEC_EPOCHS} epochs": (skip_gram, allowed),
        "CAPE, in that time": cape(
            max(1, int(0.9 * _TRIAL_PASSAGES * (allowed - fixed) / (total - fixed)))
        ),
        "CAPE, at its default length": cape(None),
    }
    pairs, sets = retrieval_pairs(articles("wiki-test")), context.each(FIVE_SETS, labelled).values()
    yield Sheet(
        "Beside word2vec",
        f"On {_SMALL_CHARS / 1e6:.0f} MB of Wikipedia and one thread, with no teacher. word2vec is "
        "gensim's skip-gram, centred and SIF-weighted.",
        ["CPU seconds", "paragraph MRR", "topics, 5 labels"],
        {
            row: [s, paragraph_mrr(e, pairs), fmean(five_shot_accuracy(e, data) for data in sets)]
            for row, (e, s) in models.items()
        },
        (0, 3, 1),
    )
