"""What the commands share: the options for reading, and errors without tracebacks."""

import functools
import inspect
import io
import json
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from .._util.progress import log
from ..corpus.records import FORMATS, UNITS, Reading
from ..errors import CapeError

Input = Annotated[Path, typer.Argument(help="A file, a folder, or - for standard input.")]
Out = Annotated[Path, typer.Argument(help="The pipeline folder to write.")]
Model = Annotated[str, typer.Option(help="A pipeline's folder or name, or default.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write here, not to stdout.")]
Threads = Annotated[int | None, typer.Option(help="How many. By default, one for each core.")]
Scheduler = Annotated[str | None, typer.Option(help="Run the shards on this Dask scheduler.")]
Seed = Annotated[int, typer.Option(help="With one thread, a seed always gives the same result.")]
Lang = Annotated[str, typer.Option(help="The pipeline's language. xx serves any.")]
Senses = Annotated[bool, typer.Option("--senses", help="Read bank$1, from `tag`, as one word.")]

_READING_HELP = {
    "format": f"One of: {', '.join(FORMATS)}.",
    "unit": f"What a record is in plain text: {', '.join(UNITS)}.",
    "text_column": "The column or field that holds the text, by name or number.",
    "id_column": "A column to carry through to the output.",
    "group_by": "A column whose equal values make rows one document, for learning.",
    "encoding": "For text that is not UTF-8, UTF-16 or Windows-1252.",
    "skip_bad": "Leave out bad records and count them, and do not stop.",
}


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Spell a `reading` parameter out as options, and turn errors into messages."""
    parameters = dict(inspect.signature(function).parameters)
    reads = parameters.pop("reading", None) is not None

    @functools.wraps(function)
    def run(**options: Any) -> None:
        with _messages():
            if reads:
                reading, options = Reading.split_from(options)
                options["reading"] = reading
            function(**options)

    shown = [*parameters.values(), *(_reading_options() if reads else ())]
    run.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    return run


def _reading_options() -> Iterator[inspect.Parameter]:
    for field in fields(Reading):
        flag = "--" + field.name.replace("_", "-")
        option = typer.Option(flag, help=_READING_HELP[field.name], rich_help_panel="Reading")
        kind, annotation = inspect.Parameter.KEYWORD_ONLY, Annotated[field.type, option]
        yield inspect.Parameter(field.name, kind, default=field.default, annotation=annotation)


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)  # Rich may have swapped the stream.


@contextmanager
def _messages() -> Iterator[None]:
    handler, level = _ToStderr(), log.level
    if isinstance(sys.stdout, io.TextIOWrapper):  # The terminal may lack a word's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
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
    print(message, file=sys.stderr)
    return typer.Exit(code)


def parse_settings(pairs: list[str] | None) -> dict[str, Any]:
    """From `--set name=value`. A value is JSON if it can be, and otherwise a string."""
    settings = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise CapeError(f"--set {pair} has no value. Write --set NAME=VALUE.")
        try:
            settings[name.replace("-", "_")] = json.loads(value)
        except ValueError:
            settings[name.replace("-", "_")] = value
    return settings
