"""`evaluate`, `benchmark`, `publish`, `tune`, `tune-segmenter` and `fetch`."""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..._util.files import atomic_folder
from ..._util.progress import log
from ...errors import check_choice, warn_ignored
from ...writers.text import json_line
from ..application import command
from ..options import EncoderName, Model
from ..output import result_file
from ..safety import check_outputs

Results = Annotated[
    Path, Option("--output", "-o", help="The folder for the tables and the report.")
]
Strict = Annotated[bool, Option("--strict", help="Fail if a data set is skipped.")]


@command("Measure")
def evaluate(
    output: Results = Path("metrics/evaluate"),
    model: Model = "default",
    suite: Annotated[list[str] | None, Option(help="Run only this suite. May be repeated.")] = None,
    peer: Annotated[list[str] | None, Option(help="Also score this spaCy pipeline.")] = None,
    full: Annotated[
        bool, Option("--full", help="Add the slow rows, which need transformers.")
    ] = False,
    max_chars: Annotated[int | None, Option(help="Cut texts in the suite slides.")] = None,
    sample: Annotated[Path, Option(help="The smoke test's folder.")] = Path("assets/sample"),
    paper_model: Annotated[
        str | None, Option(help="A model of the paper's objective, for geometry and noise.")
    ] = None,
    strict: Strict = False,
    processes: Annotated[int, Option(help="Run so many suites at once.")] = 1,
) -> None:
    """Run the suites, and write tables, JSON and an HTML report."""
    from ...evaluate.context import Context
    from ...evaluate.runner import run_suites

    if max_chars and not ("slides" in suite if suite else full):
        warn_ignored(["--max-chars"], "it cuts texts only for the suite slides")
    check_outputs(folders=[output], inputs=[sample], models=[model, paper_model, *(peer or ())])
    context = Context(model, tuple(peer or ()), full, max_chars, sample, paper_model)
    print(run_suites(context, suite, output, strict, processes))


@command("Measure")
def benchmark(
    output: Results = Path("metrics/benchmark"),
    model: Model = "default",
    suite: Annotated[list[str] | None, Option(help="Run only this part. May be repeated.")] = None,
    strict: Strict = False,
) -> None:
    """Measure speed and memory beside the peers. Run nothing else meanwhile."""
    from ...evaluate.context import Context
    from ...evaluate.runner import run_benchmarks

    check_outputs(folders=[output], models=[model])
    print(run_benchmarks(Context(model), suite, output, strict))


@command("Measure")
def publish(
    reports: Annotated[
        list[Path] | None, Argument(help="Folders that evaluate or benchmark wrote.")
    ] = None,
    docs: Annotated[Path, Option(help="The manual's folder.")] = Path("docs"),
    keep_rows: Annotated[
        bool, Option("--keep-rows", help="Keep the rows that a report lacks, such as slow peers'.")
    ] = False,
) -> None:
    """For maintainers: put these reports' tables into the manual."""
    from ...evaluate.publishing import publish_reports

    for page in publish_reports(reports or [], docs, keep_rows):
        log.info("Wrote %s.", page)


@command("Measure")
def tune(
    job: Annotated[str, Argument(help="classifier, themes, search or match.")],
    only: Annotated[
        list[str] | None, Option(help="Move only this constant. May be repeated.")
    ] = None,
    model: Model = "default",
    encoder: EncoderName = None,
) -> None:
    """Look for better constants for a job on development data, and print them."""
    from ...evaluate.context import Context
    from ...evaluate.tuning import jobs

    print(jobs.tune(job, Context(model), encoder, only or ()))


@command("Measure")
def tune_segmenter(model: Model = "default") -> None:
    """Choose the segmenter's constants on development data, and print them with their scores."""
    from ...evaluate.tuning.segmenter import tune
    from ...store.tables import load_table

    tuning, sheet = tune(load_table(model))
    for name, *cells in sheet.cells():
        print(name.ljust(16), *(cell.rjust(17) for cell in cells), sep="  ")
    print(f"\nTUNING = {tuning}")


@command("Measure")
def fetch(
    prefix: Annotated[
        str, Argument(help="Fetch the sets whose names begin so, such as wiki-train,book.")
    ],
    out: Annotated[Path, Argument(help="The folder to write.")],
) -> None:
    """Get public data sets, verify their digests, and gather them in a folder."""
    from ...evaluate.data import sources

    names = [name for name in sources.sources() if name.startswith(tuple(prefix.split(",")))]
    if not names:
        check_choice("The data set", prefix, sources.sources())
    with atomic_folder(out, "data set") as draft:
        for name in names:
            shutil.copytree(sources.fetch(name), draft / name, ignore=shutil.ignore_patterns(".*"))
            log.info("%s: %s", name, sources.sources()[name].credit)


@command("Measure")
def wordnet(out: Annotated[Path, Argument(help="The JSON Lines file to write.")]) -> None:
    """Get Open English Wordnet, and write it as a glossary for fit-senses --seeds."""
    from ...evaluate.data.wordnet import glossary_rows

    check_outputs(files=[out])
    with result_file(out) as file:
        file.writelines(map(json_line, glossary_rows()))
