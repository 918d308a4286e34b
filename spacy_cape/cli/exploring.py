"""Commands that show or hand over what a model holds."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .._util.progress import log
from ..errors import check_choice, check_count
from .options import Model

Count = Annotated[int, Option("--n", "-n", help="How many words to show.")]


def similar(word: str, model: Model = "default", n: Count = 10) -> None:
    """List the words nearest to a word or a text."""
    from ..api import Cape

    for neighbour, cosine in Cape.load(model).most_similar(word, n):
        print(f"{cosine:.3f}  {neighbour}")


def compare(
    text: str,
    others: Annotated[list[str], Argument(help="Texts to rank.")],
    model: Model = "default",
) -> None:
    """Rank texts by the cosine of their vectors with the first one's."""
    from ..api import Cape

    first, *rest = Cape.load(model).encode([text, *others], normalize=True)
    for cosine, other in sorted(zip([v @ first for v in rest], others, strict=True), reverse=True):
        print(f"{cosine:6.3f}  {other}")


def senses(word: str, model: Annotated[str, Option(help="A pipeline from fit-senses.")]) -> None:
    """List a word's senses, with example sentences."""
    from ..pipeline.folders import load_senses

    found = load_senses(model).senses_of(word)
    for sense, examples in found.items():
        print(sense, *examples, sep="\n  ")
    if not found:
        print(f"{word} has one sense in this model, or was too rare to tell.")


def topics(model: Model = "default", n: Count = 8) -> None:
    """List the top words of each SCDV cluster."""
    from ..pipeline.folders import load_scdv

    check_count("n", n)
    for cluster, words in enumerate(load_scdv(model).top_words(n)):
        print(f"{cluster:3}  {' '.join(words)}")


def export(
    out: Annotated[Path, Argument(help="A file for word2vec, or a folder for spacy.")],
    model: Model = "default",
    format: Annotated[
        str, Option(help="word2vec text, or a spacy pipeline's Vectors.")
    ] = "word2vec",
    dim: Annotated[int | None, Option(help="Keep only the first dimensions.")] = None,
) -> None:
    """Write the word vectors for other tools. Variances and unknown words' vectors stay behind."""
    from ..pipeline.exports import EXPORTERS
    from ..pipeline.folders import load_table

    check_choice("--format", format, EXPORTERS)
    table = load_table(model)
    EXPORTERS[format](table.truncated(dim), out)
    log.info("Wrote %d words to %s.", len(table.vocabulary), out)
