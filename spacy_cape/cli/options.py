"""Arguments and options that several commands take."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import CapeError

Input = Annotated[Path, typer.Argument(help="A file, a folder, or - for standard input.")]
Out = Annotated[Path, typer.Argument(help="The pipeline folder to write.")]
Model = Annotated[str, typer.Option(help="A pipeline's folder or name, or default.")]
EncoderName = Annotated[
    str | None, typer.Option(help="A sentence-transformers name or folder, to use beside CAPE.")
]
Ignore = Annotated[
    list[str] | None, typer.Option(help="Words that must not count: a,b,c. May be repeated.")
]
DateColumn = Annotated[str | None, typer.Option(help="The column that holds each row's date.")]
RatingColumn = Annotated[
    str | None, typer.Option(help="The column that holds each row's rating, such as its stars.")
]
Title = Annotated[str | None, typer.Option(help="The page's. By default, the input's name.")]
By = Annotated[
    list[str] | None,
    typer.Option(help="A column of groups, to count and filter themes by. May be repeated."),
]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write here, not to stdout.")]
Lang = Annotated[str, typer.Option(help="The pipeline's language. xx serves any.")]
Dim = Annotated[int | None, typer.Option(help="Keep only the first dimensions.")]
Count = Annotated[int, typer.Option("--n", "-n", help="How many to show.")]


def listed_words(options: list[str] | None) -> list[str]:
    return [word.strip() for option in options or () for word in option.split(",") if word.strip()]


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
