"""Running a job over every record of a command's input, shard by shard."""

from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .._util.progress import progress
from .._util.workers import Workers, shards
from ..errors import warn_ignored
from ..readers.records import Reading, Record

SHARD_CHARS = 1_000_000


def each_shard(
    title: str,
    job: Callable[[list[str]], Any],
    source: Path,
    reading: Reading,
    workers: Workers,
    smallest: int = 100,
    limit: int = SHARD_CHARS,
    whole: bool = False,
    every_field: bool = False,
    verbatim: bool = False,
) -> Iterator[tuple[list[Record], Any]]:
    """Each shard's records and the job's result. A record counts as `smallest` or more chars."""
    from ..readers.reader import read_records

    if reading.get("group_by"):
        warn_ignored(["group_by"], "each record gets a result of its own")
    waiting: deque[list[Record]] = deque()

    def work() -> Iterator[list[str]]:
        records = read_records(
            source, reading, whole=whole, every_field=every_field, verbatim=verbatim
        )
        for shard in shards(
            records,
            lambda record: max(record.size if every_field else len(record.text) + 1, smallest),
            limit,
        ):
            waiting.append(shard)
            yield [record.text for record in shard]

    with progress(title, "records") as advance:
        for result in workers.map(job, work()):
            advance(len(waiting[0]))
            yield waiting.popleft(), result


def identity(record: Record) -> dict[str, Any]:
    return {} if record.id is None else {"id": record.id}


def timed(seconds: float | None) -> dict[str, Any]:
    """The fields that say when a part of a transcript starts."""
    if seconds is None:
        return {}
    return {
        "time": "{:02}:{:02}:{:02}".format(int(seconds // 3600), *divmod(int(seconds % 3600), 60)),
        "seconds": seconds,
    }
