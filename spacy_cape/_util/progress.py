"""Progress on stderr, shown when the `spacy_cape` logger is at INFO, as it is in the commands."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .terminal import printable

if TYPE_CHECKING:
    from rich.progress import Progress

log = logging.getLogger("spacy_cape")
_SECONDS_BETWEEN_LINES = 10


def _made_printable(record: logging.LogRecord) -> bool:
    record.msg, record.args = printable(record.getMessage()), None
    return True


log.addFilter(_made_printable)


@contextmanager
def progress(
    title: str, unit: str, total: int | None = None, done: int = 0
) -> Iterator[Callable[..., None]]:
    """Yield `advance(amount, note="")`. Terminals get a bar, and log files a line now and then."""
    started = logged = time.monotonic()
    first = done
    drawn = log.isEnabledFor(logging.INFO) and sys.stderr.isatty()

    def advance(amount: int, note: str = "") -> None:
        nonlocal done, logged
        done += amount
        now = time.monotonic()
        rate = (done - first) / max(now - started, 1e-9)
        parts = [f"{done:,} {unit}", f"{rate:,.0f}/s"]
        if total and rate:
            parts.append(f"{(total - done) / rate:,.0f} s left")
        status = ", ".join([*parts, note] if note else parts)
        if drawn:
            bar.update(bar.task_ids[0], completed=done, description=status)
        elif now - logged > _SECONDS_BETWEEN_LINES or done == total:
            log.info("%s: %s", title, status)
            logged = now

    if drawn:
        with _bar(title, total, done) as bar:
            yield advance
    else:
        yield advance


def _bar(title: str, total: int | None, done: int) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = BarColumn(bar_width=20), TextColumn("{task.description}", markup=False)
    bar = Progress(title, *columns, console=Console(stderr=True), redirect_stdout=False)
    bar.add_task("", total=total, completed=done)
    return bar
