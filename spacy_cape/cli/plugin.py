"""Adds the commands to spaCy's own, as `spacy cape`."""

from spacy.cli import app as spacy_app

from . import app

spacy_app.add_typer(app, name="cape")
