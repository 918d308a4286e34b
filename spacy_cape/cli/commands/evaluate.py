"""`evaluate`, `benchmark` and `wordnet`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...errors import warn_ignored
from ...writers.text import json_line
from ..application import command
from ..options import Model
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
    release: Annotated[
        Path | None, Option(help="A built clone of another version, for jobs to take turns with.")
    ] = None,
    strict: Strict = False,
) -> None:
    """Measure speed and memory beside the peers. Run nothing else meanwhile."""
    from ...evaluate.context import Context
    from ...evaluate.runner import run_benchmarks

    check_outputs(folders=[output], models=[model])
    print(run_benchmarks(Context(model, release=release), suite, output, strict))


@command("Measure")
def wordnet(out: Annotated[Path, Argument(help="The JSON Lines file to write.")]) -> None:
    """Get Open English Wordnet, and write it as a glossary for fit-senses --seeds."""
    from ...evaluate.data.wordnet import glossary_rows

    check_outputs(files=[out])
    with result_file(out) as file:
        file.writelines(map(json_line, glossary_rows()))
