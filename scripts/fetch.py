"""Gathering public data sets in a folder, to train on."""

import shutil
from pathlib import Path
from typing import Annotated

from console import application
from typer import Argument

from spacy_cape._util.files import atomic_folder
from spacy_cape._util.progress import log
from spacy_cape.errors import check_choice
from spacy_cape.evaluate.data import sources


def fetch(
    prefix: Annotated[
        str, Argument(help="Fetch the sets whose names begin so, such as wiki-train,book.")
    ],
    out: Annotated[Path, Argument(help="The folder to write.")],
) -> None:
    """Get public data sets, verify their digests, and gather them in a folder."""
    names = [name for name in sources.sources() if name.startswith(tuple(prefix.split(",")))]
    if not names:
        check_choice("The data set", prefix, sources.sources())
    with atomic_folder(out, "data set") as draft:
        for name in names:
            shutil.copytree(sources.fetch(name), draft / name, ignore=shutil.ignore_patterns(".*"))
            log.info("%s: %s", name, sources.sources()[name].credit)


app = application(fetch)

if __name__ == "__main__":
    app()
