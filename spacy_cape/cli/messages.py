"""Progress, warnings and errors as plain lines on stderr, with no tracebacks."""

import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from .._util.progress import log
from .._util.terminal import printable
from ..errors import CapeError, CapeWarning, LanguageWarning


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)  # Rich may have swapped the stream.


@contextmanager
def messages(verbose: bool, source: object = None) -> Iterator[None]:
    """`source` is the command's input."""

    def show(message: Warning | str, *_: object, **__: object) -> None:
        place = f"{source}: " if source and isinstance(message, LanguageWarning) else ""
        log.warning("Warning: %s%s", place, message)

    handler, level = _ToStderr(), log.level
    if isinstance(sys.stdout, io.TextIOWrapper):  # The terminal may lack a word's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    log.addHandler(handler)
    log.setLevel(logging.DEBUG if verbose else logging.INFO)
    try:
        with warnings.catch_warnings(action="default", category=CapeWarning):
            warnings.showwarning = show
            yield
    except BrokenPipeError:  # As under `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except CapeError as error:
        raise _failure(f"Error: {error}", 1) from error
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        advice = "Check the path, the free space and the permissions."
        raise _failure(f"Error: {place}{error.strerror or error}. {advice}", 1) from error
    except MemoryError as error:
        raise _failure("Error: out of memory. Use a smaller model or fewer threads.", 1) from error
    except KeyboardInterrupt as error:
        raise _failure("Interrupted.", 130) from error
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def _failure(message: str, code: int) -> typer.Exit:
    print(printable(message), file=sys.stderr)
    return typer.Exit(code)
