"""Running one job over a stream of shards, in order and in bounded memory."""

import os
import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import current_thread
from typing import Any, TypeVar

from ..errors import CapeError, check_count, require, warn_ignored
from .resources import Sharding

T = TypeVar("T")
R = TypeVar("R")
_WORKER = "spacy-cape worker"
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_POLL_SECONDS, _RETURN_SECONDS = 1, 15  # The second leaves a nanny time to restart its worker.


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def shards(items: Iterable[T], size: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Consecutive items, in lists whose sizes add up to about `limit`."""
    shard: list[T] = []
    total = 0
    for item in items:
        shard.append(item)
        total += size(item)
        if total >= limit:
            yield shard
            shard, total = [], 0
    if shard:
        yield shard


@dataclass(frozen=True)
class Workers:
    """Local threads, which suit kernels that release the GIL, or a Dask cluster."""

    threads: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.threads is not None:
            check_count("threads", self.threads)

    @classmethod
    def alone(cls, settings: Sharding) -> "Workers":
        """For a command that does nothing but shards, and so has no other use for threads."""
        if settings.get("scheduler") and settings.get("threads"):
            warn_ignored(["threads"], "the scheduler's workers do the work")
        return cls(settings.get("threads"), settings.get("scheduler"))

    def map(self, job: Callable[[T], R], work: Iterable[T]) -> Iterator[R]:
        if self.scheduler is not None:
            yield from _on_cluster(job, work, self.scheduler)
        elif (threads := self.threads or usable_cores()) == 1:
            yield from map(job, work)
        else:
            with ThreadPoolExecutor(threads) as pool:
                futures = (pool.submit(job, shard) for shard in work)
                yield from (future.result() for future in _ahead(futures, 2 * threads))

    def in_blocks(self, job: Callable[[slice], R], count: int, size: int) -> list[R]:
        """On this machine. The blocks do not depend on the number of threads."""
        return self.each(job, [slice(at, min(at + size, count)) for at in range(0, count, size)])

    def each(self, job: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """On this machine. A job that is on one of these threads already starts no more."""
        threads = min(self.threads or usable_cores(), len(items))
        if threads <= 1 or current_thread().name.startswith(_WORKER):
            return list(map(job, items))
        with ThreadPoolExecutor(threads, _WORKER) as pool:
            return list(pool.map(job, items))


@dataclass(frozen=True)
class Crew:
    """This thread and some that wait to help it, for jobs too short to start threads for."""

    size: int = 1
    helpers: ThreadPoolExecutor | None = None

    def each(self, job: Callable[[int], R]) -> list[R]:
        """The job of each member's number."""
        futures = [self.helpers.submit(job, n) for n in range(1, self.size) if self.helpers]
        return [job(0), *(future.result() for future in futures)]

    def both(self, first: Callable[[], R], second: Callable[[], R]) -> tuple[R, R]:
        if self.size == 1 or self.helpers is None:
            return first(), second()
        later = self.helpers.submit(second)
        return first(), later.result()

    def part(self, member: int, count: int) -> slice:
        return slice(member * count // self.size, (member + 1) * count // self.size)


ALONE = Crew()


def _ahead(futures: Iterable[Any], window: int) -> Iterator[Any]:
    """The futures in order, with so many more already submitted."""
    pending: deque[Any] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > window:
            yield pending.popleft()
    while pending:
        yield pending.popleft()


def _on_cluster(job: Callable[[T], R], work: Iterable[T], address: str) -> Iterator[R]:
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CapeError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
            "or leave --scheduler out to use this machine's cores."
        ) from error
    with client, warnings.catch_warnings():
        # The model travels as a task, not as scattered data, so that the scheduler can hand it
        # out again after a worker dies. Dask warns about the size of that.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            shared = client.submit(pickle.loads, pickle.dumps(job), pure=False)
            futures = (
                client.submit(_apply, shared, pickle.dumps(shard), pure=False) for shard in work
            )
            for future in _ahead(futures, 2 * sum(client.nthreads().values())):
                yield _result(future, client, address)
        except (TimeoutError, distributed.KilledWorker, distributed.CancelledError) as error:
            raise CapeError(
                f"The cluster at {address} could not finish the job ({error}). Check that its "
                "workers are running, have spacy-cape installed and have enough memory."
            ) from error


def _result(future: Any, client: Any, address: str) -> Any:
    """Dask itself would wait for ever for a worker to come."""
    alone = 0
    while alone < _RETURN_SECONDS:
        with suppress(TimeoutError):
            return future.result(timeout=_POLL_SECONDS)
        if future.done():  # The time-out may have been the job's own.
            return future.result()
        alone = 0 if client.nthreads() else alone + _POLL_SECONDS
    raise CapeError(
        f"The last worker of the cluster at {address} has gone, and none came in "
        f"{_RETURN_SECONDS} seconds. Start workers again, and then this command."
    )


def _apply(job: Callable[[Any], R], shard: bytes) -> R:
    # Shards travel pickled, since Dask would search a plain list for task keys.
    return job(pickle.loads(shard))
