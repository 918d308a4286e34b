"""The training loop: rounds of steps on threads, with progress, checkpoints and a health check."""

import logging
import math
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from ..._util.devices import torch_device
from ..._util.interrupts import interrupts_deferred
from ..._util.progress import log, progress
from ..._util.vectors import mean_reciprocal_rank
from ..._util.workers import ALONE, Crew, usable_cores
from ...corpus.sampling import PassageSampler
from ...errors import CapeError
from ...text.vocabulary import Bags
from ..model.weights import Weights
from ..objectives.base import Objective
from .kernel_model import KernelLearner
from .machine import Machine

ROUND_STEPS = 32  # for each thread that races
_LARGEST_CREW = 8  # More would spend longer waking than working.
_SECONDS_BETWEEN_SCORES = 5
_STEPS_TO_LEARN_SOMETHING = 300


class Learner(Protocol):
    def step(self, batch: Bags, pace: float) -> float:
        """Learn from a batch at `pace` times the full rates, and return its loss a passage."""

    def snapshot(self) -> Weights:
        """The weights as they stand, in main memory."""


class Schedule:
    """The rates fall linearly to zero over the run, whose health is checked as it goes."""

    def __init__(self, objective: Objective) -> None:
        self.batch: int = objective.recipe.batch
        self.steps: int = math.ceil(objective.recipe.passages / self.batch)
        self._chance = objective.chance_loss()

    def pace(self, step: int) -> float:
        return max(1 - step / self.steps, 0.0)

    def check(self, step: int, loss: float) -> None:
        stuck = loss > self._chance - 0.002 * abs(self._chance)
        late = step >= max(_STEPS_TO_LEARN_SOMETHING, self.steps // 2)
        if not math.isfinite(loss) or (stuck and late):
            raise CapeError(
                f"Training has collapsed: after {step * self.batch:,} passages the loss is "
                f"{loss:.3f}, and guessing gives {self._chance:.3f}. If you changed rate, "
                "variance_rate or s0, go back to the defaults. Otherwise check that the "
                "paragraphs of the corpus differ in their words."
            )


def run(
    weights: Weights,
    passages: PassageSampler,
    objective: Objective,
    machine: Machine,
    origin: str,
    rows: np.ndarray | slice = slice(None),
    repeatable: bool = False,
) -> Weights:
    """Train the weights. `origin` names what they began as, for a checkpoint to match.

    If the run is to be `repeatable`, the threads share each step, and do not race with their own.
    """
    schedule, checkpoint = Schedule(objective), machine.checkpoint
    identity = {**vars(objective.recipe), "corpus": passages.corpus.digest, "start": origin}
    identity["word_rule"] = passages.corpus.vocabulary.tokenizer.rule
    del identity["anchor"]  # It acts only after the last step.
    step = checkpoint.restore(identity, weights, objective.fallback, rows) if checkpoint else 0
    threads = machine.threads or usable_cores() if machine.gpu_id is None else 1
    pool = ThreadPoolExecutor(threads)
    sharing = Crew(min(threads, _LARGEST_CREW), pool) if repeatable else ALONE
    racing = ALONE if repeatable else Crew(threads, pool)
    learner = _learner(weights, objective, machine.gpu_id, sharing)
    held_out = passages.held_out_pairs()
    saved = scored = time.monotonic()
    note = ""

    def take_steps(steps: range, racer: int) -> float:
        own = steps[racer :: racing.size]
        draw = partial(objective.draw, passages)
        batches = list(pool.map(draw, own)) if sharing.size > 1 else map(draw, own)
        return sum(map(learner.step, batches, map(schedule.pace, own)))

    total, done = schedule.steps * schedule.batch, step * schedule.batch
    with (
        interrupts_deferred() as interrupted,
        threadpool_limits(1 if machine.gpu_id is None else machine.threads),
        pool,
        progress("Training", "passages", total, done) as advance,
    ):
        while step < schedule.steps and not interrupted():
            steps = range(step, min(step + racing.size * ROUND_STEPS, schedule.steps))
            loss = sum(racing.each(partial(take_steps, steps))) / len(steps)
            step, now = steps.stop, time.monotonic()
            schedule.check(step, loss)
            if checkpoint and now - saved > checkpoint.seconds:
                checkpoint.save(identity, step, learner.snapshot())
                saved = time.monotonic()
            due = not note or step == schedule.steps or now - scored > _SECONDS_BETWEEN_SCORES
            if due and log.isEnabledFor(logging.DEBUG):
                mrr, scored = pair_mrr(learner.snapshot(), held_out), now
                note = f"held-out MRR {mrr:.3f} among {len(held_out.lengths) // 2}"
            advance(len(steps) * schedule.batch, note and f"loss {loss:.3f}, {note}")
        if checkpoint and interrupted():
            checkpoint.save(identity, step, learner.snapshot())
    weights = learner.snapshot()
    if not np.isfinite(weights.rows.sum(axis=1)).all():
        schedule.check(step, math.nan)
    return weights


def pair_mrr(weights: Weights, pairs: Bags) -> float:
    """How well the first bag of each pair finds the second, among all the seconds."""
    x = weights.pool(pairs)[:, : weights.dim]
    return mean_reciprocal_rank(x[0::2], x[1::2])


def _learner(weights: Weights, objective: Objective, gpu_id: int | None, crew: Crew) -> Learner:
    if gpu_id is None:
        return KernelLearner(weights, objective, crew)
    from .thinc_model import ThincLearner

    return ThincLearner.of(weights, objective, torch_device(gpu_id))
