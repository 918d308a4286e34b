"""The settings that say where work runs. They change its speed, and not what it computes."""

from typing import Annotated, TypedDict

from .settings import Setting


class Threads(TypedDict, total=False):
    threads: Annotated[int | None, Setting(None, "How many. By default, one for each core.", 1)]


class Sharding(Threads, total=False):
    scheduler: Annotated[str | None, Setting(None, "Run the shards on this Dask scheduler.")]


class Running(Sharding, total=False):
    gpu_id: Annotated[int | None, Setting(None, "Train in PyTorch on this GPU; -1 is the CPU.", -1)]
    resume: Annotated[bool, Setting(False, "Go on from the checkpoint.")]
    checkpoint_seconds: Annotated[float, Setting(60.0, "The time between checkpoints.")]
