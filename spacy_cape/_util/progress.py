"""Progress on stderr, shown when the `spacy_cape` logger is at INFO, as it is in the commands."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from .terminal import printable

if TYPE_CHECKING:
    from rich.progress import Progress

log = logging.getLogger("spacy_cape")
_SECONDS_BETWEEN_LINES = 10
_SHARE_TO_FORECAST = 0.01  # The first few items say little about the rest.
_showing = threading.Lock()


def _made_printable(record: logging.LogRecord) -> bool:
    record.msg, record.args = printable(record.getMessage()), None
    return True


log.addFilter(_made_printable)


def counted(count: int, plural: str) -> str:
    return f"{count:,} {plural.removesuffix('s') if count == 1 else plural}"


@contextmanager
def progress(
    title: str, unit: str, total: int | None = None, done: int = 0
) -> Iterator[Callable[..., None]]:
    """Yield `advance(amount, note="")`. Terminals get a bar, and log files a line now and then.

    Work within other work shows nothing, since the outer bar accounts for it.
    """
    started = logged = time.monotonic()
    first = done

    def status(now: float, note: str) -> str:
        rate = (done - first) / max(now - started, 1e-9)
        parts = [f"{done:,} of {total:,} {unit}" if total else counted(done, unit)]
        if rate >= 1:
            parts.append(f"{rate:,.0f}/s")
        if total and _SHARE_TO_FORECAST * total <= done - first and 0 < done < total:
            parts.append(f"{(total - done) / rate:,.0f} s left")
        return ", ".join([*parts, note] if note else parts)

    def advance(amount: int, note: str = "") -> None:
        nonlocal done, logged
        done, now = done + amount, time.monotonic()
        last = done == total and (logged > started or log.isEnabledFor(logging.DEBUG))
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, description=status(now, note))
        elif outermost and (last or now - logged > _SECONDS_BETWEEN_LINES):
            log.info("%s: %s", title, status(now, note))
            logged = now

    with ExitStack() as stack:
        if outermost := _showing.acquire(blocking=False):
            stack.callback(_showing.release)
        drawn = outermost and log.isEnabledFor(logging.INFO) and sys.stderr.isatty()
        bar = stack.enter_context(_bar(title, total, done)) if drawn else None
        yield advance


def _bar(title: str, total: int | None, done: int) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = BarColumn(bar_width=20), TextColumn("{task.description}", markup=False)
    bar = Progress(title, *columns, console=Console(stderr=True), redirect_stdout=False)
    bar.add_task("", total=total, completed=done)
    return bar


@contextmanager
def muted() -> Iterator[None]:
    """Drop this thread's messages."""
    thread = threading.get_ident()

    def is_anothers(record: logging.LogRecord) -> bool:
        return record.thread != thread

    log.addFilter(is_anothers)
    try:
        yield
    finally:
        log.removeFilter(is_anothers)
