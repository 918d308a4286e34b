"""Where a run of training happens."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from ...errors import check_count

if TYPE_CHECKING:
    from .checkpoint import Checkpoint


@dataclass(frozen=True)
class Machine:
    """On the CPU, a seed always gives the same adapted model; and on one thread, any model."""

    threads: int | None = None
    gpu_id: int | None = None  # None for the kernels; -1 for PyTorch on the CPU
    checkpoint: "Checkpoint | None" = None

    def __post_init__(self) -> None:
        if self.threads is not None:
            check_count("threads", self.threads)

    def limited(self) -> threadpool_limits:
        """Holds linear algebra to `threads` too, since the order of its sums goes by them."""
        return threadpool_limits(self.threads, "blas")

    def resumed(self) -> dict[str, Any]:
        """What the checkpoint says of the run that goes on. Empty for a new run."""
        return self.checkpoint.saved_run() if self.checkpoint else {}
