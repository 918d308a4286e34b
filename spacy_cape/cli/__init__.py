"""The commands. spaCy imports this for every command of its own, so each imports what it needs."""

import typer

from . import applying, exploring, fitting, measuring
from .options import command

app = typer.Typer(
    help="Topic vectors from unlabelled text, on a CPU.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for function in (
    fitting.train,
    fitting.pack,
    fitting.fit_senses,
    fitting.fit_scdv,
    applying.embed,
    applying.tag,
    applying.segment,
    exploring.similar,
    exploring.compare,
    exploring.senses,
    exploring.topics,
    exploring.export,
    measuring.evaluate,
    measuring.benchmark,
    measuring.fetch,
    measuring.bundle,
):
    app.command()(command(function))
