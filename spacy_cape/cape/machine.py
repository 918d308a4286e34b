"""Where a run of training happens."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..errors import check_count

if TYPE_CHECKING:
    from .checkpoint import Checkpoint


@dataclass(frozen=True)
class Machine:
    """On one thread of the CPU, a seed always gives the same model."""

    threads: int | None = None
    gpu_id: int | None = None  # None for the kernels; -1 for PyTorch on the CPU
    checkpoint: "Checkpoint | None" = None

    def __post_init__(self) -> None:
        if self.threads is not None:
            check_count("threads", self.threads)
