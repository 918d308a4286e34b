"""`similar`, `compare` and `export`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..._util.progress import log
from ..application import command
from ..options import Count, Dim, Model
from ..output import show
from ..safety import check_outputs


@command("Explore")
def similar(word: str, model: Model = "default", n: Count = 10) -> None:
    """List the words nearest to a word or a text."""
    from ...api.cape import Cape

    for neighbour, cosine in Cape.load(model).most_similar(word, n):
        show(f"{cosine:.3f}  {neighbour}")


@command("Explore")
def compare(
    text: str,
    others: Annotated[list[str], Argument(help="Texts to rank.")],
    model: Model = "default",
) -> None:
    """Rank texts by the cosine of their vectors with the first one's."""
    from ...api.cape import Cape

    first, *rest = Cape.load(model).encode([text, *others], normalize=True)
    for cosine, other in sorted(zip([v @ first for v in rest], others, strict=True), reverse=True):
        show(f"{cosine:6.3f}  {other}")


@command("Explore")
def export(
    out: Annotated[Path, Argument(help="A file for word2vec, or a folder for spacy.")],
    model: Model = "default",
    format: Annotated[
        str, Option(help="word2vec text, or a spacy pipeline's Vectors.")
    ] = "word2vec",
    dim: Dim = None,
) -> None:
    """Write the word vectors for other tools. Variances and unknown words' vectors stay behind."""
    from ...api.cape import Cape

    as_folder = format == "spacy"
    check_outputs(files=[out] * (not as_folder), folders=[out] * as_folder, models=[model])
    cape: Any = Cape.load(model, dim=dim)
    cape.export(out, format)
    log.info("Wrote %d words to %s.", len(cape.words), out)
