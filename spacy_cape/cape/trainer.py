"""The training loop: rounds of steps on threads, with progress, checkpoints and a health check."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from .._util.archive import plain_settings
from .._util.devices import torch_device
from .._util.interrupts import interrupts_deferred
from .._util.progress import progress
from .._util.vectors import mean_reciprocal_rank
from .._util.workers import usable_cores
from ..corpus.passages import Passages
from ..errors import CapeError, check_count
from ..text.vocabulary import Bags
from .checkpoint import Checkpoint
from .learners import KernelLearner, Learner, chance_loss, draw_batch
from .recipe import Recipe
from .weights import Weights

ROUND_STEPS = 32  # for each thread
_SECONDS_BETWEEN_SCORES = 5
_STEPS_TO_LEARN_SOMETHING = 300


@dataclass(frozen=True)
class Machine:
    """Where a run happens. On one thread of the CPU, a seed always gives the same model."""

    threads: int | None = None
    gpu_id: int | None = None  # None for the kernels; -1 for PyTorch on the CPU
    checkpoint: Checkpoint | None = None

    def __post_init__(self) -> None:
        if self.threads is not None:
            check_count("threads", self.threads)

    def learner(self, weights: Weights, recipe: Recipe) -> Learner:
        if self.gpu_id is None:
            return KernelLearner(weights, recipe)
        from .thinc_model import ThincLearner

        return ThincLearner.of(weights, recipe, torch_device(self.gpu_id))


class Schedule:
    """The rates fall linearly to zero over the run, whose health is checked as it goes."""

    def __init__(self, recipe: Recipe) -> None:
        assert recipe.passages is not None
        self.recipe = recipe
        self.steps = math.ceil(recipe.passages / recipe.batch)
        self._chance = chance_loss(recipe, recipe.batch)

    def pace(self, step: int) -> float:
        return max(1 - step / self.steps, 0.0)

    def check(self, step: int, loss: float) -> None:
        stuck = loss > self._chance - 0.002 * abs(self._chance)
        late = step >= max(_STEPS_TO_LEARN_SOMETHING, self.steps // 2)
        if not math.isfinite(loss) or (stuck and late):
            raise CapeError(
                f"Training has collapsed: after {step * self.recipe.batch:,} passages the loss is "
                f"{loss:.3f}, and guessing gives {self._chance:.3f}. If you changed rate, "
                "variance_rate or s0, go back to the defaults. Otherwise check that the "
                "paragraphs of the corpus differ in their words."
            )


def run(
    weights: Weights, passages: Passages, recipe: Recipe, machine: Machine, origin: str
) -> Weights:
    """Train the weights. `origin` names what they began as, for a checkpoint to match."""
    schedule, checkpoint = Schedule(recipe), machine.checkpoint
    identity: dict[str, Any] = {
        **plain_settings(recipe),
        "corpus": passages.corpus.digest,
        "start": origin,
    }
    step = checkpoint.restore(identity, weights) if checkpoint else 0
    learner = machine.learner(weights, recipe)
    threads = machine.threads or usable_cores() if machine.gpu_id is None else 1
    held_out = passages.held_out_pairs()
    saved = scored = time.monotonic()
    note = ""

    def take_steps(steps: range) -> float:
        batches = ((draw_batch(passages, recipe, at), schedule.pace(at)) for at in steps)
        return sum(learner.step(*batch) for batch in batches)

    total, done = schedule.steps * recipe.batch, step * recipe.batch
    with (
        interrupts_deferred() as interrupted,
        threadpool_limits(1 if machine.gpu_id is None else machine.threads),
        ThreadPoolExecutor(threads) as pool,
        progress("Training", "passages", total, done) as advance,
    ):
        while step < schedule.steps and not interrupted():
            steps = range(step, min(step + threads * ROUND_STEPS, schedule.steps))
            shares = [steps[thread::threads] for thread in range(threads)]
            loss = sum(pool.map(take_steps, shares)) / len(steps)
            step, now = steps.stop, time.monotonic()
            schedule.check(step, loss)
            if checkpoint and now - saved > checkpoint.seconds:
                checkpoint.save(identity, step, learner.snapshot())
                saved = time.monotonic()
            if not note or step == schedule.steps or now - scored > _SECONDS_BETWEEN_SCORES:
                note, scored = _held_out_note(learner.snapshot(), held_out), now
            advance(len(steps) * recipe.batch, f"loss {loss:.3f}, {note}")
        if checkpoint and interrupted():
            checkpoint.save(identity, step, learner.snapshot())
    weights = learner.snapshot()
    if not np.isfinite(weights.rows.sum(axis=1)).all():
        schedule.check(step, math.nan)
    return weights


def _held_out_note(weights: Weights, pairs: Bags) -> str:
    x = weights.pool(pairs)[:, : weights.dim]
    return f"held-out MRR {mean_reciprocal_rank(x[0::2], x[1::2]):.3f} among {len(x) // 2}"
