"""`bundle` and `bundle-senses`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ..._util.progress import log
from ..application import command


@command("Measure")
def bundle(
    model: Annotated[Path, Argument(help="A pipeline from train.")],
    scdv: Annotated[Path, Argument(help="A pipeline from fit-scdv --no-adapt over it.")],
) -> None:
    """For maintainers: make a trained pipeline this installation's bundled model."""
    from ...api.scdv import Scdv, fit_of
    from ...store.bundling import bundle_model

    log.info("Replaced %s. Update its README.md.", bundle_model(model, fit_of(Scdv.load(scdv))))


@command("Measure")
def bundle_senses(
    senses: Annotated[Path, Argument(help="A pipeline from fit-senses, run on Wikipedia.")],
) -> None:
    """For maintainers: make these this installation's bundled senses."""
    from ...api.senses import Senses, inventory_of
    from ...store.inventories import bundle_inventory

    folder = bundle_inventory(inventory_of(Senses.load(senses)))
    log.info("Replaced %s. Update its README.md.", folder)


@command("Measure")
def bundle_languages() -> None:
    """For maintainers: take the installed spaCy's stop words and abbreviations."""
    from ...store import bundling

    log.info("Replaced %s.", bundling.bundle_languages())
