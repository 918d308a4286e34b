"""Timing work in this process, and timing and weighing a command in another."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from ...errors import CapeError
from ..data.prose import articles

# A child inherits its parent's peak memory, so a small Python stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - started, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))
sys.exit(done.returncode)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def fastest(jobs: Mapping[str, Callable[[], object]], repeats: int = 3) -> dict[str, float]:
    """Each job's best time in seconds. They take turns, so that a slow spell hits all alike."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(repeats):
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - started)
    return best


def median_milliseconds(
    searches: Mapping[str, Callable[[str], object]], queries: Sequence[str]
) -> dict[str, float]:
    """Each one's median. They take turns, so that a slow spell hits all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in searches}
    for query in queries:
        for name, search in searches.items():
            started = time.perf_counter()
            search(query)
            seconds[name].append(time.perf_counter() - started)
    return {name: 1000 * median(own) for name, own in seconds.items()}


def python(*arguments: object, cache: Path | None = None, folder: Path | None = None) -> Cost:
    """Run Python with these arguments. It imports any package that is in the `folder` first."""
    environment = {**os.environ, **({"SPACY_CAPE_CACHE": str(cache)} if cache else {})}
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, cwd=folder)
    if done.returncode:
        raise CapeError(f"python {' '.join(command[4:])} failed:\n{done.stderr[-2000:]}")
    return Cost(*map(float, done.stdout.split()))


def paragraphs() -> list[str]:
    return [" ".join(paragraph) for article in articles("wiki-test") for paragraph in article]
