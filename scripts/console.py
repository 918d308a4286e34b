"""Running a script's functions as commands, with errors as plain messages."""

from collections.abc import Callable

import typer

from spacy_cape.cli.messages import messages


def application(*commands: Callable[..., None]) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    for command in commands:
        app.command()(messages(verbose=False)(command))
    return app
