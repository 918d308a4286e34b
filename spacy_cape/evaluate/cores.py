"""Timing on one core."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from threadpoolctl import threadpool_limits


@contextmanager
def one_core() -> Iterator[None]:
    """Hold every thread to one core, since peers start thread pools of their own."""
    cores = os.sched_getaffinity(0) if sys.platform == "linux" else set()

    def pin(allowed: set[int]) -> None:
        for task in Path("/proc/self/task").iterdir() if cores else ():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(task.name), allowed)

    pin(set(sorted(cores)[:1]))
    try:
        with threadpool_limits(1):
            yield
    finally:
        pin(cores)


def seconds_alone(job: Callable[[list[str]], object], texts: list[str]) -> float:
    """On one core, once it has warmed up."""
    job(texts[:2])
    with one_core():
        started = time.perf_counter()
        job(texts)
        return time.perf_counter() - started
