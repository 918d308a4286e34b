"""The Typer application, and how a function becomes one of its commands."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Annotated, Any, is_typeddict

import typer

from .._util.settings import declared
from .messages import messages

app = typer.Typer(
    help="Topic vectors from unlabelled text, on a CPU.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
Command = Callable[..., None]


def command(panel: str, verbose: bool = False) -> Callable[[Command], Command]:
    """Register a command under a heading of `--help`, with its errors turned into messages.

    A parameter whose type is a group of settings becomes an option for each of them.
    """

    def register(function: Command) -> Command:
        parameters = inspect.signature(function).parameters.values()
        groups = {p.name: p.annotation for p in parameters if is_typeddict(p.annotation)}

        @functools.wraps(function)
        def run(**options: Any) -> None:
            given = {key: {n: options.pop(n) for n in declared(g)} for key, g in groups.items()}
            with messages(options.pop("verbose"), options.get("source") or options.get("corpus")):
                function(**options, **given)

        shown = [parameter for parameter in parameters if parameter.name not in groups]
        shown += [option for key, group in groups.items() for option in _options(key, group)]
        flag = typer.Option(help="Also say how adapting and training go.")
        shown.append(_parameter("verbose", verbose, Annotated[bool, flag]))
        run.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
        return app.command(rich_help_panel=panel)(run)

    return register


def _options(heading: str, group: type) -> Iterator[inspect.Parameter]:
    for name, line in declared(group).items():
        default, meaning, kind = line.setting.default, line.setting.meaning, line.type
        word = name.replace("_", "-")
        flag = (
            f"--{word}/--no-{word}" if bool in line.kinds and default is not False else f"--{word}"
        )
        if list[str] in line.kinds:  # The option may be repeated.
            kind = list[str] | None
        if line.choices:
            kind, meaning = str | None, f"{meaning} One of: {', '.join(line.choices)}."
        option = typer.Option(flag, help=meaning, rich_help_panel=heading.capitalize())
        yield _parameter(name, default, Annotated[kind, option])


def _parameter(name: str, default: Any, annotation: Any) -> inspect.Parameter:
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword, default=default, annotation=annotation)
