"""The state of an unfinished run, in one file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..._util import archive
from ..._util.arrays import check_numbers
from ..._util.progress import log
from ...errors import CapeError
from ..model.weights import Weights

KIND = "checkpoint"


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    load: Callable[..., Any]  # as `archive.load`, in whichever format it was saved
    resume: bool = False
    seconds: float = 60  # between saves

    def save(self, run: dict[str, Any], step: int, weights: Weights) -> None:
        arrays = {"rows": weights.rows, "history": weights.history}
        archive.Archive(KIND, {"run": run, "step": step}, arrays).write(self.path)

    def saved_run(self) -> dict[str, Any]:
        """The settings of the run to resume, with its `start` and `word_rule`, if there is one."""
        if not (self.resume and self.path.exists()):
            return {}
        return self.load(self.path, KIND, lambda saved: dict(saved.meta["run"]))

    def restore(
        self,
        run: dict[str, Any],
        weights: Weights,
        defaults: Mapping[str, Any],
        rows: np.ndarray | slice = slice(None),
    ) -> int:
        """Overwrite the first weights with the saved ones, and return the step to go on from.

        A setting that is newer than the file counts as having had its default. If the file has
        a whole model, `rows` are those that the run trains.
        """
        if not self.path.exists():
            if self.resume:
                log.warning("There is no checkpoint at %s, so training starts afresh.", self.path)
            return 0
        if not self.resume:
            raise CapeError(
                f"{self.path} holds an unfinished run. Pass --resume to go on with it, or delete "
                "it to start again."
            )

        def build(saved: archive.Archive) -> tuple[dict[str, Any], int]:
            saved_run = {**defaults, **saved.meta["run"]}
            changed = {n: saved_run.get(n) for n, now in run.items() if saved_run.get(n) != now}
            if not changed:
                for name, array in (("rows", weights.rows), ("history", weights.history)):
                    own = saved.arrays[name][rows if "whole" in saved.meta else slice(None)]
                    check_numbers(name, own, *array.shape)
                    array[:] = own
            return changed, int(saved.meta["step"])

        changed, step = self.load(self.path, KIND, build)
        if changed:
            name, was = next(iter(changed.items()))
            raise CapeError(
                f"{self.path} is from a run whose {name} was {was}, and now it is {run[name]}. "
                "Resume with the same corpus and options, or delete the file to start again."
            )
        log.info("Resuming from step %d.", step)
        return step
