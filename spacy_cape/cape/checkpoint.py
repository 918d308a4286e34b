"""The state of an unfinished run, in one file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._util import archive
from .._util.progress import log
from ..errors import CapeError
from .weights import Weights

KIND = "checkpoint"


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    resume: bool = False
    seconds: float = 60  # between saves

    def save(self, run: dict[str, Any], step: int, weights: Weights) -> None:
        arrays = {"rows": weights.rows, "history": weights.history}
        archive.Archive(KIND, {"run": run, "step": step}, arrays).write(self.path)

    def restore(self, run: dict[str, Any], weights: Weights) -> int:
        """Overwrite the first weights with the saved ones, and return the step to go on from."""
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
            if saved.meta["run"] == run:
                weights.rows[:], weights.history[:] = saved.arrays["rows"], saved.arrays["history"]
            return dict(saved.meta["run"]), int(saved.meta["step"])

        saved_run, step = archive.load(self.path, KIND, build)
        if changed := [name for name in run if saved_run.get(name) != run[name]]:
            was, now = saved_run.get(changed[0]), run[changed[0]]
            raise CapeError(
                f"{self.path} is from a run whose {changed[0]} was {was}, and now it is {now}. "
                "Resume with the same corpus and options, or delete the file to start again."
            )
        log.info("Resuming from step %d.", step)
        return step
